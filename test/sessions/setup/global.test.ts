import { expect, test } from "bun:test";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { context, denial, hooks } from "../../hosts/support.ts";
import { NATS_SERVER, natsServer } from "../../relay/sites.ts";
import { COMMAND, run, scratch, start, succeeded, until } from "../../support/bus.ts";
import { commitAll, git, tryGit } from "../../support/git.ts";
import { connect } from "../../support/mcp.ts";
import { pathWithProgram } from "../../support/shell.ts";
import { ALL } from "./support.ts";

const USERS_FILES = {
  ".claude.json": '{\n  "theme": "dark",\n  "mcpServers": {}\n}',
  ".claude/settings.json": '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}}\n',
  ".codex/config.toml": 'model = "m"\n\n# The manual\n[mcp_servers.docs]\ncommand = "d"\n',
  ".copilot/mcp-config.json": '{"mcpServers":{"db":{"type":"local","command":"db"}}}',
  ".qwen/settings.json": '{\n\t"$version": 4\n}\n',
  ".cursor/hooks.json": '{"hooks":{}}',
  ".config/agent-bus/config.json":
    '// mine\n{\n  "agents": { "descriptors": [{ "id": "sh", "command": { "executable": "/bin/sh", "args": ["-c", "cat >/dev/null; pwd"] } }] }\n}\n',
};

/** A user's home folder, with repositories in it. */
function machine({ onPath = true } = {}) {
  const HOME = scratch();
  const env = { HOME, AGENT_BUS_HOME: "", ...(onPath && { PATH: pathWithProgram() }) };
  const at = (...parts) => join(HOME, ...parts);
  const put = (name, text) => {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text);
  };
  for (const [name, text] of Object.entries(USERS_FILES)) put(name, text);
  const inFolder = (name) => {
    const cwd = at(name);
    mkdirSync(cwd, { recursive: true });
    const raw = (...args) => run(cwd, args, { env });
    const json = (...args) => succeeded(args, raw("--json", ...args));
    return Object.assign(json, { cwd, raw, fails: (...args) => raw("--json", ...args).error });
  };
  const repository = (name, files = {}) => {
    for (const [file, text] of Object.entries({ "a.txt": "one", ...files })) put(`${name}/${file}`, text);
    commitAll(at(name));
    return inFolder(name);
  };
  /** Every file but the buses and the private store. */
  const snapshot = () =>
    Object.fromEntries(
      readdirSync(HOME, { recursive: true })
        .filter((name) => !/^\.local|\.agent-bus|\/bus\.json|\.bus-peer/.test(name) && statSync(at(name)).isFile())
        .map((name) => [name, readFileSync(at(name), "latin1")]),
    );
  const root = at(".local/share/agent-bus/home");
  return { at, env, put, root, inFolder, repository, snapshot, home: inFolder(".") };
}

// The tests name the folders as Linux has them.
const it = test.skipIf(process.platform !== "linux");

it("after one setup, agents in unrelated folders reach each other, and nothing is written into a repository", () => {
  const { home, repository, inFolder, root, snapshot, at } = machine();
  const [web, api] = [repository("code/web"), repository("work/api")];
  expect(web.fails("list").message).toContain("setup --global");
  const inProjects = () => Object.entries(snapshot()).filter(([name]) => /^(code|work)\//.test(name));
  const before = inProjects();
  expect(web.raw("setup", "--global", ...ALL, "dsh").stdout).toContain("share the home bus");
  expect(home("setup", "--global", ...ALL, "dsh")).toMatchObject({ root, created: false, files: [] });
  web("join", "web");
  api("join", "api");
  web("send", "api", "-s", "Hello");
  expect(inFolder("work/api/src")("recv").messages).toMatchObject([{ from: "web", subject: "Hello" }]);
  expect(inProjects()).toEqual(before);
  for (const { cwd } of [web, api]) expect(git(cwd, "status", "--short", "--ignored")).toBe("");
  expect(web.raw("doctor")).toMatchObject({ status: 0, stdout: expect.stringContaining("Gemini CLI has its hooks") });

  const claude = JSON.parse(readFileSync(at(".claude/settings.json"), "utf8"));
  expect(claude.sandbox.filesystem.allowWrite).toEqual([join(root, ".agent-bus")]);
  expect(claude.enabledMcpjsonServers).toBeUndefined();
  expect(JSON.parse(readFileSync(at(".claude.json"), "utf8")).mcpServers["agent-bus"].command).toBe(COMMAND[0]);
});

it("two folders of one name share neither a name nor mail", async () => {
  const { home, repository, env } = machine();
  home("setup", "--global", "claude");
  const [first, second] = [repository("a/api"), repository("b/api")];
  const nameIn = async ({ cwd }, more) => {
    await using mcp = await connect(cwd, [], { env: { ...env, ...more } });
    return (await mcp.call("set_state", { now: "Here" })).name;
  };
  expect([await nameIn(first), await nameIn(second), await nameIn(first)]).toEqual(["api", "api-2", "api"]);
  expect(await nameIn(second, { AGENT_BUS_PEER: "api" })).toBe("api-2");
  expect(second.fails("join", "api")).toMatchObject({
    code: "name_taken",
    message: expect.stringContaining(first.cwd),
  });
  home("join", "boss");
  expect(second.fails("whoami").code).toBe("no_peer");
  rmSync(first.cwd, { recursive: true });
  expect(second("join", "api").created).toBe(false);
});

it("a model delivers from, and starts runs in, only its own repository; the home folder is none", async () => {
  const { home, repository, inFolder, env, at, put } = machine();
  commitAll(at());
  home("setup", "--global", "claude");
  const [web, api, notes] = [repository("web"), repository("api"), inFolder("notes")];
  put("notes/a.txt", "");
  api("join", "api");
  for (const [cwd, own] of [[inFolder("web/src").cwd, web.cwd], [notes.cwd, notes.cwd], [home.cwd]]) {
    await using mcp = await connect(cwd, [], { env });
    const isRefused = async (tool, input) => !!(await mcp.client.callTool({ name: tool, arguments: input })).isError;
    for (const folder of [web.cwd, api.cwd, notes.cwd]) {
      const delivery = await isRefused("deliver", { to: "api", file: join(folder, "a.txt") });
      const start = await isRefused("agents_run", { agent: "sh", prompt: "x", cwd: folder });
      expect({ cwd, folder, delivery, start }).toEqual({
        cwd,
        folder,
        delivery: folder !== own,
        start: folder !== own,
      });
    }
    expect(await isRefused("deliver", { to: "api", file: at(".claude.json") })).toBe(true);
  }
  expect(api("recv").messages.find(({ kind }) => kind === "delivery").artifact).toMatchObject({
    path: at("web/a.txt"),
    status: "ok",
  });
});

it("holds, the commit guard and wakes work on the home bus", () => {
  const { home, repository, env, at } = machine();
  home("setup", "--global", "claude");
  const [web, api] = [repository("web"), repository("api")];
  web("join", "web");
  api("join", "api");
  web("hold", "*.txt", "--why", "mine");
  api("hold", "a.txt");
  expect(
    api("holds")
      .holds.map(({ path }) => path)
      .sort(),
  ).toEqual([at("api/a.txt"), at("web/*.txt")]);
  const claude = hooks(api.cwd, "one", { env });
  expect(context(claude("SessionStart"))).toContain("You are api ");
  expect(denial(claude("PreToolUse", { tool_name: "Edit", tool_input: { file_path: at("web/a.txt") } }))).toContain(
    "mine",
  );

  web("setup", "git");
  expect(existsSync(at("web/bus.json"))).toBe(false);
  web("wake", "web", "--agent", "sh");
  expect(api("ask", "web", "-s", "Where?", "--wait", "60s").answer).toMatchObject({ from: "web", subject: web.cwd });
});

it("two repositories each have an open task of one id, and a verb means the caller's own", () => {
  const { home, repository, root, put } = machine();
  home("setup", "--global", "claude");
  const [web, api, docs] = ["web", "api", "docs"].map((name) => repository(name));
  for (const [name, shell] of Object.entries({ web, api })) {
    shell("join", name);
    shell("task", "add", `Parse in ${name}`, "--id", "parser");
    shell("task", "add", "Test it", "--id", "tests", "--after", "parser");
  }
  expect(web.fails("task", "add", "Again", "--id", "parser").code).toBe("duplicate_task");
  expect(docs.fails("task", "cancel", "parser").message).toContain(`${web.cwd} and to ${api.cwd}`);
  expect(docs.fails("task", "add", "Later", "--after", "parser").code).toBe("unknown_task");
  expect(inRoot("task", "show", "parser").error.message).toContain(api.cwd);
  expect(inRoot("task", "show", "parser#3").json.title).toBe("Parse in api");
  web("task", "take", "parser");
  web("task", "done", "parser", "-m", "From web");
  expect([web, api].map((shell) => shell("task", "show", "tests").status)).toEqual(["ready", "waiting"]);
  api("task", "take", "parser");
  api("task", "done", "parser", "-m", "From api");
  // So many changes move the two that are done aside.
  put("plan.json", JSON.stringify(Array.from({ length: 60 }, (_, at) => ({ title: `Filler ${at}` }))));
  docs("task", "import", "../plan.json");
  expect([web, api].map((shell) => shell("task", "show", "parser").result)).toEqual(["From web", "From api"]);
  expect(web("task", "take").task.inputs).toMatchObject([{ result: "From web" }]);

  function inRoot(...args) {
    return run(root, ["--json", ...args]);
  }
});

it("a task belongs to the repository in which it was added, unless it is for someone", () => {
  const { home, repository, inFolder } = machine();
  home("setup", "--global", "claude");
  const [web, api] = [repository("web"), repository("api")];
  web("join", "web");
  api("join", "api");
  inFolder("web/src")("task", "add", "Paint");
  web("task", "add", "Add a route", "--for", "api");
  const titles = (shell) => shell("task", "ls").tasks.map(({ title }) => title);
  expect([titles(web), titles(api)]).toEqual([["Paint", "Add a route"], ["Add a route"]]);
  expect(api.fails("task", "take", "t1").message).toContain(web.cwd);
  expect([api("task", "take").task.id, api("task", "take").task, web("task", "take").task.id]).toEqual([
    "t2",
    null,
    "t1",
  ]);
});

it("the panel serves the home bus", async () => {
  const { home, repository, env } = machine();
  home("setup", "--global", "claude");
  const web = repository("web");
  web("join", "web");
  const panel = start(web.cwd, ["ui", "--json", "--no-open"], { env });
  await until(() => panel.output().includes("\n"));
  const { url, name } = JSON.parse(panel.output());
  expect((await fetch(url, { redirect: "manual" })).status).toBeLessThan(400);
  expect(web("list").participants.find((each) => each.name === name).online).toBe(true);
  panel.kill();
  await panel.done;
});

test.skipIf(process.platform !== "linux" || !NATS_SERVER)(
  "the relay carries a file between two home buses",
  async () => {
    const [laptop, desktop] = [machine(), machine()];
    for (const { home } of [laptop, desktop]) home("setup", "--global", "claude");
    cpSync(join(laptop.root, "bus.json"), join(desktop.root, "bus.json"));
    const [web, api] = [laptop.repository("web"), desktop.repository("api")];
    web("join", "web");
    api("join", "api");
    await using server = await natsServer();
    const exchange = (shell, site) => shell("relay", "--server", server.url, "--as", site, "--once");
    exchange(api, "desktop");
    exchange(web, "laptop");
    web("deliver", "api@desktop", "-f", "a.txt");
    exchange(web, "laptop");
    exchange(api, "desktop");
    await using mcp = await connect(api.cwd, [], { env: desktop.env });
    const [{ from, artifact }] = (await mcp.call("recv")).messages;
    expect([from, artifact.status, readFileSync(resolve(api.cwd, artifact.path), "utf8")]).toEqual([
      "web@laptop",
      "ok",
      "one",
    ]);
  },
);

it("a project's own bus comes first, and the error and doctor say where a name is", () => {
  const { home, repository, root } = machine();
  const [web, api] = [repository("web"), repository("api")];
  web("setup", "claude");
  expect(web("setup", "--global", "claude").own_bus).toBe(web.cwd);
  expect([web("join", "web").root, api("join", "api").root]).toEqual([web.cwd, root]);
  for (const [shell, name, place] of [
    [web, "api", root],
    [api, "WEB", web.cwd],
  ])
    for (const text of [shell.fails("send", name, "-s", "Hi").message, shell.raw("doctor").stdout])
      expect(text).toMatch(new RegExp(`in ${place}\\..*setup --global --move`, "s"));
  expect(home.fails("show", "x").message).not.toContain("--move");
  expect(api.fails("send", "nobody", "-s", "Hi").message).not.toContain("--move");
});

it("a move waits for open mail, asks and tasks, takes names and wakes along, and leaves the history readable", () => {
  const { home, repository, inFolder, root, at } = machine();
  const [shop, other] = [repository("shop"), repository("other")];
  shop("setup", "claude", "codex", "git");
  const [web, api] = [inFolder("shop/web"), inFolder("shop/api")];
  web("join", "web", "--role", "Front end");
  api("join", "api");
  api("wake", "api", "--agent", "sh");
  const move = () => shop.fails("setup", "--global", "--move").message;
  const { id } = api("ask", "web", "-s", "Which port?");
  expect(move()).toContain("1 unread message for web");
  web("recv");
  expect(move()).toContain("1 open ask of web");
  api("wake", "api", "--off");
  web("answer", id, "-s", "8080");
  api("recv");
  api("wake", "api", "--agent", "sh");
  web("task", "add", "Paint");
  expect(move()).toContain("1 open task");
  expect(existsSync(root)).toBe(false);
  web("task", "cancel", "t1");

  home("setup", "--global", "claude");
  other("join", "api");
  shop("setup", "--global", "--move", "--dry-run");
  expect(web("whoami").root).toBe(shop.cwd);
  shop("setup", "--global", "--move");
  expect([web("whoami"), api("whoami")]).toMatchObject([
    { name: "web", root },
    { name: "api-2", root },
  ]);
  expect(other("state", "web").role).toBe("Front end");
  expect(other("ask", "api-2", "-s", "Where?", "--wait", "60s").answer.subject).toBe(api.cwd);
  expect(other("search", "8080", "--root", shop.cwd).messages).toHaveLength(1);
  expect([".mcp.json", ".codex", ".claude"].filter((name) => existsSync(at("shop", name)))).toEqual([]);
  expect(home("setup", "--list").projects).toMatchObject([
    { folder: shop.cwd, root, hosts: ["git"], wakes: [] },
    { global: true, hosts: ["claude", "codex"], wakes: ["api-2"] },
  ]);
  expect(web.raw("doctor").status).toBe(0);
  expect(shop("setup", "--global", "--move").files).toEqual([]);
  shop("init");
  expect(web("whoami").root).toBe(shop.cwd);
});

it("a move never takes the commit guard out, and it then guards the home bus's holds", () => {
  const { repository, env, at, put } = machine();
  const [web, api] = [repository("web"), repository("api")];
  web("setup", "claude", "git");
  const launcher = at("web/.git/agent-bus-launcher");
  const before = statSync(launcher);
  web("setup", "--global", "--move");
  expect(statSync(launcher)).toMatchObject({ ino: before.ino, mtimeMs: before.mtimeMs });
  api("join", "api");
  api("hold", at("web/a.txt"));
  put("web/a.txt", "new");
  git(web.cwd, "add", "a.txt");
  expect(tryGit(web.cwd, ["commit", "-m", "A"], env).stderr).toContain("held by api");
});

it("a server that is running follows its project to the home bus, under the same name", async () => {
  const { repository, env } = machine();
  const [web, api] = [repository("web"), repository("api")];
  web("setup", "claude");
  await using mcp = await connect(web.cwd, [], { env });
  await mcp.call("recv");
  web("setup", "--global", "--move");
  api("join", "api");
  api("send", "web", "-s", "Welcome");
  expect((await mcp.call("recv")).messages).toMatchObject([{ from: "api", subject: "Welcome" }]);
});

it("a session that runs the project's hooks and the user's is greeted once at each start", () => {
  const { repository, env, at } = machine();
  const web = repository("web");
  web("setup", "claude");
  web("setup", "--global", "claude", "gemini");
  expect(statSync(at(".gemini/settings.json")).mode & 0o077).toBe(0);
  const claude = hooks(web.cwd, "one", { env });
  const greets = (source) => context(claude("SessionStart", { source }))?.includes("You are web") ?? false;
  expect(["startup", "startup", "compact", "compact"].map(greets)).toEqual([true, false, true, false]);
});

for (const onPath of [true, false])
  it(`--list shows it all, and --remove --all restores every file (on PATH: ${onPath})`, () => {
    const { home, repository, snapshot, at } = machine({ onPath });
    const tracked = { ".mcp.json": "{}\n", ".codex/config.toml": 'model = "x"\n' };
    const [web, api, gone] = [repository("web", tracked), repository("api"), repository("gone", tracked)];
    const before = Object.entries(snapshot()).filter(([name]) => !name.startsWith("gone/"));
    web("setup", "claude", "codex", "dsh", "git");
    home("setup", "--global", ...ALL, "dsh");
    api("setup", "gemini", "copilot", "qwen", "cursor", "opencode");
    gone("setup", "claude", "codex");
    for (const shell of [web, gone]) shell("wake", "helper", "--agent", "sh");
    rmSync(gone.cwd, { recursive: true });
    rmSync(at("api/.agent-bus"), { recursive: true });
    expect(home("setup", "--list").projects).toMatchObject([
      { folder: api.cwd, hosts: ["gemini", "copilot", "qwen", "cursor", "opencode"] },
      { folder: gone.cwd, wakes: ["helper"] },
      { folder: web.cwd, hosts: ["claude", "codex", "dsh", "git"], wakes: ["helper"] },
      { global: true, hosts: expect.arrayContaining([...ALL, "dsh"]) },
    ]);
    const setUp = snapshot();
    home("setup", "--remove", "--all", "--dry-run");
    expect(snapshot()).toEqual(setUp);
    home("setup", "--remove", "--all");
    expect(snapshot()).toEqual(Object.fromEntries(before));
    expect(home("setup", "--list").projects).toEqual([]);
    expect(existsSync(gone.cwd)).toBe(false);
  });

for (const first of ["project", "global"])
  it(`a host that is set up both ways has one set of hooks, and the project's come back (${first} first)`, () => {
    const { home, repository, snapshot } = machine();
    const web = repository("web");
    const hosts = ALL.filter((host) => host !== "openclaw");
    const hooked = () =>
      Object.entries(snapshot())
        .filter(
          ([name, text]) => name.startsWith("web/.") && !name.startsWith("web/.git/") && /hook \w|"hook"/.test(text),
        )
        .map(([name]) => name);
    const before = snapshot();
    const steps = [() => web("setup", ...hosts), () => home("setup", "--global", ...hosts)];
    for (const step of first === "project" ? steps : steps.reverse()) step();
    expect(hooked()).toEqual([]);
    expect(home("setup", "--list").projects.map((each) => each.hosts)).toEqual([hosts, hosts]);
    expect(web.raw("doctor")).toMatchObject({ status: 0 });
    home("setup", "--global", "--remove");
    expect(hooked()).toHaveLength(hosts.length + 1);
    expect(web("setup", ...hosts).files).toEqual([]);
    home("setup", "--global", ...hosts);
    home("setup", "--remove", "--all");
    expect(snapshot()).toEqual(before);
  });

it("hooks that a project has committed stay, for those who have no setup at user level", () => {
  const { home, repository } = machine();
  const web = repository("web");
  web("setup", "codex", "qwen");
  commitAll(web.cwd);
  home("setup", "--global", "codex", "qwen");
  web("setup", "codex", "qwen");
  expect(git(web.cwd, "status", "--short")).toBe("");
});

it("work on the home bus lands its own repository's plan, beside another's of the same ids", () => {
  const { home, repository, put } = machine();
  const command = { executable: "/bin/sh", args: ["-c", "head -1 > done.txt; echo Done"] };
  put(".config/agent-bus/config.json", JSON.stringify({ agents: { descriptors: [{ id: "sh", command }] } }));
  put(".gitconfig", "[user]\nname = t\nemail = t@example.com\n");
  home("setup", "--global", "claude");
  const [web, api] = [repository("web"), repository("api")];
  api("task", "add", "Route", "--id", "first");
  web("task", "add", "Paint", "--id", "first");
  expect(web("work", "--agent", "sh")).toMatchObject({ done: ["first"], failed: [] });
  expect(git(web.cwd, "show", "agent-bus/work:done.txt")).toContain("Task first: Paint");
  expect(api("task", "show", "first").status).toBe("ready");
  expect(git(web.cwd, "status", "--short", "--ignored")).toBe("");
});

it("removing a project's setup leaves the global one, and the other way round", () => {
  const { home, repository, snapshot } = machine({ onPath: false });
  const web = repository("web", { ".mcp.json": "{}\n", ".codex/config.toml": "" });
  const before = snapshot();
  const hostsSetUp = () => home("setup", "--list").projects.map(({ global, hosts }) => [global, hosts.join()]);
  home("setup", "--global", "claude", "codex");
  const global = snapshot();
  web("setup", "claude", "codex");
  web("setup", "--remove");
  expect(snapshot()).toEqual(global);
  web("setup", "claude", "codex");
  home("setup", "--global", "--remove", "claude", "codex");
  expect(hostsSetUp()).toEqual([[false, "claude,codex"]]);
  expect(web("setup", "claude", "codex").files).toEqual([]);
  web("setup", "--remove");
  expect(snapshot()).toEqual(before);
});

test.each([["--all"], ["--move"], ["--global", "git"], ["--list", "--remove"], ["--remove", "--all", "claude"]])(
  "setup %s and its like are refused, and change nothing",
  (...flags) => {
    const { inFolder, snapshot, root } = machine();
    const before = snapshot();
    expect(inFolder("web").fails("setup", ...flags).code).toBe("usage");
    expect([snapshot(), existsSync(root)]).toEqual([before, false]);
  },
);
