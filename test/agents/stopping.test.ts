import { expect, test } from "bun:test";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run, until } from "../support/bus.ts";
import { bridge, isAlive, pidIn, SH, script } from "./support.ts";

const newSession = process.platform === "linux" ? "setsid" : "";
/** Descendants that ignore SIGTERM, leave the process group, lose their parent, or drop their environment. */
const FAMILY = `
  trap '' TERM
  sh -c 'echo $$ > stubborn; exec sleep 600' &
  (${newSession} sh -c 'echo $$ > orphan; exec sleep 600' > /dev/null 2>&1 &)
  env -i ${newSession} /bin/sh -c 'echo $$ > bare; exec /bin/sleep 600' &
  echo $$ > agent
  wait`;
const membersOf = ({ project }) =>
  Promise.all(["stubborn", "orphan", "bare", "agent"].map((name) => pidIn(join(project, name))));

test("cancel leaves no descendant alive, and can be repeated", async () => {
  const agents = bridge();
  const { sessionId } = agents("run", "sh", FAMILY);
  const pids = await membersOf(agents);
  expect(pids.every(isAlive)).toBe(true);
  expect(agents("cancel", sessionId, "--reason", "wrong way")).toMatchObject({ cancelled: true, status: "cancelled" });
  expect(pids.filter(isAlive)).toEqual([]);
  expect(agents("cancel", sessionId)).toMatchObject({ cancelled: false, status: "cancelled" });
  expect(agents.result(sessionId).error).toContain("wrong way");
});

test("an agent that exits 0 on SIGTERM is still cancelled, after time to tidy", async () => {
  const agents = bridge({ graceMs: 30_000 });
  const { sessionId } = agents(
    "run",
    "sh",
    "trap 'sleep 0.2; echo tidied; exit 0' TERM; echo $$ > agent; sleep 600 & wait",
  );
  await pidIn(join(agents.project, "agent"));
  agents("cancel", sessionId);
  expect(agents.result(sessionId)).toMatchObject({ status: "cancelled", text: "tidied" });
});

test("cancel straight after run leaves nothing running", () => {
  const agents = bridge();
  for (let round = 0; round < 5; round++) {
    expect(agents("cancel", agents("run", "sh", "sleep 600").sessionId).status).toBe("cancelled");
  }
});

test.each(["--timeout", "--idle-timeout"])("%s stops every descendant", async (flag) => {
  const agents = bridge();
  const { sessionId } = agents("run", "sh", FAMILY, flag, "2s");
  const pids = await membersOf(agents);
  expect(agents.result(sessionId).status).toBe("timeout");
  expect(pids.filter(isAlive)).toEqual([]);
});

test("output keeps the idle watchdog away, and so does waiting on an ask", async () => {
  const asker = script("asker", '"$@" ask api -s question --peer web --wait 3s > /dev/null; echo waited');
  const agents = bridge({ descriptors: [SH, asker] });
  for (const args of [["init"], ["join", "api"], ["join", "web"]]) run(agents.project, args);
  const talking = agents("run", "sh", "for i in $(seq 30); do printf .; sleep 0.1; done", "--idle-timeout", "1500ms");
  const asking = agents("run", "asker", "go", "--idle-timeout", "1500ms");
  expect(agents.result(talking.sessionId).status).toBe("completed");
  expect(agents.result(asking.sessionId)).toMatchObject({ status: "completed", text: "waited" });
  expect(run(agents.project, ["pending", "--peer", "api", "--json"]).json.to_me).toHaveLength(1);
});

test("a run ends when its agent does, though a child still holds its output", async () => {
  const agents = bridge();
  expect(agents.finish("sh", "sleep 600 & echo $! > child; echo done")).toMatchObject({
    status: "completed",
    text: "done",
  });
  expect(isAlive(await pidIn(join(agents.project, "child")))).toBe(false);
});

test("a run survives the death of whoever started it", async () => {
  const agents = bridge();
  const starter = agents.start(
    "run",
    "sh",
    "echo $$ > agent; until [ -e go ]; do sleep 0.05; done; echo alive",
    "--wait",
    "60s",
  );
  await pidIn(join(agents.project, "agent"));
  starter.kill("SIGKILL");
  await starter.done;
  writeFileSync(join(agents.project, "go"), "");
  expect(agents.result(agents("status").sessions[0].sessionId)).toMatchObject({ status: "completed", text: "alive" });
});

test("when a supervisor dies its agent is stopped with nobody looking, and its slot is free", async () => {
  const agents = bridge({ maxConcurrent: 1 });
  const { sessionId } = agents("run", "sh", FAMILY);
  const pids = await membersOf(agents);
  process.kill(agents.supervisorOf(sessionId), "SIGKILL");
  await until(() => !pids.some(isAlive));
  expect(agents.result(sessionId)).toMatchObject({
    status: "failed",
    error: expect.stringContaining("supervisor died"),
  });
  expect(agents("send", sessionId, "echo again", "--wait", "60s").result.text).toBe("again");
});

test("a run started by a run outlives it, unless that one is cancelled", async () => {
  const starts = '"$@" agents run sh "echo \\$\\$ > $(cat); exec sleep 600"';
  const agents = bridge({ descriptors: [SH, script("leaves", starts), script("stays", `${starts}; sleep 600`)] });
  expect(agents.finish("leaves", "first").status).toBe("completed");
  const parent = agents("run", "stays", "second").sessionId;
  const pids = await Promise.all(["first", "second"].map((name) => pidIn(join(agents.project, name))));
  agents("cancel", parent);
  expect(pids.map(isAlive)).toEqual([true, false]);
  agents("cancel", agents("status").sessions[0].sessionId);
});

test("a run whose supervisor dies before it has obeyed a cancel is still cancelled, and by whom is kept", async () => {
  const agents = bridge();
  const { sessionId } = agents("run", "sh", "echo $$ > agent; exec sleep 600");
  await pidIn(join(agents.project, "agent"));
  const supervisor = agents.supervisorOf(sessionId);
  process.kill(supervisor, "SIGSTOP");
  const cancelling = agents.start("cancel", sessionId);
  await until(() => existsSync(join(agents.home, "runs", sessionId, "turn/cancel.json")));
  process.kill(supervisor, "SIGKILL");
  expect((await cancelling.done).json.status).toBe("cancelled");
  const { turns } = await Bun.file(join(agents.home, "runs", sessionId, "run.json")).json();
  expect(turns[0].ending.cancelledBy).toEqual({ isPerson: true });
});

test("a run's agent is stopped though another run's record cannot be read", async () => {
  const agents = bridge();
  const { sessionId } = agents("run", "sh", "echo $$ > agent; exec sleep 60");
  const pid = await pidIn(join(agents.project, "agent"));
  mkdirSync(join(agents.home, "runs/run-00000000"));
  for (const file of ["run-00000000/run.json", "active/run-00000000"])
    writeFileSync(join(agents.home, "runs", file), '{"v":2}');
  const { status } = agents("cancel", sessionId);
  expect({ status, isAlive: isAlive(pid) }).toEqual({ status: "cancelled", isAlive: false });
});
