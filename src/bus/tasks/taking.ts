// What an owner does: takes a task, notes its progress, and ends it.

import { BusError } from "../../errors.ts";
import { checkBody } from "../mail/message.ts";
import { changeTasks, type TaskChange } from "./change.ts";
import { readTasks, type TaskBus, type TaskList } from "./list.ts";
import { type TakenTask, type Taker, type Task, type TaskRecord, type WorkNote, withEvent } from "./task.ts";

const SCRIPT_TTL_MS = 3_600_000;
const MAX_TTL_MS = 100 * 365 * 24 * SCRIPT_TTL_MS;
const MAX_WORK_NOTE_BYTES = 4_096;

export interface TakeOptions {
  /** That task, and no other. Its owner may take it again, which starts its time anew. */
  readonly id?: string | undefined;
  /** How long it is kept at most. Only a script has such a limit by default. */
  readonly ttlMs?: number | undefined;
  /** Narrows the choice. */
  accepts?(record: TaskRecord, list: TaskList): boolean;
}

/**
 * Takes the oldest ready task that is for this name or for anyone. Undefined when there is none.
 * `work` takes none that is for someone, and first adopts any that a stopped `work` has, with its attempts and note.
 */
export function takeTask(on: TaskBus, taker: Taker, options: TakeOptions = {}): TakenTask | undefined {
  const { name, tenure } = taker;
  const { ttlMs = tenure.by === "script" ? SCRIPT_TTL_MS : undefined } = options;
  if (ttlMs !== undefined && !(ttlMs > 0 && ttlMs <= MAX_TTL_MS))
    throw new BusError("invalid_input", "A task is kept for a time above zero and of at most 100 years, such as 1h.");
  // Looked for without the lock first, so that asking for work when there is none writes nothing.
  if (!choose(readTasks(on), taker, options)) return undefined;
  return changeTasks(on, taker, (change) => {
    const chosen = choose(change, taker, options);
    if (!chosen) return () => undefined;
    const now = Date.now();
    const until = ttlMs === undefined ? undefined : new Date(now + ttlMs).toISOString();
    const isKept = change.ownerOf(chosen) !== undefined;
    const owner = { name, tenure, since: (isKept && chosen.owner?.since) || new Date(now).toISOString(), until };
    const fresh = (): TaskRecord => ({
      ...withEvent(change.withLoss(chosen), "taken", name),
      attempts: (chosen.attempts ?? 0) + 1,
      work: tenure.by === "work" ? (chosen.work ?? {}) : undefined,
    });
    const taken = change.put({ ...(isKept ? chosen : fresh()), owner });
    return () => change.viewWithInputs(taken);
  });
}

function choose(list: TaskList, taker: Taker, { id, accepts = () => true }: TakeOptions): TaskRecord | undefined {
  const isWork = taker.tenure.by === "work";
  const isAdoptable = (record: TaskRecord): boolean => isWork && list.workOf(record) === "stopped";
  const isOffered = (record: TaskRecord): boolean =>
    (record.for === undefined || (!isWork && record.for === taker.name)) && list.statusOf(record) === "ready";
  if (id === undefined)
    return (
      (isWork ? list.records.find((record) => isAdoptable(record) && accepts(record, list)) : undefined) ??
      list.records.find((record) => isOffered(record) && accepts(record, list))
    );
  const record = list.require(id);
  if (isOffered(record) || isAdoptable(record) || isOwner(list, record, taker)) return record;
  throw whyNotOffered(list, record);
}

function whyNotOffered(list: TaskList, record: TaskRecord): BusError {
  const { id, status, owner, waits_for } = list.view(record, true);
  if (record.state !== "open") return taskEndedError(record);
  if (status === "taken") {
    const who = list.workOf(record) ? "agent-bus work" : owner;
    return new BusError("task_taken", `Task ${id} is taken by ${who}. Take another with: agent-bus task take`);
  }
  if (status === "waiting")
    return new BusError(
      "task_waiting",
      `Task ${id} waits for ${waits_for.join(", ")}. To wait with it: agent-bus task take ${id} --wait 10m`,
    );
  return new BusError("not_owner", `Task ${id} is for ${record.for}. Take another with: agent-bus task take`);
}

export function taskEndedError({ id, state }: TaskRecord): BusError {
  const what = state === "failed" ? "has failed" : `is already ${state}`;
  return new BusError("task_ended", `Task ${id} ${what}. To have it done again: agent-bus task reopen ${id}`);
}

/** A name is not enough where `work` is concerned: it takes tasks under the name of whoever started it. */
function isOwner(list: TaskList, record: TaskRecord, { name, tenure }: Taker): boolean {
  const earlier = record.owner?.tenure;
  if (list.ownerOf(record) !== name || !earlier) return false;
  // One name may be woken again while what is left of its last run is still about.
  if (earlier.by === "run" && tenure.by === "run") return earlier.run === tenure.run;
  return earlier.by === "work" ? tenure.by === "work" && tenure.token === earlier.token : tenure.by !== "work";
}

function requireOwned(change: TaskChange, id: string, taker: Taker): TaskRecord {
  const record = change.require(id);
  if (isOwner(change, record, taker)) return record;
  if (record.state !== "open") throw taskEndedError(record);
  const owner = change.ownerOf(record);
  const hadIt = record.history?.some(({ event, by }) => event === "taken" && by === taker.name);
  const problem = change.workOf(record)
    ? "agent-bus work has it, and ends it once its run has finished and its changes have passed"
    : owner
      ? `${owner} has it${hadIt ? " now. Stop work on it" : ""}`
      : `${hadIt ? "you have lost it" : "nobody has taken it"}. Take it first: agent-bus task take ${record.id}`;
  throw new BusError("not_owner", `Task ${record.id} is not yours: ${problem}${owner ? "." : ""}`);
}

/** Changes a task of the taker's own. */
function changeOwned(
  on: TaskBus,
  taker: Taker,
  id: string,
  edit: (record: TaskRecord, change: TaskChange) => TaskRecord,
): Task {
  return changeTasks(on, taker, (change) => {
    const record = change.put(edit(requireOwned(change, id, taker), change));
    return () => change.view(record);
  });
}

/** `text` is the result, or why it failed. */
export function finishTask(on: TaskBus, taker: Taker, id: string, state: "done" | "failed", text?: string): Task {
  if (state === "failed" && !text?.trim())
    throw new BusError("invalid_input", "The reason is blank. Say why the task failed, for whoever tries it next.");
  checkBody(text ?? "");
  return changeOwned(on, taker, id, (record, change) => {
    const result = change.texts.add(text);
    change.said = text || undefined;
    return withEvent({ ...record, state, result }, state, taker.name, result);
  });
}

/** Leaves word for whoever has the task next, should this owner end. */
export function noteOnTask(on: TaskBus, taker: Taker, id: string, text: string): Task {
  if (!checkBody(text).trim()) throw new BusError("invalid_input", "The note is blank. Say how far the task has got.");
  return changeOwned(on, taker, id, (record, change) => withEvent(record, "noted", taker.name, change.texts.add(text)));
}

export interface WorkProgress {
  /** Taking a task counts one. Set it for each retry, or to take back one that is not to count. */
  readonly attempts?: number | undefined;
  /** Replaces the note that only `work` reads. At most 4 KiB of JSON. */
  readonly work?: WorkNote | undefined;
  /** A note for everyone, such as why the last attempt was not enough. */
  readonly note?: string | undefined;
  /** Offers the task again. */
  readonly release?: boolean | undefined;
}

/** What `work` records on a task that it has. */
export function recordWork(on: TaskBus, taker: Taker, id: string, progress: WorkProgress): Task {
  if (Buffer.byteLength(JSON.stringify(progress.work ?? {})) > MAX_WORK_NOTE_BYTES)
    throw new BusError("too_large", "What work notes on a task must fit in 4 KiB.");
  return changeOwned(on, taker, id, (record, change) => {
    const { attempts = record.attempts, work = record.work, release } = progress;
    const note = change.texts.add(checkBody(progress.note ?? ""));
    if (release) return withEvent({ ...record, attempts, work, owner: undefined }, "lost", taker.name, note);
    return note ? withEvent({ ...record, attempts, work }, "noted", taker.name, note) : { ...record, attempts, work };
  });
}
