import { expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { RELEASED } from "../../scripts/released.ts";
import { IS_SIMULATED, newBus, run, scratch, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";
import { gate, team } from "./support.ts";

const hookIn =
  ({ api, env }) =>
  (hook_event_name) => {
    const input = JSON.stringify({ session_id: "one", hook_event_name });
    const { stdout } = run(api.cwd, ["hook", "claude"], { env, input });
    return stdout ? JSON.parse(stdout) : undefined;
  };

test("stop cancels this bus's runs and no others, and no turn starts until resume", async () => {
  const { top, env, prompts, open } = team({ slow: gate("go") });
  const other = (...args) => run(newBus().root, ["--json", ...args], { env }).json;
  const ended = top("agents", "run", "sh", "true", "--wait", "60s").sessionId;
  const [ours, theirs] = [top, other].map((bus) => bus("agents", "run", "slow", "x").sessionId);
  await until(() => prompts().length === 2);
  expect(top("stop")).toMatchObject({ paused: true, cancelled: [ours], old_servers: [] });
  expect(top("agents", "status", theirs).sessions[0].status).toBe("running");
  expect(top.raw("agents", "run", "slow", "x").error.code).toBe("paused");
  expect(top.raw("agents", "send", ended, "true").error.code).toBe("paused");
  expect(top("agents", "status").sessions).toHaveLength(3);
  expect(top("stop")).toMatchObject({ paused: true, cancelled: [] });
  expect(top("resume")).toEqual({ paused: false, cancelled: [] });
  open("go");
  expect(top("agents", "send", ended, "true", "--wait", "60s").status).toBe("completed");
});

test("mail is kept during a pause, and wakes its recipient on resume", async () => {
  const { top, web, path, prompts } = team({ bot: "echo up" });
  web("wake", "api", "--agent", "bot");
  top("stop");
  const { id, delivery } = web("ask", "api", "-s", "Up?");
  expect(delivery).toContain("paused");
  web("list");
  expect([prompts(), existsSync(path("participants/api/waker"))]).toEqual([[], false]);
  top("resume");
  await until(() => prompts().length === 1);
  expect(web("wait", id).answer.body).toBe("up");
});

// It runs the doorbell's code in this process, which is Linux's.
test.if(!IS_SIMULATED)("a pause continues no session's turn, and holds its ring back until resume", async () => {
  const made = team();
  const { top, web, env } = made;
  const hook = hookIn(made);
  hook("SessionStart");
  top("stop");
  expect(web("send", "api", "-s", "Hello").delivery).toContain("paused");
  expect(hook("Stop")).toBeUndefined();
  const { awaitRing } = await import("../../src/sessions/doorbell/await-ring.ts");
  const { openBus } = await import("../../src/config/which-bus.ts");
  const { readSeat } = await import("../../src/sessions/seats/seats.ts");
  const before = process.env.AGENT_BUS_HOME;
  process.env.AGENT_BUS_HOME = env.AGENT_BUS_HOME;
  try {
    const bus = openBus(made.root);
    let looks = 0;
    const ringing = awaitRing(bus, readSeat(bus, "api"), { mayRing: () => ++looks > 0 });
    expect(await Promise.race([ringing, until(() => looks > 3)])).toBe(true);
    top("resume");
    expect(await ringing).toContain("New mail for api");
  } finally {
    process.env.AGENT_BUS_HOME = before;
  }
});

test("a lead whose run the person cancelled is told so, and is not woken for it", async () => {
  const { top, web, prompts, asleep } = team({ slow: gate("never"), lead: "echo NO_REPLY" });
  top("wake", "web", "--agent", "lead");
  for (const cancel of [(id) => top("agents", "cancel", id), () => top("stop") && top("resume")]) {
    cancel(web("agents", "run", "slow", "x").sessionId);
    await asleep("web");
    const [report] = web("recv").messages;
    expect(report.meta).toMatchObject({ status: "cancelled", cancelled_by: "user" });
    expect(report.body).toContain("The person cancelled");
  }
  expect(prompts().filter((prompt) => prompt.startsWith("You are web"))).toEqual([]);
});

test("neither a session nor a run may resume", () => {
  const { top, root, env } = team();
  top("stop");
  expect(top.with({ CLAUDE_CODE_SESSION_ID: "one" }).raw("resume").error.code).toBe("not_allowed");
  const script = `unset AGENT_BUS_RUN; "$@" resume --root '${root}'`;
  const { json } = run(scratch(), ["--json", "agents", "run", "sh", script, "--wait", "60s"], { env });
  expect(json.result.error).toContain("may not end a pause");
  expect(top.raw("agents", "run", "sh", "true").error.code).toBe("paused");
});

test("stop --all works from anywhere and covers runs with no bus, and one bus can be resumed alone", async () => {
  const { top, web, env, prompts } = team({ slow: gate("never"), bot: "echo up" });
  const nowhere = (...args) => run(scratch(), ["--json", ...args], { env });
  web("join", "web");
  web("wake", "api", "--agent", "bot");
  const ids = [top("agents", "run", "slow", "x").sessionId, nowhere("agents", "run", "slow", "x").json.sessionId];
  expect(nowhere("stop", "--all").json.cancelled.sort()).toEqual(ids.sort());
  top("resume");
  expect(top("agents", "run", "sh", "true", "--wait", "60s").status).toBe("completed");
  expect(nowhere("agents", "run", "sh", "true").error.code).toBe("paused");
  top("stop");
  web("send", "api", "-s", "later");
  nowhere("resume", "--all");
  await until(() => prompts().some((prompt) => prompt.includes("later")));
});

test("stop works with a config that cannot be read, and says what it could not check", async () => {
  const { top, config } = team({ slow: gate("never") });
  const { sessionId } = top("agents", "run", "slow", "x");
  writeFileSync(config, "{ broken");
  const { json, status } = top.raw("stop");
  expect([status, json.paused, json.cancelled]).toEqual([1, true, [sessionId]]);
  expect(json.problems[0]).toContain("not valid JSON");
});

test.if(!!RELEASED)("stop names a live server of the last release, and none of this one", async () => {
  const { top, web, api, env } = team();
  await using current = await connect(web.cwd, [], { env });
  await using old = await connect(api.cwd, [], { env, command: [RELEASED] });
  await Promise.all([current.call("pending"), old.call("pending")]);
  expect(top("stop").old_servers).toMatchObject([{ name: "api" }]);
  expect(top.text("stop")).toContain("will not obey");
});

test("nothing on the bus starts a session's count of turns again", () => {
  const made = team();
  const { web, path } = made;
  const hook = hookIn(made);
  hook("SessionStart");
  const seat = path("participants/api/seat.json");
  const continues = (_, index) => {
    web("send", "api", "-s", "Again");
    const stored = JSON.parse(readFileSync(seat, "utf8"));
    writeFileSync(seat, JSON.stringify({ ...stored, id: `seat${index}`, wakes: 0, woke_at: 0 }));
    return hook("Stop") !== undefined;
  };
  expect(Array.from({ length: 26 }, continues).lastIndexOf(true)).toBe(24);
  // Nor does a new name, under a seat that looks new.
  run(made.api.cwd, ["join", "api2"], { env: { ...made.env, CLAUDE_CODE_SESSION_ID: "one" } });
  const moved = path("participants/api2/seat.json");
  writeFileSync(moved, JSON.stringify({ ...JSON.parse(readFileSync(moved, "utf8")), id: "new", wakes: 0 }));
  web("send", "api2", "-s", "Again");
  expect(hook("Stop")).toBeUndefined();
  // A message can claim the person as its sender, as this one now does.
  made.top("send", "web", "-s", "hi", "--peer", "user");
  const file = path("participants/api2/inbox", `${web("send", "api2", "-s", "Go on").id}.json`);
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), from: "user" }));
  expect(hook("Stop")).toBeUndefined();
  made.top("send", "api2", "-s", "Really", "--peer", "user");
  expect(hook("Stop").reason).toContain("Really");
});
