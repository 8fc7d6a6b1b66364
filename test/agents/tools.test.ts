import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../support/mcp.ts";
import { bridge } from "./support.ts";

const serve = (agents, env = {}) => connect(agents.project, ["--tools", "agents"], { env: { ...agents.env, ...env } });

test("the tools fit in 7 KB, and say that a prompt must stand alone", async () => {
  await using mcp = await serve(bridge());
  const { tools } = await mcp.client.listTools();
  const names = ["probe", "run", "run_many", "status", "wait", "output", "usage", "cancel", "send", "worktree", "work"];
  expect(tools.map(({ name }) => name)).toEqual(names.map((name) => `agents_${name}`));
  expect(JSON.stringify(tools).length).toBeLessThan(7_000);
  for (const text of [tools[1].description, mcp.client.getInstructions()])
    expect(text).toContain("cannot see your conversation");
});

test("a model fans out, waits, reads, follows up and cancels, with no bus", async () => {
  const agents = bridge({ maxConcurrent: 2, allowedAgents: ["sh", "echo"] });
  await using mcp = await serve(agents);
  expect((await mcp.call("agents_probe")).agents.filter(({ available }) => available).map(({ id }) => id)).toEqual([
    "echo",
    "sh",
  ]);
  const slow = { agent: "sh", prompt: "sleep 600" };
  const many = await mcp.call("agents_run_many", { runs: [slow, { agent: "sh", prompt: 1 }, slow, slow] });
  expect(many.runs.map(({ started }) => started)).toEqual([true, false, true, false]);
  expect(many.runs[3].error).toContain("maxConcurrent is 2");
  const sessionIds = many.runs.flatMap(({ sessionId }) => sessionId ?? []);
  expect(await mcp.call("agents_wait", { sessionIds, timeoutMs: 20 })).toMatchObject({ timedOut: true });
  for (const sessionId of sessionIds) expect((await mcp.call("agents_cancel", { sessionId })).cancelled).toBe(true);

  const [sessionId] = sessionIds;
  const { messageCount } = await mcp.call("agents_send", { sessionId, prompt: "echo hi" });
  const waited = await mcp.call("agents_wait", { sessionIds: sessionId, timeoutMs: 999_999, sinceIndex: messageCount });
  expect(waited).toMatchObject({
    timedOut: false,
    timeoutMs: 60_000,
    sessions: [{ terminal: true, result: { text: "hi" } }],
  });
  expect(waited.sessions[0].events.map(({ text }) => text)).toContain("hi");
  expect((await mcp.call("agents_output", { sessionId, sinceIndex: waited.sessions[0].nextIndex })).messages).toEqual(
    [],
  );
  expect((await mcp.call("agents_status")).sessions).toHaveLength(2);
  expect((await mcp.call("agents_usage", { includeFinished: false })).sessions).toEqual([]);
});

test("a long answer is cut to a page, and the whole of it can be reached", async () => {
  await using mcp = await serve(bridge());
  const prompt = `${'"\u0001'.repeat(20_000)}${"界🙂".repeat(20_000)}`;
  const { sessionId } = await mcp.call("agents_run", { agent: "echo", prompt });
  const waited = await mcp.call("agents_wait", { sessionIds: sessionId, timeoutMs: 60_000 });
  expect(JSON.stringify(waited).length).toBeLessThan(25_000);
  expect(await Bun.file(waited.sessions[0].result.textFile).text()).toBe(prompt);
  let text = "";
  for (let page = { nextIndex: 0, moreEvents: 1 }; page.moreEvents > 0; ) {
    page = await mcp.call("agents_output", { sessionId, sinceIndex: page.nextIndex });
    expect(JSON.stringify(page).length).toBeLessThan(30_000);
    for (const event of page.messages) if (event.type === "text") text += event.text;
  }
  expect(text === prompt).toBe(true);
});

test("each mistake names the argument, its value and what is allowed", async () => {
  const agents = bridge();
  mkdirSync(join(agents.project, "sub"));
  await using mcp = await serve(agents);
  const run = (input) => mcp.fails("agents_run", { agent: "echo", prompt: "x", ...input });
  expect(await run({ agent: "clade" })).toMatch(/agent "clade".*Did you mean "claude".*codex/);
  expect(await run({ cwd: agents.home })).toMatch(/cwd ".*home" is outside.*project.*allowedCwd/);
  expect(await run({ mode: "dial" })).toMatch(/"mode".*spawn.*connect.*"dial"/);
  expect(await run({ timeoutMs: -1 })).toMatch(/"timeoutMs".*or more.*-1/);
  expect(await run({ prompt: " " })).toContain("prompt is empty");
  expect(await mcp.fails("agents_wait", { sessionIds: "s-1" })).toMatch(/sessionId "s-1".*agents status/);
  expect(await mcp.fails("agents_wait", { sessionIds: [] })).toContain("at least one");
  const { sessionId } = await mcp.call("agents_run", { agent: "sh", prompt: "pwd", cwd: "sub" });
  expect(agents.result(sessionId).text).toBe(join(agents.project, "sub"));
});

test("a read-only run is offered none of them", async () => {
  const agents = bridge();
  const { sessionId } = agents.finish("echo", "x", "--permission", "read-only");
  await using mcp = await serve(agents, { AGENT_BUS_RUN: sessionId });
  expect((await mcp.client.listTools()).tools).toEqual([]);
});
