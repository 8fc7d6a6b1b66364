// The open tasks lie in two files: a base that never changes, and `list.json`, which names the base and has the
// tasks changed since. Replacing `list.json` is the one step that makes a change, however many tasks it touches.

import { flush, hasFolder, listFolder, newToken, removeFile } from "../../disk/disk.ts";
import type { Owner } from "../../disk/owner.ts";
import { publishOnce, replace } from "../../disk/publish.ts";
import { DamagedFile, readText } from "../../disk/read.ts";
import { isObject, parseJson } from "../../disk/text.ts";
import { bestEffort } from "../../errors.ts";
import { tooNew } from "../edited-file.ts";
import { type Bus, busPath } from "../layout.ts";
import type { Message } from "../mail/message.ts";
import { moveAside } from "./ended.ts";
import { isTaskRecord } from "./record-format.ts";
import { isClosed, type TaskRecord } from "./task.ts";

/** Once more tasks than this have changed, they go into a new base. Every reader must parse that, so a large one lasts longer. */
const mostRecent = (base: readonly TaskRecord[]): number => Math.max(48, base.length / 40);
export const BASE_FILE = /^base-[0-9a-f]{20}\.json$/;

/** What `list.json` contains. */
export interface ListFile {
  readonly base?: string | undefined;
  /** The highest number of any task so far, and the highest N of the ids `tN` that we made. */
  readonly last_number: number;
  readonly last_id: number;
  /** What a change has to tell. It is still owed while the file `mail-due` exists. */
  readonly mail?: readonly Message[] | undefined;
  readonly tasks: readonly TaskRecord[];
}

export interface Stored {
  readonly file: ListFile;
  readonly base: readonly TaskRecord[];
}

const NOTHING: Stored = { file: { last_number: 0, last_id: 0, tasks: [] }, base: [] };

let lastBase: { path: string; records: readonly TaskRecord[] } | undefined;

export function tasksPath(bus: Bus, ...parts: string[]): string {
  return busPath(bus, "tasks", ...parts);
}

/** Needs no lock. Throws DamagedFile. */
export function readTaskFiles(bus: Bus): Stored {
  if (!hasFolder(bus.disk, tasksPath(bus))) return NOTHING;
  let missing: string | undefined;
  for (;;) {
    const file = readListFile(bus);
    if (!file?.base) return file ? { file, base: [] } : NOTHING;
    const path = tasksPath(bus, file.base);
    if (path === missing) throw new DamagedFile(path, "it is missing");
    const records = lastBase?.path === path ? lastBase.records : readTaskFile(path)?.tasks;
    if (records) {
      lastBase = { path, records };
      return { file, base: records };
    }
    // A writer may have made a new base since we read the list.
    missing = path;
  }
}

function readListFile(bus: Bus): ListFile | undefined {
  const path = tasksPath(bus, "list.json");
  const file = readTaskFile(path) as ListFile | undefined;
  if (!file) return undefined;
  const isSound =
    (file.base === undefined || BASE_FILE.test(file.base)) &&
    (file.mail === undefined || Array.isArray(file.mail)) &&
    Number.isSafeInteger(file.last_number) &&
    Number.isSafeInteger(file.last_id);
  if (!isSound) throw new DamagedFile(path, "its first line is wrong");
  return file;
}

function readTaskFile(path: string): { tasks: readonly TaskRecord[] } | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const file = parseJson(text);
  if (isObject(file) && typeof file.v === "number" && file.v > 1) throw tooNew(path, file.v);
  if (!isObject(file) || !Array.isArray(file.tasks)) throw new DamagedFile(path, "it is not a JSON list of tasks");
  const wrong = file.tasks.findIndex((record) => !isTaskRecord(record));
  if (wrong >= 0) throw new DamagedFile(path, `its task on line ${wrong + 2} is wrong`);
  return { ...file, tasks: file.tasks };
}

/** JSON with one task to a line, so that damage to one leaves the others to be recovered. */
function formatTaskFile({ tasks, ...head }: Partial<ListFile> & Pick<ListFile, "tasks">): string {
  const lines = tasks.map((record) => JSON.stringify(record)).join(",\n");
  return `${JSON.stringify({ v: 1, ...head }).slice(0, -1)},"tasks":[\n${lines}\n]}\n`;
}

/** The base with the recent tasks in their places, oldest first. */
export function merge(base: readonly TaskRecord[], recent: readonly TaskRecord[]): TaskRecord[] {
  const records = base.slice();
  for (const record of recent) {
    const place = indexOfTask(records, record.number);
    records.splice(place, records[place]?.number === record.number ? 1 : 0, record);
  }
  return records;
}

/** Where the task of that number is, or would go, among tasks that are oldest first. */
export function indexOfTask(records: readonly TaskRecord[], number: number): number {
  let [low, high] = [0, records.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((records[middle] as TaskRecord).number < number) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Makes `file` the list. Call under the lock. `compact` moves the ended tasks aside now, however few have changed. */
export function writeStored(bus: Bus, owner: Owner, { file, base }: Stored, compact = false): void {
  const save = (list: ListFile): void =>
    replace(bus.disk, tasksPath(bus, "list.json"), formatTaskFile(list), owner.stage());
  if (!compact && file.tasks.length <= mostRecent(base)) {
    save(file);
    return;
  }
  const records = merge(base, file.tasks);
  moveAside(bus, owner, records.filter(isClosed));
  const open = records.filter((record) => !isClosed(record));
  const name = `base-${newToken()}.json`;
  // Listed first, so that an owner which is paused here and fenced cannot remove a later base.
  const outdated = listFolder(bus.disk, tasksPath(bus)).filter((other) => BASE_FILE.test(other));
  publishOnce(bus.disk, tasksPath(bus, name), formatTaskFile({ tasks: open }), owner.stage());
  save({ ...file, base: name, tasks: [] });
  bestEffort(() => {
    for (const other of outdated) owner.unlessFenced(tasksPath(bus, other), removeFile);
  });
}

/** Makes a change that another process made, and may not have lived to flush, survive a power cut. */
export function flushList(bus: Bus): void {
  flush(bus.disk, tasksPath(bus));
}
