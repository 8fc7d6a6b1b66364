import { expect, test } from "bun:test";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { COMMAND, run, scratch } from "../../support/bus.ts";
import { commitAll } from "../../support/git.ts";
import { ALL, project, THEIRS } from "./support.ts";

test("with no argument it makes the bus and configures the hosts that are installed", () => {
  const { run, script, folder, at } = project();
  script("codex", "");
  const { json: result } = run("setup", "--json");
  expect(result).toMatchObject({ root: folder, created: true });
  expect(result.files.map(({ path }) => path)).toContain(at(".codex/hooks.json"));
  expect(existsSync(at(".gemini"))).toBe(false);
});

test("in the home folder it makes no bus, and uses one that init made", () => {
  const home = scratch();
  const atHome = (...args) => run(home, args, { env: { HOME: home } });
  expect(atHome("setup", "claude", "--json").error.message).toContain("home folder");
  expect(readdirSync(home)).toEqual([]);
  atHome("init");
  expect(atHome("setup", "other").status).toBe(0);
});

test("the user's settings, comments and layout stay; a second run changes nothing; --remove undoes it all", () => {
  const { run, snapshot, read } = project(THEIRS);
  const before = snapshot();
  expect(run("setup", ...ALL).status).toBe(0);
  for (const [name, text] of Object.entries(THEIRS)) {
    expect(read(name)).toContain("agent-bus");
    for (const comment of text.match(/(#|\/\/|\/\*) \w+/g) ?? []) expect(read(name)).toContain(comment);
  }
  expect(read(".mcp.json")).not.toMatch(/[^\r]\n|\n /);
  const after = snapshot();
  expect(run("setup", ...ALL, "--json").json.files).toEqual([]);
  expect(snapshot()).toEqual(after);
  expect(run("setup", "--remove").status).toBe(0);
  expect(snapshot()).toEqual(before);
});

test("--remove leaves no file or folder that setup made", () => {
  const { run, folder, snapshot } = project({}, { onPath: false });
  const before = snapshot();
  run("setup", ...ALL);
  run("setup", "--remove");
  expect(snapshot()).toEqual(before);
  expect(readdirSync(folder).sort()).toEqual([".agent-bus", ".git", "bus.json"]);
});

test("--remove puts back a config that held nothing, and does not delete it", () => {
  const { run, snapshot } = project({
    ".mcp.json": '{ "mcpServers": {} }',
    ".claude/settings.local.json": '{"permissions":{"allow":[]}}\n',
    ".codex/config.toml": "",
    ".gemini/settings.json": "{}\r\n",
  });
  const before = snapshot();
  run("setup", ...ALL);
  run("setup", ...ALL);
  run("setup", "--remove");
  expect(snapshot()).toEqual(before);
});

test("--remove in one project leaves what others need of the user's own files", () => {
  const theirs = { ".codex/config.toml": THEIRS[".codex/config.toml"], "opencode.jsonc": THEIRS["opencode.jsonc"] };
  const [a, b, never] = [1, 2, 3].map(() => project(theirs, { onPath: false }));
  const before = a.snapshot();
  const inProject = ({ folder }, ...args) => run(folder, args, { env: { HOME: a.at("~"), PATH: "/usr/bin:/bin" } });
  expect(inProject(a, "setup", "codex", "opencode", "dsh").stdout).toContain("applies in all your projects");
  const forA = a.snapshot();
  inProject(never, "setup", "--remove");
  expect(a.snapshot()).toEqual(forA);
  inProject(b, "setup", "codex", "opencode", "dsh");
  // Each bus is opened to the sandbox of its own project alone.
  expect(a.read("~/.codex/config.toml")).not.toContain("writable_roots");
  expect(b.read(".codex/config.toml")).toContain('"../.agent-bus"');
  expect(inProject(b, "setup", "--remove").stdout).toContain(`also set up in ${a.folder}`);
  expect(b.read(".codex/config.toml")).toBe(theirs[".codex/config.toml"]);
  expect(inProject(a, "setup", "codex", "opencode", "dsh", "--json").json.files).toEqual([]);
  inProject(a, "setup", "--remove");
  expect(a.snapshot()).toEqual(before);
});

test("--dry-run names the files and writes nothing, not even the bus", () => {
  const { run, folder } = project();
  expect(run("setup", "claude", "--dry-run").stdout).toContain("would be created .mcp.json");
  expect(readdirSync(folder)).toEqual([".git"]);
});

test("the tools that talk or read are approved, and those that start programs never", () => {
  const { run, snapshot, read } = project();
  run("setup", ...ALL);
  expect(JSON.parse(read(".claude/settings.local.json")).permissions.allow).toContain("mcp__agent-bus__recv");
  const approved = new Set(
    Object.values(snapshot())
      .join()
      .match(/agents_\w+/g),
  );
  expect([...approved].sort()).toEqual(["output", "probe", "status", "usage", "wait"].map((name) => `agents_${name}`));
  expect(Object.values(snapshot()).join()).not.toMatch(/"mcp__agent-bus"|default_tools_approval/);
  const trusted = Object.values(JSON.parse(read(".gemini/settings.json")).mcpServers).filter(({ trust }) => trust);
  expect(trusted.map(({ args }) => args)).toEqual([["mcp", "--tools", "bus"]]);
  expect(read(".codex/config.toml")).toMatch(/writable_roots = \[ ?"\.\.\/\.agent-bus" ?\]/);
});

test.each([true, false])("no path of this machine can be committed (on PATH: %p)", (onPath) => {
  const { run, git, read, folder } = project(THEIRS, { onPath });
  git("add", ".mcp.json", ".codex");
  expect(run("setup", ...ALL).status).toBe(0);
  git("add", "--all");
  const staged = git("diff", "--cached");
  for (const path of [folder, COMMAND[0]]) expect(staged).not.toContain(path);
  expect(read(onPath ? ".mcp.json" : "~/.claude.json")).toContain("agent-bus");
  expect(run("doctor").status).toBe(0);
  run("setup", "--remove");
  for (const [name, text] of Object.entries(THEIRS)) expect(read(name)).toBe(text);
  expect(run("doctor").stdout).toContain("No agent host");
});

test.each([
  ["half a document", '{"hooks": ', "Unexpected end"],
  ["a list", "[]", "does not hold an object"],
  ["a field of another shape", '{"hooks": []}', '"hooks" is not an object'],
  ["UTF-16", Buffer.from("\uFEFF{}", "utf16le"), "not UTF-8"],
])("a config that is %s is left untouched, and other hosts go on", (_, text, why) => {
  const { run, at } = project({ ".claude/settings.local.json": text });
  const { status, stdout } = run("setup", "claude", "codex");
  expect(status).toBe(1);
  expect(stdout).toContain(`${at(".claude/settings.local.json")} was left as it is`);
  expect(stdout).toContain(why);
  expect(readFileSync(at(".claude/settings.local.json"))).toEqual(Buffer.from(text));
  expect([".mcp.json", ".codex/hooks.json"].map((name) => existsSync(at(name)))).toEqual([false, true]);
});

test("a read-only config gives exit 1 naming the file, and doctor reports the missing hook", () => {
  const { run, at } = project({ ".gemini/settings.json": "{}" });
  chmodSync(at(".gemini/settings.json"), 0o444);
  expect(run("setup", "gemini")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(at(".gemini/settings.json")),
  });
  expect(run("doctor")).toMatchObject({ status: 1, stdout: expect.stringContaining("the AfterAgent hook") });
});

test("doctor follows a host to a server that answers, and runs no program that a config names", () => {
  const { run, at, read, script } = project({ "~/.claude.json": "{}" });
  run("setup", "claude", "gemini");
  const report = run("doctor").stdout;
  expect(report).toContain("Gemini CLI has its hooks and a server that answers");
  expect(report).toContain("Claude Code does not trust this folder yet");
  expect(run("list", "--json").json.participants).toEqual([]);
  script("other", `touch ${at("ran")}`);
  const rename = (from, to) =>
    writeFileSync(
      at(".gemini/settings.json"),
      read(".gemini/settings.json").replaceAll(`"command": "${from}`, `"command": "${to}`),
    );
  rename("agent-bus", "other");
  expect(run("doctor").stdout).toContain("starts other, not this program");
  expect(existsSync(at("ran"))).toBe(false);
  rename("other", "gone");
  expect(run("doctor")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("starts gone, which is not there"),
  });
  run("setup", "gemini");
  expect(read(".gemini/settings.json")).not.toContain("gone");
});

test("the user's symlinked config keeps its link and mode; a project's link to outside is refused", () => {
  const { run, at, read } = project({ "~/dotfiles/claw.json": "{}\n", "~/.openclaw/keep": "", "~/secret.json": "{}" });
  chmodSync(at("~/dotfiles/claw.json"), 0o600);
  symlinkSync(at("~/dotfiles/claw.json"), at("~/.openclaw/openclaw.json"));
  run("setup", "openclaw");
  expect(read("~/dotfiles/claw.json")).toContain("agent-bus");
  expect(lstatSync(at("~/.openclaw/openclaw.json")).isSymbolicLink()).toBe(true);
  expect(statSync(at("~/dotfiles/claw.json")).mode & 0o777).toBe(0o600);
  symlinkSync(at("~/secret.json"), at(".mcp.json"));
  expect(run("setup", "claude").stderr).toContain("a symlink leads it out");
  expect(read("~/secret.json")).toBe("{}");
});

test.each([
  ["codebuddy", { CODEBUDDY_CONFIG_DIR: "~/moved" }, ["moved/.codebuddy.json", "moved/settings.json"]],
  ["openclaw", { OPENCLAW_HOME: "~/moved" }, ["moved/.openclaw/openclaw.json"]],
  ["openclaw", { OPENCLAW_PROFILE: "work" }, [".openclaw-work/openclaw.json"]],
])("setup of %s writes where %j makes it look", (host, moved, files) => {
  const { folder, env, at, read } = project();
  const variables = Object.entries(moved).map(([name, value]) => [name, value.startsWith("~") ? at(value) : value]);
  expect(run(folder, ["setup", "--global", host], { env: { ...env, ...Object.fromEntries(variables) } }).status).toBe(
    0,
  );
  for (const file of files) expect(read(`~/${file}`)).toContain("agent-bus");
  expect(readdirSync(at("~")).filter((name) => [`.${host}`, `.${host}.json`].includes(name))).toEqual([]);
});

test("lefthook's local config is not edited through a link that leaves the project", () => {
  const { run, at, read } = project({ "lefthook.yml": "", "~/compose.yml": "name: mine\n" });
  symlinkSync(at("~/compose.yml"), at("lefthook-local.yml"));
  expect(run("setup", "git").stdout).toContain("a symlink leads it out");
  expect(read("~/compose.yml")).toBe("name: mine\n");
});

test("removing one host leaves the file that it shares with another", () => {
  const { run, at } = project();
  run("setup", "claude", "codebuddy");
  run("setup", "claude", "--remove");
  expect([".mcp.json", ".claude"].map((name) => existsSync(at(name)))).toEqual([true, false]);
});

test("it says when a project list hides the user's own", () => {
  const { run } = project({ "~/.codex/config.toml": '[sandbox_workspace_write]\nwritable_roots = ["/data"]\n' });
  expect(run("setup", "codex").stdout).toContain("takes the place of the list");
});

test("any other host gets config to paste and a paragraph, and a typo gets the names", () => {
  const { run } = project();
  expect(run("setup", "other").stdout).toMatch(/"mcpServers".*AGENTS\.md/s);
  expect(run("setup", "cluade").stderr).toContain('Did you mean "claude"');
});

test("the config for another host names the program by its full path, which a desktop app needs", () => {
  const { run } = project();
  const { command } = run("setup", "other", "--json").json.other_hosts.config.mcpServers["agent-bus"];
  expect(command).toBe(COMMAND[0]);
});

test("Codex's entry is tables with short lines, and forwards the logins of Bedrock and Vertex", () => {
  const theirs = 'model = "m"\n\n# The manual\n[mcp_servers.docs]\ncommand = "d"\n';
  const { run, read } = project({ ".codex/config.toml": theirs });
  run("setup", "codex");
  const text = read(".codex/config.toml");
  expect(text).toStartWith(`${theirs}\n[mcp_servers.agent-bus]\ncommand = "agent-bus"\nargs = ["mcp"]\n`);
  expect(text.split("\n").filter((line) => line.length > 60)).toEqual([]);
  expect(Bun.TOML.parse(text).mcp_servers["agent-bus"].env_vars).toEqual(
    expect.arrayContaining(["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "AWS_PROFILE", "AWS_REGION"]),
  );
  run("setup", "codex", "--remove");
  expect(read(".codex/config.toml")).toBe(theirs);
});

test("Codex's one-line entry of release 0.1 becomes tables, and keeps what the user added to it", () => {
  const tools = ["recv", "ask", "wait"].map((tool) => `${tool} = { approval_mode = "approve" }`).join(", ");
  const entry = `mcp_servers.agent-bus = { command = "agent-bus", args = [ "mcp" ], env_vars = [ "MINE" ], tools = { ${tools} }, startup_timeout_sec = 20.0 }\n`;
  const { run, read } = project({ ".codex/config.toml": `model = "m"\n${entry}\n[mcp_servers.db]\ncommand = "db"\n` });
  run("setup", "codex");
  const text = read(".codex/config.toml");
  expect(text.split("\n").filter((line) => line.length > 60)).toEqual([]);
  for (const kept of ["[mcp_servers.agent-bus]\n", '"MINE"', "= 20.0"]) expect(text).toContain(kept);
  run("setup", "codex", "--remove");
  expect(read(".codex/config.toml")).toBe('model = "m"\n\n[mcp_servers.db]\ncommand = "db"\n');
});

test.each([true, false])("setup in a worktree changes nothing that git sees in another (on PATH: %p)", (onPath) => {
  const { git, folder, env, at, read } = project({ "a.txt": "" }, { onPath });
  commitAll(folder);
  const worktree = join(scratch(), "other");
  git("worktree", "add", "-q", worktree);
  const exclude = read(".git/info/exclude");
  expect(run(worktree, ["setup", ...ALL], { env }).status).toBe(0);
  expect(read(".git/info/exclude")).toBe(exclude);
  git("-C", worktree, "add", "--all");
  for (const path of [folder, COMMAND[0]]) expect(git("-C", worktree, "diff", "--cached")).not.toContain(path);
  git("-C", worktree, "reset", "-q");
  mkdirSync(at(".codex"));
  writeFileSync(at(".codex/config.toml"), "");
  expect(git("status", "--short", "-uall")).toContain(".codex/config.toml");

  run(folder, ["setup", "claude"], { env });
  run(worktree, ["setup", "--remove"], { env });
  expect(readdirSync(worktree).sort()).toEqual([".git", "a.txt"]);
  expect(git("status", "--short", "-uall")).not.toContain("settings.local.json");
});

test("Claude Code's hooks start no process, unless Copilot CLI would drop the file for that", () => {
  const types = ({ run, read }) => {
    run("setup", "claude");
    return read(".claude/settings.local.json").includes("mcp_tool");
  };
  const alone = project();
  expect([types(alone), types(project(THEIRS))]).toEqual([true, false]);
  alone.script("copilot", "");
  expect(alone.run("doctor").stdout).toContain("agent-bus setup claude");
  expect(types(alone)).toBe(false);
});
