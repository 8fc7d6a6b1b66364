import type { Bus } from "../layout.ts";
import { changeTasks } from "./change.ts";
import { readTasks, type TaskBus } from "./list.ts";
import { isClosed, type TaskRecord } from "./task.ts";

/**
 * Offers again the tasks that a participant which has stopped work took from `since` on.
 * An ended session's stay marked as its own: if it is resumed before another takes them, it has them again.
 */
export function releaseTasks(bus: Bus, name: string, since = 0): void {
  const isOwn = ({ state, owner }: TaskRecord): boolean =>
    state === "open" &&
    owner?.name === name &&
    owner.tenure.by !== "work" &&
    (owner.tenure.by === "session" || Date.parse(owner.since) >= since);
  const on: TaskBus = { bus, liveName: (owner) => (owner.name === name ? undefined : owner.name) };
  if (!readTasks(on).records.some(isOwn)) return;
  changeTasks(on, { name }, (change) => {
    for (const record of change.records.filter(isOwn)) {
      const { owner } = record;
      const released = change.withLoss({ ...record, owner: owner && { ...owner, until: owner.since } });
      change.put(owner?.tenure.by === "session" && since > 0 ? { ...released, owner } : released);
    }
    return () => undefined;
  });
}

/** Whether an open task is this name's own, is for it, or will report to it. */
export function hasTasks(bus: Bus, name: string): boolean {
  return readTasks({ bus, liveName: () => undefined }).records.some(
    (record) => !isClosed(record) && [record.owner?.name, record.for, record.author].includes(name),
  );
}

/** A session that goes on under another name takes its tasks along. */
export function moveTasks(bus: Bus, seat: string, name: string): void {
  const on: TaskBus = { bus, liveName: (owner) => owner.name };
  const isOwn = ({ state, owner }: TaskRecord): boolean =>
    state === "open" && owner?.tenure.by === "session" && owner.tenure.seat === seat;
  if (!readTasks(on).records.some(isOwn)) return;
  changeTasks(on, { name }, (change) => {
    for (const record of change.records.filter(isOwn))
      change.put({ ...record, owner: record.owner && { ...record.owner, name } });
    return () => undefined;
  });
}
