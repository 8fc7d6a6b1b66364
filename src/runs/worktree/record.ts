// What we know of a worktree beyond its run's record. It lies in the run store, where no agent can change it.

import { basename, dirname } from "node:path";
import { withLock } from "../../disk/lock.ts";
import { replace } from "../../disk/publish.ts";
import { sha256 } from "../../hash.ts";
import { listNames, pathOf } from "../../system/files.ts";
import { Git } from "../../system/git/git.ts";
import type { ProcessId } from "../../system/processes/identity.ts";
import type { Worktree } from "../run.ts";
import { readStored, type Store } from "../store.ts";

export interface Submodule {
  /** From the top of the worktree. */
  readonly path: string;
  readonly gitDir: string;
  /** The commit that we checked out in it. */
  readonly commit: string;
  /** The commits that it came with, by their newest. */
  readonly tips: readonly string[];
}

export interface WorktreeRecord {
  readonly v: 1;
  readonly worktree: Worktree;
  readonly createdAt: string;
  /** The process that made it, and then starts its run. */
  readonly maker?: ProcessId | undefined;
  /** False until it is ready for an agent. Before that it contains nobody's work. */
  readonly isReady: boolean;
  /** It has landed, and is now a plain folder with only the files that no commit took. */
  readonly isStripped?: boolean | undefined;
  /** The file of the job that `work` made it for. It is in use while that exists. */
  readonly job?: string | undefined;
  readonly submodules: readonly Submodule[];
  /** The files that were copied in or prepared, each with its `fingerprint` as we left it. */
  readonly supplied: Readonly<Record<string, string>>;
}

export const nameOf = ({ path }: Worktree): string => basename(path);
const recordsFolder = ({ dir }: Store): string => pathOf(dir, "worktrees");
export const recordPath = (store: Store, worktree: Worktree): string =>
  pathOf(recordsFolder(store), `${nameOf(worktree)}.json`);

/** A worktree with no record was given nothing. */
export function readRecord(store: Store, worktree: Worktree): WorktreeRecord {
  const stored = readStored<WorktreeRecord>(recordPath(store, worktree));
  return stored ?? { v: 1, worktree, createdAt: "", isReady: true, submodules: [], supplied: {} };
}

export function saveRecord(store: Store, record: WorktreeRecord): void {
  replace(store, recordPath(store, record.worktree), JSON.stringify(record));
}

export function allRecords(store: Store): WorktreeRecord[] {
  const folder = recordsFolder(store);
  return listNames(folder).flatMap((file) => readStored<WorktreeRecord>(pathOf(folder, file)) ?? []);
}

export const gitIn = ({ path, gitDir }: Worktree): Git => new Git(path, gitDir);
export const commonDirOf = ({ gitDir }: Worktree): string => dirname(dirname(gitDir));

/** Git reads every worktree's files as it adds one, and fails on one that is half made or half removed. */
export function withRepositoryLock<T>(store: Store, commonDir: string, action: () => T): T {
  return withLock(store, `git-${sha256(commonDir, 16)}`, action);
}
