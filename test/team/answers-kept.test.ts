// An answer that reached nobody is the run's only copy, so gc keeps it until someone has read it.
import { expect, test } from "bun:test";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isAlive } from "../agents/support.ts";
import { until } from "../support/bus.ts";
import { gate, team } from "./support.ts";

const BOT = { bot: `echo $PPID > "$OUT/supervisor"; ${gate("go")}; echo the answer` };
const latest = ({ top }) => top("agents", "status").sessions[0];
const gc = ({ top }) => top("gc", "--all", "--older-than", "0s");

async function finishAfter(t, trouble) {
  const supervisor = Number(await t.shown("supervisor"));
  trouble();
  t.open("go");
  await until(() => !isAlive(supervisor));
}

function expectKeptUntilRead(t) {
  const { sessionId } = latest(t);
  // That shows only the start of a long answer.
  t.top("agents", "status", sessionId);
  expect(gc(t).kept).toEqual([{ what: sessionId, why: expect.stringContaining("nobody has read its answer") }]);
  expect(t.top("agents", "wait", sessionId).sessions[0].result.text).toContain("the answer");
  expect(gc(t).removed.runs).toBe(1);
}

test("a run whose report arrived is removed", async () => {
  const t = team(BOT);
  t.web("agents", "run", "bot", "job");
  await finishAfter(t, () => {});
  expect(gc(t).removed.runs).toBe(1);
  expect(t.web("recv").messages[0].body).toBe("the answer");
});

test("a run whose parent has left keeps its answer", async () => {
  const t = team(BOT);
  t.web("agents", "run", "bot", "job");
  await finishAfter(t, () => t.web("leave"));
  expectKeptUntilRead(t);
});

test("a run whose bus was away as it ended keeps its answer", async () => {
  const t = team(BOT);
  t.web("agents", "run", "bot", "job");
  await finishAfter(t, () => renameSync(t.root, `${t.root}-moved`));
  renameSync(`${t.root}-moved`, t.root);
  expectKeptUntilRead(t);
});

test("a run whose report holds only the start of its answer keeps the rest", async () => {
  const t = team({ bot: `${BOT.bot}; head -c 1100000 /dev/zero | tr '\\0' x` });
  t.web("agents", "run", "bot", "job");
  await finishAfter(t, () => {});
  expectKeptUntilRead(t);
});

test("a wake whose reply arrived is removed", async () => {
  const t = team(BOT);
  t.top("wake", "api", "--agent", "bot");
  t.web("send", "api", "-s", "job");
  await finishAfter(t, () => {});
  await t.asleep("api");
  expect(gc(t).removed.runs).toBe(1);
});

test("a wake whose sender has left keeps its answer", async () => {
  const t = team(BOT);
  t.top("wake", "api", "--agent", "bot");
  t.web("send", "api", "-s", "job");
  await finishAfter(t, () => t.web("leave"));
  await t.asleep("api");
  expectKeptUntilRead(t);
});

test("a wake whose mail was deleted keeps its answer, and the log says where it is", async () => {
  const t = team(BOT);
  t.top("wake", "api", "--agent", "bot");
  const { id } = t.web("ask", "api", "-s", "job");
  await finishAfter(t, () => rmSync(t.path("participants/api/inbox", `${id}.json`)));
  await t.asleep("api");
  expect(t.top("doctor", "--log").failures[0].message).toContain(`agents wait ${latest(t).sessionId}`);
  expectKeptUntilRead(t);
});

test("a run whose store is deleted still leaves the bus, frees its holds and tells its parent", async () => {
  const t = team(BOT);
  const { sessionId } = t.web("agents", "run", "bot", "job");
  t.top("hold", "file.txt", "--peer", sessionId);
  await finishAfter(t, () => renameSync(join(t.home, "runs"), join(t.home, "trash")));
  const [report, ...others] = t.web("recv").messages;
  expect([report.meta.status, others]).toEqual(["failed", []]);
  expect(report.body).toContain("was deleted while it ran");
  expect(t.top("holds").holds).toEqual([]);
  expect(t.top("list").participants.map(({ name }) => name)).not.toContain(sessionId);
});
