// Tasks that are done or cancelled lie aside, one to a file, where only a lookup by id finds them.

import { createFile, ensureFolder, flush, flushFile, isInTree, listFolder } from "../../disk/disk.ts";
import { rename } from "../../disk/link.ts";
import type { Owner } from "../../disk/owner.ts";
import { replace } from "../../disk/publish.ts";
import { DamagedFile, readText, unlessDamaged } from "../../disk/read.ts";
import { parseJson } from "../../disk/text.ts";
import { type Bus, busPath, isMessageFile } from "../layout.ts";
import { fold, isName } from "../participants/names.ts";
import { isTaskRecord } from "./record-format.ts";
import type { TaskLink, TaskRecord } from "./task.ts";

const endedPath = (bus: Bus, id: string): string => busPath(bus, "tasks", "ended", `${fold(id)}.json`);
const earlierPath = (bus: Bus, number: number): string => busPath(bus, "tasks", "earlier", `${number}.json`);

export function readEndedFile(bus: Bus, path: string): TaskRecord | undefined {
  const text = isInTree(bus.disk, path) ? readText(path) : undefined;
  if (text === undefined) return undefined;
  const record = parseJson(text);
  if (!isTaskRecord(record)) throw new DamagedFile(path, "it is not a task");
  return record;
}

/** The latest task of that id to have moved aside, in any project or in the one given. */
export function readEndedById(bus: Bus, id: string, workspace?: string): TaskRecord | undefined {
  const latest = isName(id) ? readEndedFile(bus, endedPath(bus, id)) : undefined;
  if (workspace === undefined || latest?.workspace === workspace) return latest;
  // Another project may have used the id since, even if gc has removed that task. Only displaced tasks lie here.
  const numbers = listFolder(bus.disk, busPath(bus, "tasks", "earlier")).map((file) => Number.parseInt(file, 10));
  for (const number of numbers.filter(Number.isInteger).sort((a, b) => b - a)) {
    const record = unlessDamaged(() => readEndedFile(bus, earlierPath(bus, number)));
    if (record?.workspace === workspace && fold(record.id) === fold(id)) return record;
  }
  return undefined;
}

export function readEnded(bus: Bus, { id, number }: TaskLink): TaskRecord | undefined {
  const latest = readEndedById(bus, id);
  return latest?.number === number ? latest : readEndedFile(bus, earlierPath(bus, number));
}

/** Costs a listing of all history. A task only moves from `ended/` to `earlier/`, so reading in this order misses none. */
export function* endedFiles(bus: Bus): Generator<string> {
  for (const folder of ["ended", "earlier"])
    for (const file of listFolder(bus.disk, busPath(bus, "tasks", folder)))
      if (isMessageFile(file)) yield busPath(bus, "tasks", folder, file);
}

/** Call before the list drops these tasks. Until it does, what the list says of them counts. */
export function moveAside(bus: Bus, owner: Owner, records: readonly TaskRecord[]): void {
  if (records.length === 0) return;
  const folder = ensureFolder(bus.disk, busPath(bus, "tasks", "ended"));
  for (const record of records) {
    const namesake = unlessDamaged(() => readEndedById(bus, record.id));
    if (namesake && namesake.number !== record.number)
      replace(bus.disk, earlierPath(bus, namesake.number), `${JSON.stringify(namesake)}\n`, owner.stage());
    const staged = owner.stage();
    createFile(bus.disk, staged, `${JSON.stringify(record)}\n`, (fd) => flushFile(bus.disk, fd));
    rename(staged, endedPath(bus, record.id));
    owner.renew();
  }
  flush(bus.disk, folder);
}
