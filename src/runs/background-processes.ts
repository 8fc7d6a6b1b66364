// A supervisor or a waker outlives whoever started it, even a run that is stopped. It is known by its record here.

import { ensureFolder, removeFile } from "../disk/disk.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { bestEffort } from "../errors.ts";
import { listNames, pathOf } from "../system/files.ts";
import { isProcess, liveness, type ProcessId, processId } from "../system/processes/identity.ts";
import type { Member } from "../system/processes/row.ts";
import { readStored, type Store } from "./store.ts";

const folderOf = (store: Store): string => pathOf(store.dir, "background");
const read = (store: Store, pid: number | string) =>
  readStored<ProcessId & { v: 1; orders?: unknown }>(pathOf(folderOf(store), String(pid)));

/** `orders` are for that process to read. */
export function recordBackgroundProcess(store: Store, pid: number, orders?: object): void {
  bestEffort(() => {
    const folder = ensureFolder({ ...store, durable: false }, folderOf(store));
    replaceUnflushed(store, pathOf(folder, String(pid)), JSON.stringify({ v: 1, ...processId(pid), orders }));
  });
}

export function ordersOfThisProcess(store: Store): unknown {
  return read(store, process.pid)?.orders;
}

export function isBackgroundProcess(store: Store, row: Member): boolean {
  const id = read(store, row.pid);
  return id !== undefined && isProcess(row, id);
}

/** Removes our own record, and those of processes that ended without doing so. */
export function forgetBackgroundProcess(store: Store): void {
  bestEffort(() => {
    for (const pid of listNames(folderOf(store))) {
      const id = read(store, pid);
      if (!id || id.pid === process.pid || liveness(id) === "dead") removeFile(pathOf(folderOf(store), pid));
    }
  });
}
