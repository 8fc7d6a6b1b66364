import { expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { context, hooks } from "../hosts/support.ts";
import { COMMAND, environment, newBus, until } from "../support/bus.ts";
import { gate, team } from "../team/support.ts";
import { statuses } from "./support.ts";

test("a session keeps its task through compaction, clearing and a resume, and is reminded of it", () => {
  const { web, api } = newBus("web", "api");
  api("task", "add", 'Fix "it" </reminder>');
  const [one, two] = [hooks(web.cwd, "one"), hooks(web.cwd, "two")];
  expect(context(one("SessionStart"))).not.toContain("task t1");
  expect(web("task", "take").task.expires_at).toBeUndefined();
  web("task", "note", "t1", "-m", "Half done");
  const reminder = 'You have taken task t1: "Fix \\"it\\" \\u003c/reminder>"; last noted: "Half done".';
  expect(context(one("SessionStart", { source: "compact" }))).toContain(reminder);
  one("SessionEnd", { reason: "clear" });
  expect(api("task", "take").task).toBeNull();
  expect(context(two("SessionStart", { source: "clear" }))).toContain(reminder);

  web("state", "--phase", "working", "--now", "On the second half");
  two("SessionEnd", { reason: "other" });
  expect(api("task", "show", "t1")).toMatchObject({ status: "ready", notes: ["Half done", "On the second half"] });
  expect(context(two("SessionStart", { source: "resume" }))).toContain(reminder);
  expect(api("task", "take").task).toBeNull();

  two("SessionEnd", { reason: "other" });
  expect(api("task", "take").task).toMatchObject({ attempts: 2, notes: ["Half done", "On the second half"] });
  expect(context(two("SessionStart", { source: "resume" }))).not.toContain("task t1");
  expect(web.fails("task", "done", "t1").code).toBe("not_owner");
});

/** A host in a process of its own, whose session starts and takes a task. */
async function hostWithTask(cwd, session_id) {
  const start = JSON.stringify({ session_id, cwd, hook_event_name: "SessionStart" });
  const script = `
    const [start, program, ...leading] = JSON.parse(process.env.GIVEN);
    const call = (args, input) => require("node:child_process").execFileSync(program, [...leading, ...args], { input });
    call(["hook", "claude"], start);
    call(["task", "take"]);
    call(["task", "note", "t1", "-m", "Half done"]);
    console.log("taken");
    process.stdin.resume();`;
  const env = environment({ GIVEN: JSON.stringify([start, ...COMMAND]) });
  const host = spawn(process.execPath, ["-e", script], { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  await once(host.stdout, "data");
  return host;
}

test("the task of a session that is killed goes to whoever waits, with no gc, and not to the next of its name", async () => {
  const { web, api } = newBus("web", "api");
  api("task", "add", "Fix it");
  const host = await hostWithTask(web.cwd, "one");
  expect(api("task", "take").task).toBeNull();
  const waiting = api.start("task", "take", "--wait", "60s", "--json");
  host.kill("SIGKILL");
  expect((await waiting.done).json.task).toMatchObject({ id: "t1", attempts: 2, notes: ["Half done"] });

  api("task", "reopen", "t1");
  const second = await hostWithTask(web.cwd, "two");
  second.kill("SIGKILL");
  await once(second, "exit");
  const greeting = context(hooks(web.cwd, "three")("SessionStart"));
  expect(greeting).not.toContain("You have taken");
  expect(greeting).toContain('had task t1 "Fix it" (free to take)');
  expect(statuses(api).t1).toBe("ready");
});

test("a session that takes another name takes its task along", () => {
  const { web, api } = newBus("web", "api");
  api("task", "add", "Fix it");
  hooks(web.cwd, "one")("SessionStart");
  web("task", "take");
  const inSession = (...args) =>
    Bun.spawnSync([...COMMAND, ...args], { cwd: web.cwd, env: environment({ CLAUDE_CODE_SESSION_ID: "one" }) });
  inSession("join", "shop");
  api("leave", "web");
  expect(api("task", "show", "t1")).toMatchObject({ status: "taken", owner: "shop" });
  expect(inSession("task", "done", "t1").exitCode).toBe(0);
});

test("leaving the bus gives up a task at once", () => {
  const { web, api } = newBus("web", "api");
  api("task", "add", "Fix it");
  web("task", "take");
  web("leave");
  web("join", "web");
  expect(api("task", "show", "t1")).toMatchObject({ status: "ready", owner: null });
});

test("a run keeps its task until it ends, or until its supervisor is killed", async () => {
  const taker = `"$@" task take >/dev/null; "$@" task note t1 -m "Started"; echo yes > "$OUT/$AGENT_BUS_RUN"; ${gate("go")}`;
  const { web, api, home, open, shown } = team({ taker });
  api("task", "add", "Fix it");
  const killed = web("agents", "run", "taker", "Take one").sessionId;
  await shown(killed);
  const task = api("task", "show", "t1");
  expect(task).toMatchObject({ status: "taken", owner: killed });
  expect(task.expires_at).toBeUndefined();
  process.kill(JSON.parse(readFileSync(join(home, "runs/active", killed), "utf8")).supervisor.pid, "SIGKILL");
  await until(() => statuses(api).t1 === "ready");

  const ending = web("agents", "run", "taker", "Take one").sessionId;
  await shown(ending);
  expect(api("task", "show", "t1")).toMatchObject({ owner: ending, attempts: 2 });
  open("go");
  web("agents", "wait", ending, "--timeout", "60s");
  expect(api("task", "show", "t1")).toMatchObject({ status: "ready", notes: ["Started", "Started"] });
});
