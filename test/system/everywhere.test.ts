// What each system does in its own way. These use no POSIX tool, so that they also run on Windows and under Wine.
import { describe, expect, test } from "bun:test";
import { copyFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { openDisk } from "../../src/disk/disk.ts";
import { tryLock } from "../../src/disk/lock.ts";
import { fence, Owner } from "../../src/disk/owner.ts";
import { resultOrError } from "../../src/errors.ts";
import { bridge, isAlive, pidIn } from "../agents/support.ts";
import { claudeSession, participant } from "../hosts/support.ts";
import { COMMAND, environment, newBus, run, scratch, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";
import { canList, isWindows, isWine, nameIn, standInHost, throughShell } from "./support.ts";

const quoted = COMMAND.map((word) => `"${word}"`).join(" ");

test("a hook that runs through a shell has its server's name, and may edit what that holds", async () => {
  const { web } = newBus("web");
  await using server = await connect(web.cwd, [], { name: "gemini-cli-mcp-client" });
  expect((await server.call("recv")).peer).toBe("web");
  const hook = (hook_event_name, fields) => {
    const input = JSON.stringify({ session_id: "one", cwd: web.cwd, hook_event_name, ...fields });
    return throughShell(`${quoted} hook gemini`, { cwd: web.cwd, env: environment(), input, encoding: "utf8" }).stdout;
  };
  expect(nameIn(hook("BeforeAgent"))).toBe("web");
  web("hold", "a.txt");
  const write = (file) =>
    hook("BeforeTool", { tool_name: "write_file", tool_input: { file_path: join(web.cwd, file) } });
  expect(write("a.txt")).toBe("");
  web("join", "api", "--default");
  web("hold", "b.txt", "--peer", "api");
  expect(write("b.txt")).toContain("api");
});

test("a session keeps its name while it lives, and a crash frees it", async () => {
  const { top, web } = newBus("web");
  const gemini = { client: "gemini-cli-mcp-client", host: "gemini" };
  await using first = await standInHost(web.cwd, gemini);
  await using second = await standInHost(web.cwd, gemini);
  expect([first.name, second.name, participant(top, "web").online]).toEqual(["web", "web-2", true]);
  await first.end();
  await until(() => !participant(top, "web").online);
  await using third = await standInHost(web.cwd, gemini);
  expect(third.name).toBe("web");
});

describe.if(canList)("from the process table", () => {
  test("CodeBuddy has a doorbell only when it was started with our channel", async () => {
    const { top, web, api } = newBus("web", "api");
    await using _ = await standInHost(web.cwd, { client: "agent-bus", args: ["--channels", "server:agent-bus"] });
    await using __ = await standInHost(api.cwd, { client: "agent-bus", args: ["--channels", "server:agent-bus-2"] });
    await until(() => participant(top, "web").session.cannot_wake === undefined);
    expect(participant(top, "api").session.cannot_wake).toContain("no doorbell");
  });

  test("`codex exec` gets no doorbell, and any other Codex has one from its first prompt", async () => {
    const { top, web, api } = newBus("web", "api");
    await using _ = await standInHost(api.cwd, { client: "codex-mcp-client", subcommand: "e" });
    await using __ = await standInHost(web.cwd, { client: "codex-mcp-client", subcommand: "resume" });
    await until(() => participant(top, "web").session.cannot_wake.includes("first prompt"));
    expect(participant(top, "api").session.cannot_wake).toContain("no doorbell");
  });

  test("Codex's daemon does not name a session after the terminal that started it", async () => {
    const { web } = newBus("web", "first");
    const codex = { client: "codex-mcp-client", env: { AGENT_BUS_PEER: "first" } };
    await using daemon = await standInHost(web.cwd, { ...codex, subcommand: "app-server" });
    await using terminal = await standInHost(web.cwd, codex);
    expect([daemon.name, terminal.name]).toEqual(["web", "first"]);
  });

  test("Codex is rung through its own program, when no PATH leads to one", async () => {
    const { web, api } = newBus("web", "api");
    const program = join(scratch(), isWindows ? "codex.exe" : "codex");
    copyFileSync(process.execPath, program);
    // That is Bun, so `codex queue` runs this.
    const rings = join(scratch(), "rings");
    writeFileSync(rings, "");
    const script = `require("node:fs").writeFileSync(${JSON.stringify(rings)}, process.argv.join(" "))`;
    writeFileSync(join(web.cwd, "queue.js"), script);
    await using _ = await standInHost(web.cwd, { client: "codex-mcp-client", program, prompted: true });
    const { id } = api("send", "web", "-s", "Hello");
    expect(await until(() => readFileSync(rings, "utf8"))).toContain(id);
  });

  test("a command in Gemini CLI's shell speaks as its session, in any folder", async () => {
    const { web, api } = newBus("web", "api");
    await using server = await connect(web.cwd, [], { name: "gemini-cli-mcp-client" });
    await server.call("recv");
    const options = { cwd: api.cwd, env: environment({ GEMINI_CLI: "1" }), encoding: "utf8" };
    expect(JSON.parse(throughShell(`${quoted} whoami --json`, options).stdout).name).toBe("web");
  });
});

test("Claude Code is rung over its socket, which on Windows is a named pipe", async () => {
  const { web, api } = newBus("web", "api");
  await using session = await claudeSession(web.cwd, "one");
  await session.call("recv");
  api("send", "web", "-s", "Hello");
  await until(() => session.rings.length === 1);
  expect(session.rings[0]).toMatchObject([{ type: "auth", token: "test-token" }, { type: "user" }]);
});

test("setup writes a server that starts, and takes it away again", () => {
  const { root } = newBus();
  const env = { HOME: scratch(), USERPROFILE: scratch() };
  const setup = (...args) => expect(run(root, ["setup", ...args], { env })).toMatchObject({ status: 0 });
  const path = join(root, ".gemini", "settings.json");
  mkdirSync(join(root, ".gemini"));
  writeFileSync(path, '{\r\n  "theme": "dark"\r\n}\r\n');
  setup("claude", "codex", "gemini");
  const { command, args } = JSON.parse(readFileSync(path, "utf8")).mcpServers["agent-bus"];
  const version = Bun.spawnSync([command, ...args.slice(0, args.indexOf("mcp")), "--version"], { env: environment() });
  expect(String(version.stdout)).toBe(run(root, ["--version"]).stdout);
  setup("--remove");
  expect(JSON.parse(readFileSync(path, "utf8"))).toEqual({ theme: "dark" });
});

test("an owner that has been fenced can no longer move a folder", () => {
  const disk = openDisk(scratch());
  const owner = new Owner(disk);
  const move = (from, to) => owner.unlessFenced(join(disk.dir, from), (path) => renameSync(path, join(disk.dir, to)));
  mkdirSync(join(disk.dir, "a"));
  move("a", "b");
  fence(disk, owner.token);
  expect(() => move("b", "c")).toThrow("ENOENT");
});

// Wine moves a folder that has an open file, which Windows does not.
test.if(!isWine)("an owner that is fenced in the middle of a move either keeps its lock or moves nothing", () => {
  const disk = openDisk(scratch());
  const [owner, heir] = [new Owner(disk), new Owner(disk)];
  const [lock, from, to] = ["lock", "a", "b"].map((name) => join(disk.dir, name));
  mkdirSync(from);
  const card = JSON.parse(readFileSync(owner.card(), "utf8"));
  writeFileSync(owner.card(), JSON.stringify({ ...card, space: "out of sight", machine: undefined, at: 0 }));
  expect(tryLock(owner, lock)).toBe("taken");
  let attempt = "";
  const moved = resultOrError(() =>
    owner.unlessFenced(from, (path) => {
      attempt = tryLock(heir, lock);
      renameSync(path, to);
    }),
  );
  expect([attempt, moved?.code]).toEqual(isWindows ? ["leased", undefined] : ["inherited", "ENOENT"]);
});

function scriptedAgent(source, ...args) {
  const executable = join(scratch(), "agent.js");
  writeFileSync(executable, source);
  return { id: "js", family: "generic", command: { executable, interpreter: process.execPath, args } };
}

const SLEEPS = `
  const child = require("node:child_process").spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], {
    // Otherwise Windows would end it with its parent, and cancel would have nothing to do.
    detached: process.platform === "win32",
  });
  require("node:fs").writeFileSync("child", String(child.pid));
  require("node:fs").writeFileSync("agent", String(process.pid));
  setInterval(() => {}, 1000);`;

test.each(["work", "explain what __run supervise does", "x __run wake y AGENT_BUS_RUN=other"])(
  "cancel stops an agent and its child, when its prompt is: %s",
  async (prompt) => {
    const agents = bridge({ descriptors: [scriptedAgent(SLEEPS, "{prompt}")] });
    const { sessionId } = agents("run", "js", prompt);
    const pids = await Promise.all(["agent", "child"].map((name) => pidIn(join(agents.project, name))));
    expect(pids.every(isAlive)).toBe(true);
    expect(agents("cancel", sessionId)).toMatchObject({ cancelled: true, status: "cancelled" });
    await until(() => !pids.some(isAlive), 5_000);
  },
);

test("a prompt that names a waiting command does not keep an idle agent running", () => {
  const agents = bridge({ descriptors: [scriptedAgent(SLEEPS, "{prompt}")] });
  expect(agents.finish("js", "agent-bus wait now", "--idle-timeout", "1s").status).toBe("timeout");
});

test.if(isWindows)("an agent behind npm's .cmd shim gets its prompt as it was typed, with no shell", () => {
  const bin = join(scratch(), "npm bin");
  mkdirSync(bin);
  copyFileSync(process.execPath, join(bin, "node.exe"));
  writeFileSync(join(bin, "cli.js"), "console.log(process.argv[2])");
  writeFileSync(join(bin, "tool.cmd"), '@ECHO off\r\n"%_prog%"  "%dp0%\\cli.js" %*\r\n');
  const descriptors = [{ id: "tool", family: "generic", command: { executable: "tool", args: ["{prompt}"] } }];
  const prompt = `a & echo "b" %PATH% ^ ${basename(bin)} 你好`;
  expect(bridge({ descriptors }, { PATH: bin }).finish("tool", prompt)).toMatchObject({ text: prompt });
});
