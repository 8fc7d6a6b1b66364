import { afterAll, expect, test } from "bun:test";
import { bundleProduct } from "./support/bundle.ts";
import { DISTURBANCES, prepare, runTrials } from "./support/explore.ts";
import { checkTasksOf, TASK_SCENARIOS } from "./support/task-scenarios.ts";

const product = await bundleProduct();
let trials = 0;

test.each(Object.keys(TASK_SCENARIOS))(
  "%s: tasks hold through kills, power cuts, failures, rivals and pauses",
  (name) => {
    const scenario = TASK_SCENARIOS[name];
    const [prepared, checked] = [prepare(product, scenario), new Set()];
    for (const trialsOf of Object.values(DISTURBANCES))
      trials += runTrials(prepared, trialsOf(prepared, scenario), checked, checkTasksOf(scenario));
    expect(checked.size).toBeGreaterThan(20);
  },
);

afterAll(() => console.log(`${trials} trials of tasks`));

const MOVING = "moving an ended task aside, and using its id again";
const FINISHING = "finishing a task that another waits for";

const FAULTS = {
  "a change with no lock": {
    file: "tasks/change.ts",
    replace: 'withLock(bus.disk, "tasks",',
    with: 'withLock(bus.disk, "tasks" + process.pid,',
    found: ["two takers", "a rival at each step", /was lost|two owners/],
  },
  "a list that an owner can write after it was fenced": {
    file: "tasks/store.ts",
    replace: "formatTaskFile(list), owner.stage()",
    with: "formatTaskFile(list)",
    found: ["two takers", "a pause past the lease at each step", /was lost|two owners/],
  },
  "a list that is not flushed": {
    file: "tasks/store.ts",
    replace: 'replace(bus.disk, tasksPath(bus, "list.json")',
    with: 'replace({ ...bus.disk, durable: false }, tasksPath(bus, "list.json")',
    found: ["two takers", "a power cut at each step", /was lost|damaged/],
  },
  "mail that is not stored with its change": {
    file: "tasks/change.ts",
    replace: "mail: mail.length > 0 ? mail : undefined,",
    with: "",
    found: [FINISHING, "a kill at each step", /mail .* was lost/],
  },
  "an ended task that is not flushed before the list drops it": {
    file: "tasks/ended.ts",
    replace: "  flush(bus.disk, folder);",
    with: "",
    found: [MOVING, "a power cut at each step", /was lost/],
  },
  "an ended task that is overwritten by its namesake": {
    file: "tasks/ended.ts",
    replace: "namesake.number !== record.number",
    with: "false",
    found: [MOVING, "a kill at each step", /was lost|missed/],
  },
  "an owner that keeps its task past its time": {
    file: "tasks/list.ts",
    replace: "owner.until &&",
    with: "false &&",
    found: ["finishing after the time has run out", "a rival at each step", /had lost its task/],
  },
  "a gc that forgets what open tasks come after": {
    file: "tasks/cleaner.ts",
    replace: "[record, ...(record.after ?? [])]",
    with: "[record]",
    found: ["gc beside a reopening and a new task", "a rival at each step", /an open one comes after/],
  },
};

test.each(Object.keys(FAULTS))("the harness catches %s", async (name) => {
  const [scenarioName, disturbance, complaint] = FAULTS[name].found;
  const scenario = TASK_SCENARIOS[scenarioName];
  const prepared = prepare(await bundleProduct(FAULTS[name]), scenario);
  const disturbed = DISTURBANCES[disturbance](prepared, scenario);
  expect(() => runTrials(prepared, disturbed, new Set(), checkTasksOf(scenario))).toThrow(complaint);
});
