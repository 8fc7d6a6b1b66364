import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import * as library from "../../src/index.ts";
import { newBus, run, until } from "../support/bus.ts";
import { DIAMOND, finish, planFile, statuses } from "./support.ts";

test("a plan is done in the order of its dependencies, and each task gets the results of those before it", () => {
  const { lead, ann } = newBus("lead", "ann");
  expect(lead("task", "import", planFile(DIAMOND)).tasks).toHaveLength(4);
  expect(statuses(lead)).toEqual({ ship: "waiting", api: "waiting", schema: "ready", web: "waiting" });
  expect(ann.fails("task", "take", "api")).toMatchObject({
    code: "task_waiting",
    message: expect.stringContaining("waits for schema"),
  });
  expect(ann("task", "take").task).toMatchObject({
    id: "schema",
    body: "Keep it small.",
    after: [],
    for: null,
    status: "taken",
    owner: "ann",
    attempts: 1,
    result: null,
    inputs: [],
  });
  expect(ann("task", "take")).toEqual({ task: null });
  expect(ann("task", "done", "schema", "-m", "Two tables")).toMatchObject({ status: "done", result: "Two tables" });
  expect(statuses(lead, "--ready")).toEqual({ api: "ready", web: "ready" });
  finish(ann, "web", "x".repeat(5_000));
  finish(ann, "api");
  expect(ann("task", "take").task.inputs).toEqual([
    { id: "api", title: "Write the API", result: "api is in" },
    { id: "web", title: "Write the page", result: "x".repeat(5_000) },
  ]);
  expect(Object.keys(statuses(lead))).toEqual(["ship"]);
  expect(Object.keys(statuses(lead, "--all"))).toHaveLength(4);
  expect(lead("task", "show", "SCHEMA").history.map(({ event, by }) => `${event} ${by}`)).toEqual([
    "added lead",
    "taken ann",
    "done ann",
  ]);
});

test("an imported plan leads on to work", () => {
  const { lead } = newBus("lead");
  expect(lead.run("task", "import", planFile(DIAMOND)).stdout).toContain(
    "To have agents do them: agent-bus work --agent AGENT --check COMMAND\n",
  );
});

test("ls draws each task under one that it comes after, and says what it waits for", () => {
  const { lead } = newBus("lead");
  lead("task", "import", planFile(DIAMOND));
  lead("task", "add", "Two\nlines \u001b[31m");
  expect(lead.run("task", "ls").stdout.split("\n")).toEqual([
    "schema    ready    Design the schema",
    "├ api     waiting  Write the API        waits for schema",
    "└ web     waiting  Write the page       waits for schema",
    "  └ ship  waiting  Ship it              waits for api, web",
    "t1        ready    Two\\nlines \\x1b[31m",
    "To take one: agent-bus task take",
    "",
  ]);
});

test("a person needs no name, and a body is given by position or by flag", () => {
  const { top } = newBus();
  expect(top("task", "add", "One", "Its body")).toMatchObject({ id: "t1", body: "Its body", author: "user" });
  expect(top("task", "add", "Two", "-b", "Flag", "--after", "t1")).toMatchObject({
    id: "t2",
    body: "Flag",
    kind: "person",
  });
  expect(top.fails("task", "add", "Three", "one", "-b", "other").code).toBe("usage");
});

test("of any number of simultaneous takers, one wins", async () => {
  const names = Array.from({ length: 8 }, (_, index) => `w${index}`);
  const bus = newBus(...names);
  bus.w0("task", "add", "Only one");
  const results = await Promise.all(names.map((name) => bus[name].start("task", "take", "--json").done));
  expect(results.map(({ status }) => status)).toEqual(names.map(() => 0));
  expect(results.filter(({ json }) => json.task)).toHaveLength(1);
});

test("a script that runs out of time loses its task, cannot finish it, and leaves its notes to the next", async () => {
  const { ann, bob } = newBus("ann", "bob");
  ann("task", "add", "Slow");
  expect(Date.parse(ann("task", "take").task.expires_at) - Date.now()).toBeGreaterThan(3_500_000);
  expect(bob.fails("task", "take", "t1").code).toBe("task_taken");
  expect(bob.fails("task", "done", "t1").code).toBe("not_owner");
  ann("task", "note", "t1", "-m", "Half is done");
  ann("state", "--now", "On the second half");
  expect(ann("task", "take", "t1", "--ttl", "1ms").task.attempts).toBe(1);
  await until(() => statuses(bob).t1 === "ready");
  expect(ann.fails("task", "done", "t1").message).toContain("you have lost it");
  expect(bob("task", "take").task).toMatchObject({ attempts: 2, notes: ["Half is done", "On the second half"] });
  for (const verb of ["done", "fail", "note"]) expect(ann.fails("task", verb, "t1", "-m", "x").code).toBe("not_owner");
  bob("task", "done", "t1");
  expect(bob.fails("task", "done", "t1").code).toBe("task_ended");
});

test("take --wait ends as soon as a task is ready, and with 124 when none is", async () => {
  const { ann, bob } = newBus("ann", "bob");
  expect(bob.run("task", "take", "--wait", "50ms", "--json")).toMatchObject({ status: 124, stdout: '{"task":null}\n' });
  ann("task", "import", planFile(DIAMOND));
  const waiting = bob.start("task", "take", "web", "--wait", "60s", "--json");
  finish(ann, "schema");
  expect((await waiting.done).json.task).toMatchObject({ id: "web", owner: "bob" });
});

test("a failed task holds back those after it until it is reopened", () => {
  const { ann } = newBus("ann");
  ann("task", "import", planFile(DIAMOND));
  ann("task", "take");
  expect(ann("task", "fail", "schema", "-m", "No spec")).toMatchObject({ status: "failed", result: "No spec" });
  expect(ann("task", "take").task).toBeNull();
  expect(ann.run("task", "ls").stdout).toContain("waits for schema (failed)");
  expect(ann.fails("task", "add", "Again", "--id", "schema").code).toBe("duplicate_task");
  expect(ann("task", "reopen", "schema", "-m", "See docs/")).toMatchObject({
    status: "ready",
    owner: null,
    attempts: 0,
  });
  expect(ann("task", "take").task).toMatchObject({ id: "schema", result: null, notes: ["No spec", "See docs/"] });
});

test("cancelling takes those after it along, unless --only, and an owner cannot finish what was cancelled", () => {
  const { ann, bob } = newBus("ann", "bob");
  ann("task", "import", planFile(DIAMOND));
  bob("task", "take");
  expect(ann("task", "cancel", "schema", "--only")).toMatchObject({ status: "cancelled", also_cancelled: [] });
  expect(bob.fails("task", "done", "schema").code).toBe("task_ended");
  expect(statuses(ann)).toEqual({ ship: "waiting", api: "ready", web: "ready" });
  expect(ann("task", "cancel", "api").also_cancelled).toEqual(["ship"]);
  expect(statuses(ann)).toEqual({ web: "ready" });
  expect(ann.fails("task", "reopen", "ship").message).toContain("task reopen api");
  expect(ann.fails("task", "add", "Late", "--after", "api").code).toBe("task_ended");
  ann("task", "reopen", "api");
  expect(ann("task", "reopen", "ship").waits_for).toEqual(["api", "web"]);
});

test("ended tasks move aside, and a task keeps its own predecessor when that one's id is used again", () => {
  const { root, ann, path } = newBus("ann");
  const crowd = (name) =>
    library.importTasks(
      root,
      "ann",
      Array.from({ length: 60 }, (_, index) => ({ id: `${name}${index}`, title: "x" })),
    );
  ann("task", "add", "The first", "--id", "a");
  ann("task", "add", "Follower", "--id", "b", "--after", "a");
  finish(ann, "a", "first result");
  crowd("x");
  expect(readdirSync(path("tasks", "ended"))).toEqual(["a.json"]);
  ann("task", "add", "The second", "--id", "A");
  expect(statuses(ann).b).toBe("ready");
  finish(ann, "a", "second result");
  crowd("y");
  expect(ann("task", "take", "b").task.inputs).toEqual([{ id: "a", title: "The first", result: "first result" }]);
  expect(ann("task", "show", "a").result).toBe("second result");
  expect(ann("task", "ls", "--all").tasks).toHaveLength(123);
  expect(ann("task", "reopen", "a")).toMatchObject({ title: "The second", status: "ready" });
  expect(readdirSync(path("tasks")).filter((name) => name.startsWith("base-"))).toHaveLength(1);
});

test.each([
  [
    "task_cycle",
    /a after c after b after a/,
    [
      { id: "a", after: ["c"] },
      { id: "b", after: ["a"] },
      { id: "c", after: "b" },
    ],
  ],
  ["task_cycle", /a after a/, [{ id: "a", after: ["A"] }]],
  ["unknown_task", /"b" comes after "parsr".*Did you mean "parser"/, [{ id: "parser" }, { id: "b", after: ["parsr"] }]],
  ["unknown_task", /"t1"/, [{}, { after: ["t1"] }]],
  ["duplicate_task", /"A"/, [{ id: "a" }, { id: "A" }]],
  ["duplicate_task", /"old"/, [{ id: "a" }, { id: "old" }]],
  ["unknown_participant", /"anne"/, [{}, { for: "anne" }]],
  ["invalid_name", /"..\/x"/, [{ id: "../x" }]],
  ["invalid_input", /Entry 2.*"afer".*"after"/, [{ id: "a" }, { afer: ["a"] }]],
  ["invalid_input", /Entry 1.*"title"/, [{ title: " " }]],
  ["invalid_input", /Entry 1.*"after"/, [{ after: [{ id: "old" }] }]],
  ["too_large", /1,000/, [{ title: "x".repeat(1_001) }]],
  ["too_large", /limit is 100/, [{ after: Array.from({ length: 101 }, (_, index) => `t${index}`) }]],
  ["too_large", /10001 open tasks/, Array.from({ length: 10_000 }, () => ({}))],
])("a plan is refused by name and adds nothing: %s %p", (code, message, plan) => {
  const { ann } = newBus("ann");
  ann("task", "add", "Old", "--id", "old");
  const error = ann.fails("task", "import", planFile(plan.map((entry) => ({ title: "Do it", ...entry }))));
  expect(error.code).toBe(code);
  expect(error.message).toMatch(message);
  expect(statuses(ann, "--all")).toEqual({ old: "ready" });
});

test("a plan as people save it means the same as a clean one", () => {
  const text =
    '// The plan\r\n[\r\n {"ID": 1, "Title": "Één", "for": ""},\r\n\r\n {"id": 2, "title": "Two", "after": 1, "body": null},\r\n]\r\n';
  for (const content of [
    `\ufeff${text}`,
    Buffer.from(`\ufeff${text}`, "utf16le"),
    `{"tasks": ${text}}`,
    `\`\`\`json\n${text}\`\`\`\n`,
  ]) {
    const { tasks } = newBus("ann").ann("task", "import", planFile(content));
    expect(tasks).toMatchObject([
      { id: "1", title: "Één", for: null },
      { id: "2", after: ["1"], body: "" },
    ]);
  }
  const { ann } = newBus("ann");
  expect(ann.fails("task", "import", planFile('[\n{"title": "a"}\n{"title": "b"}]')).message).toMatch(
    /not JSON.*\(3:1\)/,
  );
  expect(run(ann.cwd, ["task", "import", "-", "--json"], { input: '[{"title":"a"}]' }).json.tasks).toHaveLength(1);
});

test("a chain as long as the limit is added, drawn and cancelled", () => {
  const { ann } = newBus("ann");
  const chain = Array.from({ length: 10_000 }, (_, n) => ({ id: `c${n}`, title: "x", after: n ? [`c${n - 1}`] : [] }));
  ann("task", "import", planFile(chain.reverse()));
  expect(ann.run("task", "ls").stdout.length).toBeLessThan(10_000 * 80);
  const cancelled = run(ann.cwd, ["task", "cancel", "c0", "--json"], { env: { AGENT_BUS_FSYNC: "0" } });
  expect(cancelled.json.also_cancelled).toHaveLength(9_999);
  expect(statuses(ann)).toEqual({});
});
