// A run has the only copy of its answer until someone has been shown it, or all of it has been sent as mail.
import { statSync } from "node:fs";
import { removeFile } from "../disk/disk.ts";
import { append } from "../disk/publish.ts";
import { bestEffort } from "../errors.ts";
import { exists, pathOf } from "../system/files.ts";
import type { Run } from "./run.ts";
import { runPaths, type Store } from "./store.ts";

const markOf = (store: Store, id: string): string => pathOf(runPaths(store, id).folder, "unread");

function answerBytes(store: Store, { id, turns }: Run): number {
  return statSync(runPaths(store, id).answer(turns.length), { throwIfNoEntry: false })?.size ?? 0;
}

export function markAnswerUnread(store: Store, id: string): void {
  if (exists(runPaths(store, id).folder)) append(store, markOf(store, id), "");
}

export function markAnswerRead(store: Store, id: string): void {
  if (exists(markOf(store, id))) bestEffort(() => removeFile(markOf(store, id)));
}

/** For an answer whose first `maxBytes` are now in a message. */
export function markAnswerSent(store: Store, run: Run, maxBytes: number): void {
  if (answerBytes(store, run) <= maxBytes) markAnswerRead(store, run.id);
}

export function hasUnreadAnswer(store: Store, run: Run): boolean {
  return exists(markOf(store, run.id)) && answerBytes(store, run) > 0;
}
