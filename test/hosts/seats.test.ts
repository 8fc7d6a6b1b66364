import { expect, test } from "bun:test";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, run, until } from "../support/bus.ts";
import { CAN_KILL_AT_RENAME, killAtRename } from "../support/kill.ts";
import { connect } from "../support/mcp.ts";
import { claudeSession, context, hooks, participant } from "./support.ts";

const nameIn = (reply) => /You are (\S+) on/.exec(context(reply))[1];
const whoami = (cwd, env, ...args) => run(cwd, ["whoami", "--json", ...args], { env }).json.name;
const peerOf = async (mcp) => (await mcp.call("recv")).peer;

async function codexThread(cwd, threadId, source = "startup") {
  const mcp = await connect(cwd, [], { name: "codex-mcp-client" });
  const call = async (name, input, _meta) =>
    (await mcp.client.callTool({ name, arguments: input, _meta: { threadId, ..._meta } })).content[0].text;
  const start = { hook_event_name: "SessionStart", session_id: threadId, source };
  return { ...mcp, call, name: source && nameIn(JSON.parse(await call("hook", start))) };
}

test("two sessions in one folder get two names, and each one's commands speak under its own", () => {
  const { root, web, api } = newBus("web", "api");
  expect(["one", "two"].map((id) => nameIn(hooks(web.cwd, id)("SessionStart")))).toEqual(["web", "web-2"]);
  const env = { CLAUDE_CODE_SESSION_ID: "two", AGENT_BUS_PEER: "api" };
  for (const cwd of [web.cwd, api.cwd, root]) expect(whoami(cwd, env)).toBe("web-2");
  expect(whoami(root, env, "--peer", "api")).toBe("api");
  expect(whoami(web.cwd, { CLAUDE_CODE_SESSION_ID: "unknown" })).toBe("web");
});

test("a host started from another's shell speaks under its own name", () => {
  const { web } = newBus("web");
  hooks(web.cwd, "outer")("SessionStart");
  hooks(web.cwd, "inner", { host: "codex" })("SessionStart");
  expect(whoami(web.cwd, { CLAUDE_CODE_SESSION_ID: "outer", CODEX_THREAD_ID: "inner" })).toBe("web-2");
});

test.each(["claude", "codex"])(
  "%s under a client name that we do not know shares a seat with its hooks",
  async (host) => {
    const { web, api } = newBus("web", "api");
    const first = await connect(web.cwd, [], { name: "renamed" });
    await peerOf(first);
    expect(nameIn(hooks(web.cwd, "one", { host })("SessionStart"))).toBe("web");
    hooks(api.cwd, "two", { host })("SessionStart");
    const second = await connect(api.cwd, [], { name: "renamed" });
    expect([await peerOf(first), await peerOf(second)]).toEqual(["web", "api"]);
    expect(web("list").participants.map(({ session }) => session.host)).toEqual([host, host]);
    await Promise.all([first, second].map(({ client }) => client.close()));
  },
);

test("a folder's name is not taken from a participant that works elsewhere", () => {
  const { root } = newBus("web");
  mkdirSync(join(root, "old", "web"), { recursive: true });
  expect(nameIn(hooks(join(root, "old", "web"), "one")("SessionStart"))).toBe("web-2");
});

test("a name survives clearing, compacting, resuming and a killed server", async () => {
  const { web, api } = newBus("web", "api");
  await using first = await claudeSession(web.cwd, "one");
  hooks(web.cwd, "one")("SessionStart");
  await first.call("join", { name: "shop" });
  api("send", "shop", "-s", "Kept");
  hooks(web.cwd, "one")("SessionEnd", { reason: "clear" });
  expect(nameIn(hooks(web.cwd, "two")("SessionStart", { source: "clear" }))).toBe("shop");
  expect(context(hooks(web.cwd, "two")("SessionStart", { source: "compact" }))).toMatch(/You are shop.*Kept/s);

  process.kill(first.pid, "SIGKILL");
  await until(() => participant(api, "shop").session.cannot_wake);
  await using restarted = await claudeSession(web.cwd, "one");
  expect(await restarted.call("recv")).toMatchObject({ peer: "shop", messages: [{ subject: "Kept" }] });

  hooks(web.cwd, "two")("SessionEnd", { reason: "other" });
  expect(participant(api, "shop").session).toBeUndefined();
  expect(nameIn(hooks(web.cwd, "two")("SessionStart", { source: "resume" }))).toBe("shop");
});

test("any MCP host's restarted server gets its name back", async () => {
  const { web } = newBus("web");
  await using first = await connect(web.cwd);
  await first.call("join", { name: "shop" });
  process.kill(first.pid, "SIGKILL");
  await until(() => !participant(web, "shop").online);
  await using second = await connect(web.cwd);
  expect(await peerOf(second)).toBe("shop");
});

test("join refuses a live session's name, but --peer shares it", async () => {
  const { web } = newBus("web");
  await using first = await claudeSession(web.cwd, "one");
  await using second = await claudeSession(web.cwd, "two");
  expect(await second.fails("join", { name: "WEB", role: "thief" })).toContain("Another live session is web");
  expect(participant(web, "web").role).toBe("");
  await using guest = await connect(web.cwd, ["--peer", "web"]);
  expect(await Promise.all([first, second, guest].map(peerOf))).toEqual(["web", "web-2", "web"]);
});

test("a made-up name leaves the bus when its session takes another, unless it has mail", async () => {
  const { web, api } = newBus("web", "api");
  await using _first = await claudeSession(web.cwd, "one");
  await using second = await claudeSession(web.cwd, "two");
  await using third = await claudeSession(web.cwd, "three");
  api("send", "web-3", "-s", "Kept");
  await second.call("join", { name: "shop" });
  await third.call("join", { name: "blog" });
  expect(api("list").participants.map(({ name }) => name)).toEqual(["api", "blog", "shop", "web", "web-3"]);
});

test("join in the session's own shell renames its server too", async () => {
  const { web } = newBus("web");
  await using session = await claudeSession(web.cwd, "one");
  run(web.cwd, ["join", "shop"], { env: { CLAUDE_CODE_SESSION_ID: "one" } });
  expect(await peerOf(session)).toBe("shop");
  expect(participant(web, "web").online).toBe(false);
});

test("when web ends with mail waiting, web-2 is told once and can take the name", async () => {
  const { web, api } = newBus("web", "api");
  hooks(web.cwd, "one")("SessionStart");
  await using second = await claudeSession(web.cwd, "two");
  api("send", "web", "-s", "Left behind");
  expect(await second.hook("PostToolUse")).toBeUndefined();
  hooks(web.cwd, "one")("SessionEnd");
  expect(context(await second.hook("PostToolUse"))).toContain("was web has ended, with 1 message unread");
  expect(await second.hook("PostToolUse")).toBeUndefined();
  await second.call("join", { name: "web" });
  expect((await second.call("recv")).messages).toMatchObject([{ subject: "Left behind" }]);
});

test("a server and hooks that share no id share a seat", async () => {
  const { web } = newBus("web");
  await using server = await connect(web.cwd, [], { name: "gemini-cli-mcp-client" });
  expect(await peerOf(server)).toBe("web");
  await using second = await connect(web.cwd, [], { name: "gemini-cli-mcp-client" });
  expect(await peerOf(second)).toBe("web");
  expect(nameIn(hooks(web.cwd, "one", { host: "gemini" })("BeforeAgent"))).toBe("web");
  await server.call("join", { name: "shop" });
  expect(await peerOf(second)).toBe("shop");
  expect(whoami(web.cwd, { GEMINI_CLI: "1" })).toBe("shop");
});

test("Codex threads are told apart by id, and a cleared one hands its name on", async () => {
  const { web } = newBus("web");
  await using old = await codexThread(web.cwd, "t1");
  await using cleared = await codexThread(web.cwd, "t2", "clear");
  await using other = await codexThread(web.cwd, "t3");
  expect([old.name, cleared.name, other.name]).toEqual(["web", "web", "web-2"]);
  expect(whoami(web.cwd, { CODEX_THREAD_ID: "t3" })).toBe("web-2");
  await using unsure = await codexThread(web.cwd, "t4", "clear");
  expect(unsure.name).toBe("web-3");
});

test("a cleared Codex thread that is slow to say so still gets its name", async () => {
  const { web } = newBus("web");
  await using _old = await codexThread(web.cwd, "t1");
  await using slow = await codexThread(web.cwd, "t2", "");
  await until(() => participant(web, "web-2")?.online);
  const start = { hook_event_name: "SessionStart", session_id: "t2", source: "clear" };
  expect(nameIn(JSON.parse(await slow.call("hook", start)))).toBe("web");
  expect(participant(web, "web-2")).toBeUndefined();
});

test("a Codex subagent's server and shell have no name, and its edits respect holds", async () => {
  const { web, api } = newBus("web", "api");
  await using subagent = await codexThread(web.cwd, "sub", "");
  expect(await subagent.call("recv", {}, { sessionId: "t1" })).toContain("subagent");
  await using _parent = await codexThread(web.cwd, "t1");
  api("hold", "../db.sql");
  const edit = { tool_name: "apply_patch", tool_input: { command: "*** Delete File: ../db.sql" }, cwd: web.cwd };
  expect(await subagent.call("hook", { hook_event_name: "PreToolUse", session_id: "t1", ...edit })).toContain(
    "held by api",
  );
  const env = { CODEX_THREAD_ID: "sub", CODEX_SESSION_ID: "t1" };
  expect(run(web.cwd, ["recv", "--json"], { env }).error.code).toBe("no_peer");
});

test("the seat records the mode that the host tells", async () => {
  const { web, api, path } = newBus("web", "api");
  const permission = (name) => JSON.parse(readFileSync(path("participants", name, "seat.json"), "utf8")).permission;
  hooks(web.cwd, "one")("UserPromptSubmit", { permission_mode: "plan" });
  expect(permission("web")).toBe("read-only");
  await using thread = await codexThread(api.cwd, "t1");
  await thread.call("pending", {}, { "x-codex-turn-metadata": { sandbox_mode: "workspace-write" } });
  expect(permission("api")).toBe("edit");
});

test("gc forgets ended sessions only", () => {
  const { web } = newBus("web");
  for (const id of ["one", "two"]) hooks(web.cwd, id)("SessionStart");
  hooks(web.cwd, "one")("SessionEnd");
  expect(web("gc", "--older-than", "0s").removed.sessions).toBe(1);
  expect(whoami(web.cwd, { CLAUDE_CODE_SESSION_ID: "two" })).toBe("web-2");
});

test.if(CAN_KILL_AT_RENAME)("a session whose rename is killed has one name, and its holds under that", () => {
  const env = { CLAUDE_CODE_SESSION_ID: "one" };
  for (let count = 1, wasKilled = true; wasKilled; count++) {
    const { web } = newBus("web");
    const hook = hooks(web.cwd, "one");
    hook("SessionStart");
    run(web.cwd, ["hold", "a.txt"], { env });
    wasKilled = killAtRename(count, web.cwd, ["join", "front"], env);
    hook("PostToolUse");
    const name = whoami(web.cwd, env);
    const { participants, holds } = web("list");
    expect(participants.filter(({ online }) => online).map((each) => each.name)).toEqual([name]);
    expect(holds.map(({ holder }) => holder)).toEqual([name]);
    if (!wasKilled) expect([name, count > 3]).toEqual(["front", true]);
  }
});
