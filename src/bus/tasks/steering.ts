// What anyone may do to a task, whoever has it: cancel it, or offer it again.

import { BusError } from "../../errors.ts";
import { checkBody } from "../mail/message.ts";
import { sameName } from "../participants/names.ts";
import { type Actor, changeTasks, type TaskChange } from "./change.ts";
import type { TaskBus } from "./list.ts";
import { taskEndedError } from "./taking.ts";
import { isClosed, MAX_OPEN_TASKS, type Task, type TaskRecord, withEvent } from "./task.ts";

function refuseWhileWorkedOn(change: TaskChange, record: TaskRecord): void {
  if (change.workOf(record) !== "running") return;
  throw new BusError(
    "task_taken",
    `agent-bus work has task ${record.id}, and could still land it. Nothing was changed. End that work first: press Ctrl-C in it, or run: agent-bus stop`,
  );
}

/** Offers a task again, whatever has become of it. Its owner loses it, and its attempts count from none. */
export function reopenTask(on: TaskBus, actor: Actor, id: string, why?: string): Task {
  checkBody(why ?? "");
  return changeTasks(on, actor, (change) => {
    const record = change.require(id);
    if (record.state === "open" && !record.owner && !why) return () => change.view(record);
    refuseWhileWorkedOn(change, record);
    const open = isClosed(record) ? change.records.filter((other) => !isClosed(other)) : [];
    if (open.length >= MAX_OPEN_TASKS)
      throw new BusError("too_large", "There are 10,000 open tasks, which is the limit. Finish or cancel some first.");
    if (open.some((other) => sameName(other.id, record.id) && (!on.bus.isHome || other.workspace === record.workspace)))
      throw new BusError(
        "duplicate_task",
        `Another open task has the id ${record.id}. Finish or cancel that one first.`,
      );
    const cause = record.cascaded && record.after?.find((link) => change.follow(link)?.state === "cancelled");
    if (cause)
      throw new BusError(
        "task_ended",
        `Task ${record.id} comes after ${cause.id}, which is cancelled. Reopen that first: agent-bus task reopen ${cause.id}`,
      );
    const cleared = { owner: undefined, result: undefined, attempts: undefined, told: undefined, cascaded: undefined };
    const reopened = { ...change.withLoss(record), ...cleared, state: "open" } as const;
    change.put(withEvent(reopened, "reopened", actor.name, change.texts.add(why)));
    return () => change.view(change.byNumber(record.number) ?? reopened);
  });
}

/** Also cancels the tasks that come after it, unless `only`: then they go on without it. */
export function cancelTask(on: TaskBus, actor: Actor, id: string, only = false): Task & { also_cancelled: string[] } {
  return changeTasks(on, actor, (change) => {
    const record = change.require(id);
    if (record.state === "done") throw taskEndedError(record);
    const later = only ? [] : openTasksAfter(change, record);
    const cancel = (each: TaskRecord): TaskRecord => {
      refuseWhileWorkedOn(change, each);
      const cascaded = each !== record || undefined;
      const cancelled = { ...each, state: "cancelled", owner: undefined, result: undefined, cascaded } as const;
      return change.put(withEvent(cancelled, "cancelled", actor.name));
    };
    const cancelled = record.state === "cancelled" ? record : cancel(record);
    const also_cancelled = later.map((each) => cancel(each).id);
    return () => ({ ...change.view(cancelled), also_cancelled });
  });
}

function openTasksAfter(change: TaskChange, first: TaskRecord): TaskRecord[] {
  const followers = new Map<number, TaskRecord[]>();
  for (const record of change.records)
    for (const { number } of isClosed(record) ? [] : (record.after ?? []))
      if (!followers.get(number)?.push(record)) followers.set(number, [record]);
  const found = new Set([first]);
  for (const { number } of found) for (const follower of followers.get(number) ?? []) found.add(follower);
  return [...found].slice(1).sort((a, b) => a.number - b.number);
}
