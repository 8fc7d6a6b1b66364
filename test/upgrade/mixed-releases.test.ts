// Users upgrade while servers run, so release 0.1.0 and this one must share a bus, a config and a run store.
import { describe, expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { RELEASED } from "../../scripts/released.ts";
import { COMMAND, environment, scratch, until } from "../support/bus.ts";

const OLD = [RELEASED];
const NEW = COMMAND;

const pluck = (list, field) => list.map((item) => item[field]);

/** An agent that is a shell script. */
const agent = (id, script) => ({ id, family: "generic", command: { executable: "/bin/sh", args: ["-c", script] } });

/** One user's project. `as(release, name)` runs that release's commands in that participant's folder. */
function project(maker) {
  const [root, home] = [scratch(), scratch()];
  const env = environment({ HOME: home, AGENT_BUS_HOME: home });
  const descriptors = [agent("sh", 'eval "$(cat)"'), agent("bot", 'cat >/dev/null; echo "I am $AGENT_BUS_PEER"')];
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents: { descriptors, graceMs: 300, maxConcurrent: 1 } }));

  function as([program, ...leading], name = "") {
    const cwd = join(root, name);
    mkdirSync(cwd, { recursive: true });
    const raw = (args, input) =>
      spawnSync(program, [...leading, ...args], { cwd, env, input, encoding: "utf8", timeout: 120_000 });
    const json = (...args) => {
      const { status, stdout, stderr, error } = raw(["--json", ...args]);
      if (status !== 0)
        throw new Error(`${program} ${args.join(" ")} gave exit ${status}: ${error ?? stderr + stdout}`);
      return JSON.parse(stdout);
    };
    return Object.assign(json, {
      fails: (...args) => JSON.parse(raw(["--json", ...args]).stderr).error,
      subjects: () => pluck(json("recv").messages, "subject"),
      result: (id) => json("agents", "wait", id, "--timeout", "60s").sessions[0].result,
      hook: (event) => raw(["hook", "claude"], JSON.stringify({ cwd, ...event })).stdout,
      async serve() {
        // The SDK adds a few of our own variables unless they are given.
        const blank = { LOGNAME: "", SHELL: "", TERM: "", USER: "" };
        const server = { command: program, args: [...leading, "mcp"], cwd, env: { ...blank, ...env } };
        const client = new Client({ name: "test", version: "1" });
        await client.connect(new StdioClientTransport(server));
        const call = async (tool, input = {}) => {
          const { content, isError } = await client.callTool({ name: tool, arguments: input });
          if (isError) throw new Error(content[0].text);
          return JSON.parse(content[0].text);
        };
        return { call, [Symbol.asyncDispose]: () => client.close() };
      },
    });
  }

  as(maker)("init", "--name", "my-thing");
  for (const name of ["web", "api"]) as(maker, name)("join", name, "--role", `The ${name} side`);
  return { root, home, as };
}

describe.skipIf(!RELEASED).each([
  ["this release makes the bus and speaks as web, and 0.1.0 as api", NEW, OLD],
  ["0.1.0 makes the bus and speaks as web, and this release as api", OLD, NEW],
])("%s", (_, first, second) => {
  function pair() {
    const made = project(first);
    return { ...made, web: made.as(first, "web"), api: made.as(second, "api") };
  }

  test("mail crosses both ways, and what one has read the other does not give again", () => {
    const { root, as, web, api } = pair();
    const { id } = web("send", "api", "-s", "Hello", "-b", "Line one\n第二行");
    writeFileSync(join(root, "web", "contract.json"), "{}");
    web("deliver", "api", "-f", "contract.json", "-s", "Contract");
    expect(api("recv").messages).toMatchObject([
      { id, kind: "announce", from: "web", body: "Line one\n第二行" },
      { kind: "delivery", artifact: { path: "web/contract.json", status: "ok" } },
    ]);
    expect(as(first, "api").subjects()).toEqual([]);
    api("send", "web", "-s", "Thanks", "--reply-to", id);
    expect(web.subjects()).toEqual(["Thanks"]);
    for (const each of [web, api]) {
      expect(each("show", id)).toMatchObject({ thread: [{ id }, { subject: "Thanks" }], read_by: ["api"] });
      const sends = each("log").events.filter(({ op }) => op === "send");
      expect(pluck(sends, "subject")).toEqual(["Hello", "Contract", "Thanks"]);
    }
  });

  test("an ask has one answer, whichever release gives it", () => {
    const { as, web, api } = pair();
    const { id } = web("ask", "api", "-s", "Which port?");
    expect(api("pending").to_me).toMatchObject([{ id, subject: "Which port?" }]);
    api("answer", id, "-s", "8081");
    expect(as(first, "api").fails("answer", id, "-s", "8082").code).toBe("already_answered");
    expect(web("wait", id).answer).toMatchObject({ from: "api", subject: "8081" });
    expect([web("pending").from_me, api("pending").to_me]).toEqual([[], []]);
  });

  test("a group, its broadcasts, its board and each reader's place are shared", () => {
    const { as, web, api } = pair();
    web("group", "create", "pipeline", "--purpose", "To film");
    api("group", "add", "pipeline", "web", "api");
    web("send", "#pipeline", "-s", "One");
    web("board", "pipeline", "-m", "Two lines:\nthe second", "--kind", "decision");
    expect(api.subjects()).toEqual(["One"]);
    api("group", "rename", "pipeline", "film");
    api("send", "#film", "-s", "Two");
    api("board", "film", "-m", "Agreed");
    web("send", "#film", "-s", "Three");
    expect([web.subjects(), as(first, "api").subjects(), api.subjects()]).toEqual([["Two"], ["Three"], []]);
    for (const each of [web, api]) {
      expect(each("group", "ls").groups).toMatchObject([{ name: "film", purpose: "To film", members: ["api", "web"] }]);
      expect(pluck(each("board", "film").entries, "text")).toEqual(["Two lines:\nthe second", "Agreed"]);
    }
  });

  test("each honours the other's holds, and keeps them when it adds its own", () => {
    const { as, web, api } = pair();
    web("hold", "../db/schema.sql", "styles/", "**/*.tsx", "--why", "New theme");
    for (const path of ["../db/schema.sql", "../web/styles/a.css", "../web/pages/a.tsx"])
      expect(api.fails("hold", path).code).toBe("held");
    api("hold", "server.ts");
    expect(pluck(web("holds").holds, "holder").sort()).toEqual(["api", "web", "web", "web"]);
    as(second, "web")("release");
    expect(web("holds").holds).toMatchObject([{ path: "api/server.ts", holder: "api" }]);
  });

  test("both list the same participants, after either changes a state or leaves", () => {
    const { as, web, api } = pair();
    as(first, "ada")("join", "ada", "--role", "person");
    as(second, "temp")("join", "temp");
    as(first, "temp")("leave");
    web("state", "--phase", "blocked", "--blockers", "No preview");
    as(second, "web")("state", "--now", "Waiting");
    api("send", "ada", "-s", "Please look");
    for (const each of [web, api]) {
      expect(each("list").participants).toMatchObject([
        { name: "ada", role: "person", unread: 1 },
        { name: "api", role: "The api side", phase: "idle" },
        { name: "web", role: "The web side", phase: "blocked", blockers: ["No preview"], now: "Waiting" },
      ]);
      expect(each.fails("send", "temp", "-s", "Hello?").code).toBe("participant_left");
    }
  });

  test("a host session keeps its name when its hooks change release", () => {
    const { as, web } = pair();
    const start = { hook_event_name: "SessionStart", source: "startup" };
    expect(web.hook({ ...start, session_id: "one" })).toContain("You are web ");
    expect(as(second, "web").hook({ ...start, session_id: "two" })).toContain("You are web-2 ");
    expect(web.hook({ ...start, session_id: "two", source: "compact" })).toContain("You are web-2 ");
  });

  test("a run that one began, the other reads, follows up and counts", () => {
    const { web, api } = pair();
    const { sessionId } = web("agents", "run", "sh", "echo First");
    expect(api.result(sessionId)).toMatchObject({ status: "completed", text: "First" });
    expect(web("recv", "--wait", "60s").messages).toMatchObject([{ from: sessionId, meta: { status: "completed" } }]);
    api("agents", "send", sessionId, "echo Second; exit 3");
    expect(web.result(sessionId)).toMatchObject({ status: "failed", text: "Second", exitCode: 3 });
    expect(api("recv", "--wait", "60s").messages).toMatchObject([{ from: sessionId, meta: { status: "failed" } }]);
    for (const each of [web, api]) {
      expect(each("agents", "status").sessions).toMatchObject([{ sessionId, agentId: "sh", turns: 2 }]);
      const texts = each("agents", "output", sessionId).messages.filter(({ type }) => type === "text");
      expect(texts.map(({ text }) => text.trim())).toEqual(["First", "Second"]);
      expect(each("agents", "usage").summary.sessions).toBe(1);
    }
  });

  test("a run that is going counts against the other's cap, and the other can cancel it", async () => {
    const { home, web, api } = pair();
    const prompt = 'touch "$HOME/started"; while [ -d "$HOME" ]; do sleep 0.05; done';
    const { sessionId } = web("agents", "run", "sh", prompt);
    await until(() => existsSync(join(home, "started")));
    expect(api("agents", "status").sessions).toMatchObject([{ sessionId, status: "running" }]);
    expect(pluck(api("list").participants, "name")).toContain(sessionId);
    expect(api.fails("agents", "run", "sh", "true").code).toBe("too_many_runs");
    api("agents", "cancel", sessionId, "--reason", "wrong direction");
    expect(web.result(sessionId)).toMatchObject({
      status: "cancelled",
      error: expect.stringContaining("wrong direction"),
    });
  });

  test("a wake that one granted fires for both, and both count it in one ledger", async () => {
    const { as, web, api } = pair();
    as(first, "docs")("join", "docs");
    web("wake", "docs", "--agent", "bot");
    for (const each of [api, web]) {
      expect(each("ask", "docs", "-s", "Who?", "--wait", "60s").answer.body).toBe("I am docs");
      await until(() => each("wake").bindings[0].status === "asleep");
    }
    for (const each of [web, api]) expect(each("wake").bindings).toMatchObject([{ name: "docs", runs: 2 }]);
  });

  test("the other's doctor finds nothing wrong, and its gc takes only what is finished with", async () => {
    const { web, api } = pair();
    web("group", "create", "team");
    web("group", "add", "team", "web", "api");
    const read = web("send", "api", "-s", "Read").id;
    const open = web("ask", "api", "-s", "Open").id;
    api("recv");
    web("send", "#team", "-s", "Unread");
    web("hold", "index.html");
    web("agents", "run", "sh", "true", "--wait", "60s");
    await until(() => web("recv", "--keep").messages.length === 1);
    // No host is set up here, which doctor mentions.
    const complaints = (each) =>
      each("doctor").checks.filter(({ name, status }) => status !== "ok" && name !== "hosts");
    expect(complaints(api)).toEqual([]);

    await until(() => api("gc", "--older-than", "1s") && web("agents", "status").sessions.length === 0);
    expect(web.fails("show", read).code).toBe("unknown_message");
    expect(pluck(web("pending").from_me, "id")).toEqual([open]);
    expect(api.subjects()).toEqual(["Unread"]);
    expect(pluck(web("holds").holds, "path")).toEqual(["web/index.html"]);
    expect(complaints(web)).toEqual([]);
  });

  test("an MCP server that is already running works on while the other's commands write", async () => {
    const { web, api } = pair();
    await using server = await web.serve();
    await server.call("set_state", { phase: "working", now: "Serving" });
    expect(api("list").participants).toMatchObject([{ name: "api" }, { name: "web", now: "Serving", online: true }]);

    const waiting = server.call("recv", { wait_s: 50 });
    api("group", "create", "team");
    api("group", "add", "team", "web", "api");
    api("send", "#team", "-s", "Welcome");
    expect((await waiting).messages).toMatchObject([{ from: "api", subject: "Welcome" }]);

    const asking = server.call("ask", { to: "api", subject: "Which port?" });
    const { id } = await until(() => api("pending").to_me[0]);
    api("answer", id, "-s", "8081");
    expect((await asking).answer.subject).toBe("8081");

    api("state", "--now", "Migrating");
    expect(JSON.stringify(await server.call("read_state"))).toContain("Migrating");

    api("wake", "api", "--agent", "bot");
    expect((await server.call("ask", { to: "api", subject: "Who?" })).answer.body).toBe("I am api");
    await until(() => api("wake").bindings[0].status === "asleep");
    const { sessionId } = await server.call("agents_run", { agent: "sh", prompt: "echo Done" });
    expect(api.result(sessionId)).toMatchObject({ status: "completed", text: "Done" });
  });
});
