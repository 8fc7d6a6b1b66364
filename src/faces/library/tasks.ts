import type { TaskDraft } from "../../bus/tasks/adding.ts";
import type { TakenTask, Task, TaskEvent } from "../../bus/tasks/task.ts";
import { isObject } from "../../disk/text.ts";
import type { WaitOptions } from "../../disk/watch.ts";
import { BusError } from "../../errors.ts";
import { parseInput, withoutNulls } from "../../operations/operation.ts";
import { add, addAsCaller } from "../../operations/tasks/add.ts";
import { ls, show } from "../../operations/tasks/look.ts";
import { done, fail, note, take } from "../../operations/tasks/own.ts";
import { draftsOfPlan } from "../../operations/tasks/plan.ts";
import { cancel, reopen } from "../../operations/tasks/steer.ts";
import { asParticipant, onBus, perform } from "./context.ts";

export interface TakeOptions {
  /** That task, and no other. Take your own again to start its time anew. */
  id?: string;
  /** How long you keep it: an hour by default. */
  ttlMs?: number;
}

export function addTask(root: string, author: string, draft: TaskDraft): Task {
  if (!isObject(draft)) throw new BusError("invalid_input", "The task must be an object such as {title, body, after}.");
  return perform(add, asParticipant(root, author), draft);
}

/** Adds all of them, or none. They may come in any order. */
export function importTasks(root: string, author: string, drafts: readonly TaskDraft[]): Task[] {
  return addAsCaller(asParticipant(root, author), draftsOfPlan(drafts));
}

/** Oldest first. Those that are done or cancelled come only with `all`. */
export function listTasks(root: string, options: { ready?: boolean; all?: boolean } = {}): Task[] {
  return [...perform(ls, onBus(root), options).tasks];
}

export function showTask(root: string, id: string): TakenTask & { history: TaskEvent[] } {
  return perform(show, onBus(root), { id });
}

/** The oldest ready task that is for `name` or for anyone, or undefined. */
export function takeTask(root: string, name: string, { id, ttlMs }: TakeOptions = {}): TakenTask | undefined {
  const taken = perform(take, asParticipant(root, name), { id }, { ttl: ttlMs });
  return (taken as Awaited<typeof taken>).task ?? undefined;
}

/** As `takeTask`, once a task is ready. Undefined when the time runs out. Rejects when aborted. */
export async function waitForTask(
  root: string,
  name: string,
  { id, ttlMs, timeoutMs = Number.POSITIVE_INFINITY, signal }: TakeOptions & WaitOptions = {},
): Promise<TakenTask | undefined> {
  signal?.throwIfAborted();
  const input = { ...parseInput(take.input, withoutNulls({ id })), ttl: ttlMs, wait: timeoutMs };
  return (await take.run(input, { ...asParticipant(root, name), signal })).task ?? undefined;
}

export function noteTask(root: string, name: string, id: string, text: string): Task {
  return perform(note, asParticipant(root, name), { id, message: text });
}

export function finishTask(root: string, name: string, id: string, result?: string): Task {
  return perform(done, asParticipant(root, name), { id, message: result });
}

export function failTask(root: string, name: string, id: string, why: string): Task {
  return perform(fail, asParticipant(root, name), { id, message: why });
}

export function reopenTask(root: string, name: string, id: string, note?: string): Task {
  return perform(reopen, asParticipant(root, name), { id, message: note });
}

/** Also cancels those that come after it, unless `only`. */
export function cancelTask(
  root: string,
  name: string,
  id: string,
  { only }: { only?: boolean } = {},
): Task & { also_cancelled: string[] } {
  return perform(cancel, asParticipant(root, name), { id, only });
}
