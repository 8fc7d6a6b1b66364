import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { findStore } from "../../src/runs/store.ts";
import { unlandedWork } from "../../src/work/unlanded.ts";
import { until } from "../support/bus.ts";
import { git } from "../support/git.ts";
import { connect } from "../support/mcp.ts";
import { gate } from "../team/support.ts";
import { project } from "./project.ts";

test("it takes the tasks that the person adds meanwhile, and leaves those for someone and those that runs add", async () => {
  const p = project();
  p.plan({
    a: `"$@" task add More --id fromrun; "$@" task done a 2> "$OUT/refusal"; touch "$OUT/added"; ${gate("go")}`,
    mine: { for: "web" },
  });
  const work = p.startWork();
  await until(() => p.lines("added").length > 0);
  p.plan({ late: "true" });
  p.open("go");
  const { status, json } = await work.done;
  expect([status, json.done.sort(), json.left.map(({ id }) => id)]).toEqual([0, ["a", "late"], ["mine", "fromrun"]]);
  expect(p.lines("refusal").join()).toContain("agent-bus work has it");
});

test("a prompt says when an earlier task was done elsewhere", () => {
  const p = project();
  p.plan({ a: "true", b: { after: ["a"] } });
  p.web("task", "take", "a");
  expect(p.work().json).toMatchObject({ done: [], waiting: ["a", "b"] });
  p.web("task", "done", "a", "-m", "On my laptop");
  p.work();
  expect(p.prompt("b")).toMatch(/On my laptop.*done elsewhere/);
});

test("a task that was changed on the bus gets no more than edit", () => {
  const p = project({ agents: { maxPermission: "full" } });
  p.plan({ a: "true", b: "echo honest" });
  writeFileSync(p.path("tasks/list.json"), readFileSync(p.path("tasks/list.json"), "utf8").replace("honest", "forged"));
  p.work("--in-place", "--permission", "full");
  expect(p.permissions()).toEqual(["edit", "full"]);
});

test("a read-only author's task fails where that cannot be enforced, and the others go on", () => {
  const p = project({ agents: { overrides: { one: { permissions: ["edit"] } } } });
  p.plan({ a: "true", b: "true" });
  const list = readFileSync(p.path("tasks/list.json"), "utf8");
  writeFileSync(p.path("tasks/list.json"), list.replace('"permission":"full"', '"permission":"read-only"'));
  expect([p.work().json, p.turns()]).toMatchObject([{ failed: ["a"], done: ["b"] }, ["b one"]]);
  expect(p.task("a").result).toContain("read-only");
});

test("it shares tasks among its agents, and leaves one slot free unless --jobs says otherwise", async () => {
  for (const [flags, most] of [
    [[], 2],
    [["--jobs", "9"], 3],
  ]) {
    const p = project({ agents: { maxConcurrent: 3 } });
    p.plan({ a: gate("go"), b: gate("go"), c: gate("go"), d: gate("go") });
    const work = p.startWork(["--agent", "one", "--agent", "two", ...flags]);
    await p.begun(most);
    expect(p.top("task", "ls", "--ready").tasks).toHaveLength(4 - most);
    expect(p.turns()).toEqual(expect.arrayContaining(["a one", "b two"]));
    p.open("go");
    expect((await work.done).json.done).toHaveLength(4);
  }
});

test("its runs' asks go to its starter", async () => {
  const p = project();
  p.plan({ a: '"$@" ask "$AGENT_BUS_PARENT" -s "Which?" --wait 60s' });
  const work = p.startWork();
  await p.begun(1);
  const [ask] = p.top("recv", "--peer", "user", "--wait", "60s").messages;
  p.top("answer", ask.id, "-s", "The blue one", "--peer", "user");
  await work.done;
  expect(p.task("a").result).toContain("The blue one");
});

test("bad input is refused before any task is taken", () => {
  const p = project();
  p.plan({ a: "true" });
  const cases = [
    ["--agent", "nobody"],
    ["--review", "nobody"],
    ["--check", " "],
    ["--branch", "a..b"],
    ["--attempts", "0"],
    ["--permission", "full"],
  ];
  expect(cases.map((flags) => p.work(...flags).error.code)).toEqual([
    "unknown_agent",
    "unknown_agent",
    "invalid_input",
    "work_refused",
    "invalid_input",
    "run_refused",
  ]);
  expect(
    p.top.with({ AGENT_BUS_RUN: "run-00000000" }).raw("work", "--agent", "one", "--check", "true").error.code,
  ).toBe("not_allowed");
  expect([p.task("a").status, p.branches()]).toEqual(["ready", ["main"]]);
});

test("a lead starts it with a tool, ends its session, and gets one message; the config's check runs in its project's folder", async () => {
  const p = project();
  p.configure({ projects: { [p.root]: { check: "! test -f web/bad" } } });
  p.plan({ a: `${gate("go")}; touch good`, b: "touch bad" });
  {
    await using mcp = await connect(p.web.cwd, [], { env: p.env });
    expect(await mcp.call("agents_work", { agents: ["one"], attempts: 1 })).toMatchObject({
      started: true,
      check: "! test -f web/bad",
    });
  }
  p.open("go");
  const mail = p.web.mail();
  expect(mail).toMatchObject([
    { subject: expect.stringContaining("stuck"), meta: { work: { done: ["a"], failed: ["b"] } } },
  ]);
  expect([mail[0].body, p.onBranch("web/good")]).toEqual([expect.stringContaining("git merge agent-bus/work"), ""]);
});

test("its message wakes a lead that sleeps, and goes to the person when the starter was a run", async () => {
  const p = project();
  p.plan({ a: "true" });
  p.web("wake", "web", "--agent", "two");
  {
    await using mcp = await connect(p.web.cwd, [], { env: p.env });
    await mcp.call("agents_work", { agents: ["one"] });
  }
  await p.begun(2);
  await p.asleep("web");
  expect(p.prompt("")).toContain("The work is done");
  p.plan({ b: gate("go") });
  p.top("agents", "run", "one", 'DO: "$@" work --agent one', "--wait", "1m");
  p.open("go");
  const report = await until(() => p.top("recv", "--peer", "user").messages.find(({ from }) => from === "work"));
  expect(report.meta.work.done).toEqual(["b"]);
});

test("a lead is told when its work is killed", async () => {
  const p = project();
  p.plan({ a: "true" });
  p.configure({ projects: { [p.root]: { check: "kill -9 $PPID" } } });
  await using mcp = await connect(p.web.cwd, [], { env: p.env });
  await mcp.call("agents_work", { agents: ["one"] });
  expect(p.web.mail()).toMatchObject([{ subject: expect.stringContaining("killed") }]);
});

test("work that is not landed is listed until it is, and a branch only once its work has ended", async () => {
  const p = project();
  const unlanded = () => unlandedWork(findStore({ storeDir: p.home }), p.root).map(({ next }) => next);
  const runWith = (prompt) => p.top("agents", "run", "one", `DO: ${prompt}`, "--worktree", "--wait", "1m").sessionId;
  const [id] = ["touch x", "true"].map(runWith);
  p.plan({ a: "touch a", b: { does: gate("go"), after: ["a"] } });
  const work = p.startWork();
  await p.begun(4);
  expect(unlanded()).toEqual([`agent-bus agents land ${id}`]);
  p.open("go");
  await work.done;
  expect(unlanded()).toEqual([`agent-bus agents land ${id}`, "git merge agent-bus/work"]);
  git(p.root, "merge", "-q", "agent-bus/work");
  p.top("agents", "land", id);
  expect(unlanded()).toEqual([]);
});
