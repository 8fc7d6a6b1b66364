// What becomes of a worktree once its changes have landed.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../disk/disk.ts";
import { explain, resultOrError } from "../../errors.ts";
import { isRegularFile } from "../../system/files.ts";
import type { Worktree } from "../run.ts";
import type { Store } from "../store.ts";
import { fingerprints, foldersOf } from "./files.ts";
import { inspect } from "./inspect.ts";
import { readRecord, saveRecord } from "./record.ts";
import { type BranchToo, deleteWorktree, removeFromGit, unsavedWork } from "./remove.ts";

const MAX_COMPARED_BYTES = 100 * 1024 * 1024;

/** Removes as much of it as is elsewhere. Gives what its folder still holds, if anything. */
export function retireWorktree(store: Store, worktree: Worktree, branchToo: BranchToo): string | undefined {
  const unsaved = unsavedWork(store, worktree);
  // It has landed, even if Windows keeps the folder for an editor or a terminal that is in it.
  const stuck = resultOrError(() => {
    if (!unsaved) deleteWorktree(store, worktree, branchToo);
    else if (readRecord(store, worktree).isStripped) removeFromGit(store, worktree, branchToo);
    else if (!unsavedWork(store, worktree, "apart-from-strays")) strip(store, worktree, branchToo);
  });
  return (
    unsaved ?? (stuck instanceof Error ? `files that could not be removed (${explain(stuck).message})` : undefined)
  );
}

/** Leaves a plain folder with only the strays, so that a log file keeps no checkout and no branch alive. */
function strip(store: Store, worktree: Worktree, branchToo: BranchToo): void {
  const record = readRecord(store, worktree);
  const strays = new Set(inspect(record, "HEAD").strays);
  const folders = new Set([...strays].flatMap(foldersOf));
  // First, so that whatever a kill leaves in the folder is kept.
  saveRecord(store, { ...record, isStripped: true, submodules: [], supplied: {} });
  removeFromGit(store, worktree, branchToo);
  const clear = (folder: string): void => {
    for (const name of readdirSync(join(worktree.path, folder))) {
      const path = folder + name;
      if (strays.has(path) || strays.has(`${path}/`)) continue;
      if (folders.has(`${path}/`)) clear(`${path}/`);
      else removeTree(join(worktree.path, path));
    }
  };
  clear("");
}

/** A stray that a command has made again in the fresh checkout `copy`, byte for byte, is build output and no work. */
export function noteRebuilt(store: Store, worktree: Worktree, copy: string): void {
  const record = readRecord(store, worktree);
  const rebuilt = inspect(record, "HEAD").strays.filter((path) => isSame(join(worktree.path, path), join(copy, path)));
  if (rebuilt.length === 0) return;
  saveRecord(store, { ...record, supplied: { ...record.supplied, ...fingerprints(worktree.path, rebuilt) } });
}

function isSame(a: string, b: string): boolean {
  if (!isRegularFile(a) || !isRegularFile(b)) return false;
  const { size } = statSync(a);
  return size <= MAX_COMPARED_BYTES && size === statSync(b).size && readFileSync(a).equals(readFileSync(b));
}
