import { withLock } from "../../disk/lock.ts";
import type { Sweep } from "../upkeep/sweep.ts";
import { changeTasks } from "./change.ts";
import { endedFiles, readEndedFile } from "./ended.ts";
import { readTasks, type TaskBus } from "./list.ts";
import { flushList, tasksPath } from "./store.ts";
import { isClosed, type TaskRecord, textsOf } from "./task.ts";
import { TEXT_FILE, textsPath } from "./texts.ts";

/** The lock is given up after this many, so that nobody waits long. */
const REMOVED_AT_ONCE = 500;

/** Removes the tasks that ended long ago and that no open one comes after, and the texts that only they used. */
export function cleanTasks(on: TaskBus, sweep: Sweep): number {
  const { bus } = on;
  if (sweep.list(tasksPath(bus)).length === 0) return 0;
  const isOld = ({ history, added_at }: TaskRecord): boolean =>
    Date.parse(history?.at(-1)?.at ?? added_at) < sweep.before;
  const listedOld = readTasks(on).records.filter((record) => isClosed(record) && isOld(record));
  if (listedOld.length > 0 && !sweep.dryRun) moveEndedAside(on);

  // Under the lock no text is on its way into a task, so one that no task uses now is never used again.
  const { records, texts } = withLock(bus.disk, "tasks", () => ({
    records: readTasks(on).records,
    texts: sweep.list(textsPath(bus)).filter((file) => TEXT_FILE.test(file)),
  }));
  const unused = new Set(texts);
  const keep = (record: TaskRecord | undefined): 0 => {
    for (const { file } of record ? textsOf(record) : []) unused.delete(file);
    return 0;
  };
  records.forEach(keep);
  const problems = sweep.problems.size;
  const old: string[] = [];
  sweep.each(endedFiles(bus), (path) => {
    const record = readEndedFile(bus, path);
    return record && isOld(record) ? old.push(path) : keep(record);
  });

  let removed = 0;
  while (old.length > 0) {
    const batch = old.splice(0, REMOVED_AT_ONCE);
    removed += withLock(bus.disk, "tasks", (owner) => {
      flushList(bus);
      const current = readTasks(on).records;
      current.forEach(keep);
      const needed = neededNumbers(current);
      return sweep.each(batch, (path) => {
        const record = readEndedFile(bus, path);
        if (!record || !isOld(record) || needed.has(record.number)) return keep(record);
        sweep.remove(path, owner);
        // If we were fenced, the removal did nothing and raised no error, so look whether the file is still there.
        return sweep.has(path) ? keep(record) : 1;
      });
    });
  }
  sweep.flushRemovals(tasksPath(bus));
  // A task that could not be read may use any of the texts.
  if (sweep.problems.size === problems) for (const file of unused) sweep.remove(textsPath(bus, file));
  const needed = neededNumbers(records);
  return removed + (sweep.dryRun ? listedOld.filter(({ number }) => !needed.has(number)).length : 0);
}

function moveEndedAside(on: TaskBus): void {
  changeTasks(on, { name: "" }, (change) => {
    change.compact = true;
    return () => undefined;
  });
}

/** The open tasks, and those whose results they will be given. */
function neededNumbers(records: readonly TaskRecord[]): Set<number> {
  const open = records.filter((record) => !isClosed(record));
  return new Set(open.flatMap((record) => [record, ...(record.after ?? [])]).map(({ number }) => number));
}
