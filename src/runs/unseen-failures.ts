// The runs whose failure the person has not looked at: an empty file each, so that listing them reads no other run.

import { removeFile } from "../disk/disk.ts";
import { append } from "../disk/publish.ts";
import { bestEffort } from "../errors.ts";
import { exists, listNames, pathOf } from "../system/files.ts";
import { lastTurn, type Run } from "./run.ts";
import { readRun, type Store } from "./store.ts";

const LISTED_MS = 86_400_000;

const folderOf = (store: Store): string => pathOf(store.dir, "failed");

/** A wake and a task report their own failures, and only once they have given up. */
function hasFailed(run: Run): boolean {
  return !run.wokenAs && !run.task && ["failed", "timeout"].includes(lastTurn(run).ending?.status ?? "");
}

export function noteIfFailed(store: Store, ended: Run): void {
  if (hasFailed(ended)) bestEffort(() => append(store, pathOf(folderOf(store), ended.id), ""));
}

export function markFailureSeen(store: Store, id: string): void {
  const mark = pathOf(folderOf(store), id);
  if (exists(mark)) bestEffort(() => removeFile(mark));
}

/** Those of the last day. */
export function unseenFailures(store: Store): Run[] {
  return listNames(folderOf(store)).flatMap((id) => {
    const run = readRun(store, id);
    const ending = run && lastTurn(run).ending;
    // The mark is made before the record is saved, so one that still runs keeps its mark.
    if (run && !ending) return [];
    if (run && hasFailed(run) && Date.now() - Date.parse(ending?.endedAt ?? "") < LISTED_MS) return [run];
    markFailureSeen(store, id);
    return [];
  });
}
