import { expect, test } from "bun:test";
import { join } from "node:path";
import { countFaults, stressTasks } from "../../scripts/stress/tasks.ts";
import { COMMAND, PROJECT, scratch } from "../support/bus.ts";

test("workers that are killed at random finish a plan with no task done twice, lost or started early", async () => {
  const { figures, faults, failures } = await stressTasks({
    folder: scratch(),
    tasks: 300,
    processes: 6,
    killEveryMs: 400,
    ttlMs: 1_000,
    cli: COMMAND,
    worker: [process.execPath, join(PROJECT, "scripts/stress/task-worker.ts")],
  });
  expect(failures).toEqual([]);
  expect(Object.entries(faults).filter(([, count]) => count > 0)).toEqual([]);
  expect(figures["processes killed"]).toBeGreaterThan(0);
});

test("the stress run's count sees each kind of fault", () => {
  const plan = new Map([
    ["a", []],
    ["b", ["a"]],
    ["c", []],
  ]);
  const stored = new Map(["a", "b"].map((id) => [id, { status: "done", result: "w:2" }]));
  const journal = ["took b w:2", "finishing b w:2", "finishing a w:1", "finished a w:1", "finishing a w:2"].join("\n");
  expect(countFaults(journal, plan, stored)).toEqual({ "done twice": 1, lost: 1, "started early": 1 });
});
