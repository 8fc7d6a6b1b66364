import { expect, test } from "bun:test";
import { readTasks, summariseTasks } from "../../src/bus/tasks/list.ts";
import { finishTask, recordWork, takeTask } from "../../src/bus/tasks/taking.ts";
import { openBus } from "../../src/config/which-bus.ts";
import { Owner } from "../../src/disk/owner.ts";
import { tasksOn } from "../../src/sessions/task-owners.ts";
import { newBus } from "../support/bus.ts";
import { statuses } from "./support.ts";

function startWork(root, name) {
  const bus = openBus(root);
  const life = new Owner(bus.disk);
  return { on: tasksOn(bus), taker: { name, tenure: { by: "work", token: life.token } }, stop: () => life.close() };
}

test("a task that work took stays taken, only work ends it, and a later work adopts it with its attempts and note", () => {
  const { root, lead } = newBus("lead");
  lead("task", "add", "For a person", "--for", "lead", "--id", "own");
  lead("task", "add", "For anyone", "--id", "a");
  const [first, second] = [startWork(root, "lead"), startWork(root, "lead")];
  expect(takeTask(first.on, first.taker)).toMatchObject({ id: "a", attempts: 1, work: {} });
  recordWork(first.on, first.taker, "a", { attempts: 2, work: { run: "run-00000001" }, note: "The check failed" });
  expect(takeTask(second.on, second.taker)).toBeUndefined();
  expect(lead.fails("task", "done", "a").code).toBe("not_owner");
  for (const verb of ["cancel", "reopen", "take"]) expect(lead.fails("task", verb, "a").code).toBe("task_taken");

  first.stop();
  lead("leave");
  lead("join", "lead");
  expect(statuses(lead).a).toBe("taken");
  expect(summariseTasks(second.on).abandoned).toMatchObject([{ id: "a" }]);
  expect(takeTask(second.on, second.taker)).toMatchObject({
    id: "a",
    attempts: 2,
    work: { run: "run-00000001" },
    notes: ["The check failed"],
  });
  expect(() => finishTask(first.on, first.taker, "a", "done")).toThrow("not yours");
  finishTask(second.on, second.taker, "a", "failed", "Out of attempts");
  expect(summariseTasks(second.on)).toMatchObject({
    counts: { waiting: 0, ready: 1, taken: 0, failed: 1 },
    failed: [{ id: "a", why: "Out of attempts" }],
  });
  second.stop();
});

test("work takes only what it accepts, and can give a task back at no cost in attempts", () => {
  const { root, lead } = newBus("lead");
  for (const title of ["One", "Two"]) lead("task", "add", title);
  const { on, taker, stop } = startWork(root, "lead");
  expect(takeTask(on, taker, { accepts: ({ number }) => number > 1 }).id).toBe("t2");
  expect(recordWork(on, taker, "t2", { attempts: 0, release: true })).toMatchObject({ status: "ready", attempts: 0 });
  expect(readTasks(on).records).toHaveLength(2);
  stop();
});
