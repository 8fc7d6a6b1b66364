import type { Bus } from "../layout.ts";
import { changeTasks } from "./change.ts";
import { readTasks, type TaskBus } from "./list.ts";
import type { TaskRecord } from "./task.ts";

/**
 * Offers again the tasks of a participant that has stopped work. A session's are offered already, since it is not
 * live, and stay marked as its own: if it is resumed before another takes them, it still has them.
 */
export function releaseTasks(bus: Bus, name: string): void {
  const on: TaskBus = { bus, liveName: (owner) => (owner.name === name ? undefined : owner.name) };
  const isOwn = ({ state, owner }: TaskRecord): boolean =>
    state === "open" && owner?.name === name && owner.tenure.by !== "work";
  if (!readTasks(on).records.some(isOwn)) return;
  changeTasks(on, { name }, (change) => {
    for (const record of change.records.filter(isOwn)) {
      const owner = record.owner && { ...record.owner, until: record.owner.since };
      const released = change.withLoss({ ...record, owner });
      change.put(owner?.tenure.by === "session" ? { ...released, owner: record.owner } : released);
    }
    return () => undefined;
  });
}
