import { RUN_ID } from "../bus/layout.ts";
import type { Finding } from "../bus/upkeep/finding.ts";
import type { Upkeep } from "../bus/upkeep/upkeep.ts";
import { readConfig } from "../config/config.ts";
import { removeTree, temporaryPath } from "../disk/disk.ts";
import { linesForward } from "../disk/lines.ts";
import { rename } from "../disk/link.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { exists, listNames } from "../system/files.ts";
import { plural } from "../text.ts";
import { listDescriptors } from "./descriptors.ts";
import { currentRun } from "./lifecycle.ts";
import { lastTurn, type Run } from "./run.ts";
import { findStore, readRun, recentPath, runPaths, type Store, withStoreLock } from "./store.ts";
import { containsUnsavedWork, removeWorktree } from "./worktree.ts";

/** Removes the runs that ended before the time `before`, and those whose record is lost, but none with work in its worktree. Gives their ids. */
export function cleanRuns(store: Store, before: number, dryRun: boolean): string[] {
  const isOld = (run: Run | undefined): boolean => !run || Date.parse(lastTurn(run).ending?.endedAt ?? "") <= before;
  const old = listNames(store.dir).filter((id) => {
    if (!RUN_ID.test(id)) return false;
    const run = dryRun ? readRun(store, id) : currentRun(store, id);
    return isOld(run) && !(run?.worktree && containsUnsavedWork(run.worktree));
  });
  if (dryRun || old.length === 0) return old;
  const removed = old.filter((id) => {
    const grave = temporaryPath(store);
    const worktree = readRun(store, id)?.worktree;
    // Under the lock, since a follow-up may have begun.
    const buried = withStoreLock(store, () => {
      const { folder } = runPaths(store, id);
      if (!exists(folder) || !isOld(readRun(store, id))) return false;
      rename(folder, grave);
      return true;
    });
    removeTree(grave);
    if (buried && worktree) removeWorktree(worktree);
    return buried;
  });
  withStoreLock(store, () => {
    const kept = [...linesForward(recentPath(store))].filter(({ text }) => exists(runPaths(store, text).folder));
    replaceUnflushed(store, recentPath(store), kept.map(({ text }) => `${text}\n`).join(""));
  });
  return removed;
}

function checkConfig(): Finding[] {
  return [
    {
      status: "ok",
      detail: `The config is valid: ${plural(listDescriptors(readConfig().agents).length, "agent")} known`,
    },
  ];
}

export const runUpkeep: Upkeep = {
  userChecks: { agents: checkConfig },
  cleaners: {
    runs: {
      noun: "ended run",
      clean: ({ before, dryRun }) => cleanRuns(findStore(readConfig().agents), before, dryRun).length,
    },
  },
};
