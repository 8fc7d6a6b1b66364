import { expect, test } from "bun:test";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { openDisk } from "../../src/disk/disk.ts";
import { tryLock, unlock } from "../../src/disk/lock.ts";
import { Owner } from "../../src/disk/owner.ts";
import { causeIn, resetTimeIn } from "../../src/runs/failure.ts";
import { COMMAND, run, until } from "../support/bus.ts";
import { bridge, ECHO, isAlive, pidIn, SH, standIn } from "./support.ts";

const play = (...steps) => JSON.stringify(steps);
const fakes = (more = {}) => bridge({ descriptors: ["claude", "codex", "acp"].map((each) => standIn(each)), ...more });
const STAY = { sleep: 600_000 };
const stored = ({ home }) => readdirSync(join(home, "runs")).filter((name) => name.startsWith("run-"));

test("a failed run has a cause, and a usage limit the time at which it ends", () => {
  const agents = fakes();
  const failed = (result) => ({ type: "result", is_error: true, result });
  const resetsAt = Math.floor(Date.now() / 1000) + 3_600;
  const limit = { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt } };
  expect(agents.finish("fake-claude", play(limit, failed("No more today")))).toMatchObject({
    cause: "usage_limit",
    resetsAt: new Date(resetsAt * 1000).toISOString(),
  });
  expect(agents.finish("fake-claude", play(failed("Prompt is too long"))).cause).toBe("too_long");
  expect(agents.finish("fake-acp", play({ error: { code: -32000, message: "No" } })).cause).toBe("login");
  expect(agents.finish("fake-codex", play({ exit: 3 })).cause).toBe("crash");
  expect(bridge().finish("sh", "kill -9 $$").cause).toBe("killed");
  expect(agents.finish("fake-acp", play({ result: { stopReason: "refusal" } })).cause).toBe("other");
});

test("a cause and a reset time are read from a CLI's own words", () => {
  const now = new Date(2027, 0, 4, 16, 0);
  const times = {
    "You've hit your usage limit. Try again at 3:42 PM.": new Date(2027, 0, 5, 15, 42),
    "You've hit your usage limit. Try again at Jan 9th, 2027 12:05 AM.": new Date(2027, 0, 9, 0, 5),
    "You've hit your weekly limit · resets Jan 7, 5pm": new Date(2027, 0, 7, 17),
    "Usage limit: try again in 2 days 3 hours 5 minutes.": new Date(2027, 0, 6, 19, 5),
    "Your quota will reset after 1h2m3s. Check your API key.": new Date(2027, 0, 4, 17, 2, 3),
    [`Usage limit reached|${now.getTime() / 1000 + 60}`]: new Date(2027, 0, 4, 16, 1),
    "last status: 429 Too Many Requests": undefined,
  };
  for (const [said, time] of Object.entries(times)) {
    expect([said, causeIn(said), resetTimeIn(said, now)]).toEqual([said, "usage_limit", time?.toISOString()]);
  }
  expect(causeIn("Disk quota exceeded")).toBeUndefined();
});

test("a CLI that stays after its result is stopped, and the result stands", () => {
  const agents = fakes();
  const said = { type: "item.completed", item: { id: "i", type: "agent_message", text: "42" } };
  const chunk = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "42" } };
  const ids = [
    agents("run", "fake-claude", play({ type: "result", result: "42" }, STAY)),
    agents("run", "fake-codex", play(said, { type: "turn.completed" }, STAY), "--idle-timeout", "4s"),
    agents("run", "fake-acp", play(chunk, { result: { stopReason: "end_turn" } }, STAY)),
  ].map(({ sessionId }) => sessionId);
  for (const id of ids) expect(agents.result(id)).toMatchObject({ status: "completed", text: "42" });
});

test("a CLI whose subagent works on after its first result is waited for", () => {
  const task = (subtype) => ({ type: "system", subtype, task_id: "a", task_type: "local_agent" });
  const result = (result) => ({ type: "result", result });
  const steps = [task("task_started"), result("early"), { sleep: 6_000 }, task("task_notification"), result("late")];
  expect(fakes().finish("fake-claude", play(...steps)).text).toBe("late");
});

test("a killed supervisor loses neither a result nor the half line before one", async () => {
  const agents = bridge({ descriptors: [SH, standIn("claude")] });
  const cases = [
    ["sh", "printf 'one\\ntwo'; sleep 600", "answer-1.txt", { status: "failed", cause: "killed", text: "one\ntwo" }],
    [
      "fake-claude",
      play({ type: "result", result: "all of it" }, STAY),
      "",
      { status: "completed", text: "all of it" },
    ],
  ];
  for (const [agent, prompt, answer, expected] of cases) {
    const { sessionId } = agents("run", agent, prompt);
    const supervisor = agents.supervisorOf(sessionId);
    const sign = join(agents.home, "runs", sessionId, answer ? `output/${answer}` : "turn/ending.json");
    await until(() => statSync(sign, { throwIfNoEntry: false })?.size >= expected.text.length);
    process.kill(supervisor, "SIGKILL");
    expect(agents.result(sessionId)).toMatchObject(expected);
  }
  expect(await Bun.file(join(agents.home, "failures/newer.jsonl")).text()).toContain("supervisor died");
});

test("a script whose interpreter is missing is refused by name, and nothing is stored", () => {
  const agents = bridge();
  const executable = join(agents.home, "agent");
  agents.configure({ descriptors: [{ id: "mine", command: { executable } }] });
  for (const [first, said] of [
    ["#!/no/such/python\n", "/no/such/python"],
    ["#!/bin/sh\r\n", "line ends"],
  ]) {
    writeFileSync(executable, first, { mode: 0o755 });
    expect(agents.fails("run", "mine", "go").message).toContain(said);
  }
  expect(stored(agents)).toEqual([]);
  writeFileSync(executable, "#!/usr/bin/env no-such-python\n");
  expect(agents.finish("mine", "go")).toMatchObject({
    cause: "cannot_start",
    error: expect.stringContaining("no-such-python"),
  });
});

test("a follow-up in a folder that is gone says so, and leaves the last result", () => {
  const agents = bridge();
  const cwd = join(agents.project, "sub");
  mkdirSync(cwd);
  const { sessionId } = agents.finish("echo", "first", "--cwd", cwd);
  rmSync(cwd, { recursive: true });
  expect(agents.fails("send", sessionId, "more").message).toContain(`is gone: ${cwd}`);
  expect(agents.result(sessionId)).toMatchObject({ status: "completed", text: "first" });
});

test("a start that its bus refuses leaves no run, no slot and no agent", () => {
  const agents = bridge({ maxConcurrent: 1 });
  run(agents.project, ["init"], { env: agents.env });
  const blocker = join(agents.project, ".agent-bus/runs");
  rmSync(blocker, { recursive: true, force: true });
  writeFileSync(blocker, "");
  expect(agents.fails("run", "sh", "touch ran").message).toContain(blocker);
  expect(stored(agents)).toEqual([]);
  rmSync(blocker);
  expect(agents.finish("echo", "room").text).toBe("room");
  expect(existsSync(join(agents.project, "ran"))).toBe(false);
});

test("a run that waits for its busy bus keeps no other project's run from starting", async () => {
  const agents = bridge();
  const elsewhere = join(agents.dir, "elsewhere");
  mkdirSync(elsewhere);
  run(agents.project, ["init"], { env: agents.env });
  const work = '"$@" hold a.txt; echo $$ > agent; until [ -e go ]; do sleep 0.05; done';
  const { sessionId } = agents("run", "sh", work);
  const agent = await pidIn(join(agents.project, "agent"));
  const owner = new Owner(openDisk(join(agents.project, ".agent-bus"))).keepRenewing();
  const lock = join(agents.project, ".agent-bus/locks/holds");
  expect(tryLock(owner, lock)).toBe("taken");
  writeFileSync(join(agents.project, "go"), "");
  await until(() => !isAlive(agent) && existsSync(join(agents.home, "runs/locks", sessionId)));
  const other = run(elsewhere, ["agents", "run", "echo", "hi", "--wait", "60s", "--json"], { env: agents.env });
  expect([other.json.status, agents("status", sessionId).sessions[0].status]).toEqual(["completed", "running"]);
  unlock(owner, lock);
  owner.close();
  expect(agents.result(sessionId).status).toBe("completed");
});

test("short lines cost the store little more than their size, and none is lost", () => {
  const agents = bridge();
  const { sessionId, text } = agents.finish("sh", "yes | head -c 400000; yes | head -c 400000 >&2");
  expect(text).toBe("y\n".repeat(200_000).trimEnd());
  expect(statSync(join(agents.home, "runs", sessionId, "output/events.jsonl")).size).toBeLessThan(2_000_000);
});

test.skipIf(COMMAND.length > 1)("a process whose program was upgraded under it still starts runs", async () => {
  const agents = bridge({ descriptors: [ECHO] });
  const [old, current, link] = ["old", "current", "agent-bus"].map((name) => join(agents.dir, name));
  copyFileSync(COMMAND[0], old);
  symlinkSync(old, link);
  const env = { ...agents.env, PATH: `${agents.dir}:/usr/bin:/bin` };
  const server = Bun.spawn([link, "mcp"], { cwd: agents.project, env, stdin: "pipe" });
  const replies = server.stdout.pipeThrough(new TextDecoderStream()).getReader();
  const call = async (method, params) => {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
    return JSON.parse((await replies.read()).value).result;
  };
  const expectRun = async () => {
    const { content } = await call("tools/call", { name: "agents_run", arguments: { agent: "echo", prompt: "hi" } });
    expect(agents.result(JSON.parse(content[0].text).sessionId).text).toBe("hi");
  };
  await call("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "t", version: "1" },
  });
  rmSync(old);
  symlinkSync(COMMAND[0], old);
  await expectRun();
  for (const path of [old, link]) rmSync(path);
  symlinkSync(COMMAND[0], current);
  symlinkSync(current, link);
  await expectRun();
  server.kill();
});
