// `mcp --dsh`, spoken to as the plugin does. test/real/dsh.test.ts has the plugin itself, in a real DSH.
import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { ECHO } from "../agents/support.ts";
import { newBus, run, scratch, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

async function server(env) {
  const mcp = await connect(scratch(), ["--dsh"], { name: "agent-bus-dsh", env });
  const rings = [];
  mcp.client.fallbackNotificationHandler = async ({ params }) => void rings.push(params);
  const request = (method, params) => mcp.client.request({ method, params }, z.any());
  const session = (id, cwd, more) => {
    const _meta = { dsh: { session: id, cwd, mode: "workspace-write", subagent: false, web: true, ...more } };
    const text = async (name, input = {}) =>
      (await mcp.client.callTool({ name, arguments: input, _meta })).content[0].text;
    const call = async (name, input) => JSON.parse(await text(name, input));
    return { text, call, name: async () => (await call("read_state")).you };
  };
  const list = (path, ...sessions) => request("dsh/workspaces", { workspaces: [{ path, title: "Web", sessions }] });
  return { ...mcp, rings, request, session, list };
}

const online = (bus) => bus.top("list").participants.flatMap(({ name, online }) => (online ? name : []));
const before = (tool_name, tool_input) => ({ hook_event_name: "PreToolUse", tool_name, tool_input });

test("each session has a name and mail of its own, on its own workspace's bus", async () => {
  const [here, there] = [newBus("web"), newBus()];
  await using dsh = await server({ AGENT_BUS_PEER: "web" });
  const [a, b, c] = [dsh.session("a", here.web.cwd), dsh.session("b", here.web.cwd), dsh.session("c", there.root)];
  const names = [await a.name(), await b.name(), await c.name()];
  expect(online(here).sort()).toEqual(names.slice(0, 2).sort());
  expect(online(there)).toEqual([names[2]]);

  here.web("send", names[0], "-s", "for a");
  here.top("--peer", names[0], "send", "web", "-s", "for the folder");
  expect(await b.text("recv")).not.toContain("for ");
  expect((await a.call("recv")).messages.map(({ subject }) => subject)).toEqual(["for a"]);
  expect(await dsh.session("d", scratch()).text("recv")).toContain("No bus in");
  await expect(dsh.raw("recv")).rejects.toThrow("Only a DSH session");
});

test("a headless session takes the name in its environment", async () => {
  const { web } = newBus("web");
  await using dsh = await server({ AGENT_BUS_PEER: "web" });
  expect(await dsh.session("a", web.cwd, { web: false }).name()).toBe("web");
});

test("a session that only works does not join, and is still kept from held files", async () => {
  const { top, web } = newBus("web");
  web("hold", "a.txt");
  await using dsh = await server();
  const session = dsh.session("a", web.cwd);
  expect(await session.text("hook", { hook_event_name: "UserPromptSubmit", prompt: "hi" })).toBe("");
  expect(await session.text("hook", before("write", { file_path: "a.txt" }))).toContain('"deny"');
  expect(await session.text("hook", before("str_replace_editor", { command: "view", path: "a.txt" }))).toBe("");
  expect(top("list").participants.map(({ name }) => name)).toEqual(["web"]);
});

test("a session's shell speaks under the session's name, and not the folder's", async () => {
  const { web } = newBus("web");
  await using dsh = await server();
  await dsh.session("a", web.cwd).text("hook", before("bash", { command: "agent-bus whoami" }));
  expect(run(web.cwd, ["--json", "whoami"], { env: { DSH_SESSION_ID: "a" } }).json.name).toMatch(/^dsh-[0-9a-f]{8}$/);
});

test("a subagent gets none of its parent's mail", async () => {
  const { web } = newBus("web");
  await using dsh = await server();
  const [parent, child] = [dsh.session("a", web.cwd), dsh.session("a", web.cwd, { subagent: true })];
  web("send", await parent.name(), "-s", "secret");
  expect(await child.text("recv")).toContain("You are a subagent");
  expect(await child.text("hook", { hook_event_name: "PostToolUse" })).toBe("");
  expect(await parent.text("recv")).toContain("secret");
});

test("a member is rung after a restart under the name that it chose, and not once it is archived", async () => {
  const bus = newBus("web");
  {
    await using first = await server();
    await first.session("a", bus.root).call("join", { name: "planner" });
  }
  bus.web("send", "planner", "-s", "secret");
  await using dsh = await server();
  await dsh.list(bus.root, "a", "never-joined");
  await until(() => dsh.rings.length > 0);
  expect(dsh.rings).toEqual([{ session: "a", cwd: bus.root, text: expect.stringContaining("New mail for planner") }]);
  expect(dsh.rings[0].text).not.toContain("secret");
  expect(online(bus)).toEqual(["planner"]);

  await dsh.request("dsh/unreachable", { session: "a" });
  expect(bus.top("list").participants.find(({ name }) => name === "planner").session.cannot_wake).toContain("doorbell");
  await dsh.list(bus.root, "never-joined");
  expect(online(bus)).toEqual([]);
});

test("a broadcast rings a member only when it calls for it", async () => {
  const { root, top, web } = newBus("web");
  await using dsh = await server();
  const name = await dsh.session("a", root).name();
  top("group", "create", "team");
  top("group", "add", "team", name, "web");
  const seat = () => JSON.parse(readFileSync(join(root, ".agent-bus", "participants", name, "seat.json"), "utf8"));
  web("send", "#team", "-s", "just so you know");
  await until(() => seat().rung.length === 1);

  const mention = web("send", "#team", "-s", `@${name}, look`);
  await until(() => dsh.rings.length === 1);
  const forAll = web("send", "#team", "-s", "everyone, look", "--wake");
  await until(() => dsh.rings.length === 2);
  expect(dsh.rings.map(({ text }) => /\((.*?)\)/.exec(text)[1])).toEqual([mention.id, forAll.id]);
  expect((await dsh.session("a", root).call("recv")).messages).toHaveLength(3);
});

test("of two DSH processes on one home, one rings a member, and the other takes over when it ends", async () => {
  const bus = newBus("web");
  await using second = await server();
  await using first = await server();
  const name = await first.session("a", bus.root).name();
  await second.list(bus.root, "a");
  bus.web("send", name, "-s", "one");
  await until(() => first.rings.length > 0);
  expect(second.rings).toEqual([]);

  await first.client.close();
  await second.list(bus.root, "a");
  bus.web("send", name, "-s", "two");
  await until(() => second.rings.length > 0);
});

test("the settings page has a bus of its own, so it needs no workspace and joins none", async () => {
  await using dsh = await server();
  const { root } = await dsh.request("dsh/settings", {});
  expect(root).toEndWith(join("agent-bus", "dsh-settings"));
  expect(existsSync(join(root, "bus.json"))).toBe(true);
});

test("the panel is offered the sessions and workspaces of its own bus only", async () => {
  const [here, there, nowhere] = [newBus(), newBus(), scratch()];
  const notes = join(here.root, "notes");
  mkdirSync(notes);
  await using dsh = await server();
  const workspaces = [notes, there.root, nowhere].map((path, at) => ({ path, title: `W${at}`, sessions: [`s${at}`] }));
  await dsh.request("dsh/workspaces", { workspaces });
  const sessions = ["s0", "s1", "archived"].map((id) => ({ id, title: id }));
  const panel = (folder, init = false) => dsh.request("dsh/panel", { folder, sessions, init });
  expect(await panel(notes)).toEqual({
    root: here.root,
    candidates: [
      { name: "notes", kind: "project", title: "W0", folder: notes, agent: "dsh" },
      { name: await dsh.session("s0", notes).name(), kind: "session", title: "s0" },
    ],
  });

  const stranger = scratch();
  expect([await panel(nowhere), await panel(stranger, true)]).toEqual([{}, {}]);
  expect(existsSync(join(stranger, "bus.json"))).toBe(false);
  expect((await panel(nowhere, true)).root).toBe(nowhere);
});

test("a read-only session gets no more by a follow-up, a subagent or a wake", async () => {
  const { root } = newBus("api");
  const env = { AGENT_BUS_HOME: scratch() };
  writeFileSync(join(env.AGENT_BUS_HOME, "config.json"), JSON.stringify({ agents: { descriptors: [ECHO] } }));
  const cli = (...args) => run(root, ["--json", ...args], { env }).json;
  await using dsh = await server(env);
  const [writer, reader] = [dsh.session("a", root), dsh.session("b", root, { mode: "read-only" })];
  const { sessionId } = await writer.call("agents_run", { agent: "echo", prompt: "hi" });
  cli("agents", "wait", sessionId);
  expect(await reader.text("agents_send", { sessionId, prompt: "more" })).toContain("read-only");

  const subagent = dsh.session("b", root, { mode: "some-later-mode", subagent: true });
  expect((await subagent.call("agents_run", { agent: "echo", prompt: "hi" })).permission).toBe("read-only");

  cli("wake", "api", "--agent", "echo", "--permission", "edit");
  expect((await reader.call("ask", { to: "api", subject: "change it" })).answer).not.toBeNull();
  const [woken] = cli("agents", "status", cli("wake").bindings[0].sessionId).sessions;
  expect(woken.permission).toBe("read-only");
  for (const run of cli("agents", "status").sessions) cli("agents", "wait", run.sessionId);
});

test("a delegated run gets no tools from the plugin", async () => {
  await using dsh = await server({ AGENT_BUS_RUN: "run-1a2b3c4d" });
  expect((await dsh.client.listTools()).tools).toEqual([]);
});
