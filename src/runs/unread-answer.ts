// A run that reports to nobody has the only copy of its answer until someone has been shown it.
import { statSync } from "node:fs";
import { createFile, removeFile } from "../disk/disk.ts";
import { bestEffort } from "../errors.ts";
import { exists, pathOf } from "../system/files.ts";
import type { Run } from "./run.ts";
import { runPaths, type Store } from "./store.ts";

const markOf = (store: Store, id: string): string => pathOf(runPaths(store, id).folder, "unread");

export function markAnswerUnread(store: Store, run: Run): void {
  if (!run.bus?.parent) bestEffort(() => createFile(store, markOf(store, run.id), ""));
}

export function markAnswerRead(store: Store, id: string): void {
  if (exists(markOf(store, id))) bestEffort(() => removeFile(markOf(store, id)));
}

export function hasUnreadAnswer(store: Store, { id, turns }: Run): boolean {
  if (!exists(markOf(store, id))) return false;
  return !!statSync(runPaths(store, id).answer(turns.length), { throwIfNoEntry: false })?.size;
}
