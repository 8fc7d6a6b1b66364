import { lstatSync } from "node:fs";
import { RUN_ID } from "../bus/layout.ts";
import type { Sweep } from "../bus/upkeep/sweep.ts";
import { removeFile, removeTree, temporaryPath } from "../disk/disk.ts";
import { abandonedTemporaries } from "../disk/leftovers.ts";
import { linesForward } from "../disk/lines.ts";
import { rename } from "../disk/link.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { bestEffort, explain, resultOrError, systemCode } from "../errors.ts";
import { exists, listNames } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { liveness } from "../system/processes/identity.ts";
import { currentRun } from "./lifecycle.ts";
import { hasUnsentReply } from "./replies.ts";
import { busRootOf, lastTurn, type Run } from "./run.ts";
import { readRun, recentPath, runPaths, type Store, withRunLock, withStoreLock } from "./store.ts";
import { hasUnreadAnswer } from "./unread-answer.ts";
import { allRecords, nameOf } from "./worktree/record.ts";
import { deleteWorktree, unsavedWork } from "./worktree/remove.ts";

/** Making a worktree never takes this long, so one that is older and has no run was left by a kill. */
const ORPHAN_MS = 3_600_000;

export interface RunSweep extends Pick<Sweep, "before" | "dryRun" | "all" | "problems" | "kept"> {
  /** The root of the bus, or the folder that gc was run in when there is none. */
  readonly folder: string;
}

/** Whether it was started from the bus at `folder`, or with no bus from somewhere in `folder`. */
export function belongsTo(run: Run, folder: string): boolean {
  const root = busRootOf(run);
  return root === undefined ? isWithin(run.worktree?.source ?? run.cwd, folder) : root === folder;
}

const runIds = (store: Store): string[] => listNames(store.dir).filter((name) => RUN_ID.test(name));
const hasEndedBy = (run: Run, time: number): boolean => Date.parse(lastTurn(run).ending?.endedAt ?? "") <= time;

/** Removes the runs that ended before the cut-off and contain nothing that exists nowhere else. Gives how many. */
export function cleanRuns(store: Store, sweep: RunSweep): number {
  let removed = 0;
  for (const id of runIds(store)) {
    let outcome = resultOrError(() => cleanRun(store, id, sweep));
    if (["ENOSPC", "EDQUOT"].includes(systemCode(outcome) ?? "")) {
      makeRoom(store, id, sweep);
      outcome = resultOrError(() => cleanRun(store, id, sweep));
    }
    if (outcome instanceof Error) sweep.problems.add(explain(outcome).message);
    else if (outcome) removed++;
  }
  if (sweep.dryRun || !exists(store.dir)) return removed;
  cleanOrphans(store, sweep);
  for (const leftover of abandonedTemporaries(store)) bestEffort(leftover.remove);
  if (removed > 0) bestEffort(() => forgetRemoved(store));
  return removed;
}

function cleanRun(store: Store, id: string, sweep: RunSweep): boolean {
  const { folder } = runPaths(store, id);
  const stored = readRun(store, id);
  if (!sweep.all && !(stored && belongsTo(stored, sweep.folder))) return false;
  const run = sweep.dryRun ? stored : currentRun(store, id);
  // With its record lost, only the folder tells its age.
  const isOld = run
    ? hasEndedBy(run, sweep.before)
    : (lstatSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Number.NaN) <= sweep.before;
  if (!isOld) return false;
  const reason = run && whyKept(store, run);
  if (reason) sweep.kept.set(id, reason);
  if (reason || sweep.dryRun) return !reason;
  const grave = temporaryPath(store);
  const isBuried = withRunLock(store, id, () => {
    // A follow-up may have begun.
    if (!exists(folder) || readRun(store, id)?.turns.length !== run?.turns.length) return false;
    if (run?.worktree) deleteWorktree(store, run.worktree, "if-unused");
    withStoreLock(store, () => rename(folder, grave));
    return true;
  });
  removeTree(grave);
  return isBuried;
}

function whyKept(store: Store, run: Run): string | undefined {
  const { id, worktree, task } = run;
  if (task && exists(task.job))
    return `work has not finished its task ${task.id}. If it has stopped, see: agent-bus status`;
  if (hasUnsentReply(store, id)) return "its answer has not reached the bus. See why with: agent-bus doctor";
  const unsaved = worktree && unsavedWork(store, worktree);
  const cure = worktree?.closed ? "Take what you need, then use" : `Use agents land ${id}, or`;
  if (unsaved) return `its worktree holds ${unsaved}. ${cure} agents discard ${id}`;
  return hasUnreadAnswer(store, run)
    ? `nobody has read its answer. Read it with: agent-bus agents wait ${id}`
    : undefined;
}

/** A lock needs room on the disk. So a run's events are removed first: they are large, and its answer is stored apart. */
function makeRoom(store: Store, id: string, { before }: RunSweep): void {
  const run = readRun(store, id);
  const turn = run && lastTurn(run);
  if (turn && Date.parse(turn.ending?.endedAt ?? turn.startedAt) > before) return;
  const { index, events } = runPaths(store, id);
  for (const path of [index, events]) removeFile(path);
}

/** The worktrees that no run names: their maker was killed, or their run's record is lost. */
function cleanOrphans(store: Store, sweep: RunSweep): void {
  let named: Set<string | undefined> | undefined;
  for (const { worktree, createdAt, maker, job } of allRecords(store)) {
    const mayBeInMaking = !maker || liveness(maker) !== "dead";
    const isOld = Date.parse(createdAt) <= Math.min(sweep.before, Date.now() - (mayBeInMaking ? ORPHAN_MS : 0));
    if (!isOld || !(sweep.all || isWithin(worktree.source, sweep.folder))) continue;
    if ((job && exists(job)) || readRun(store, nameOf(worktree))) continue;
    // A task's worktree does not have the name of its runs.
    if (job) named ??= new Set(runIds(store).map((id) => readRun(store, id)?.worktree?.path));
    if (named?.has(worktree.path)) continue;
    const unsaved = unsavedWork(store, worktree);
    if (unsaved) sweep.kept.set(worktree.path, `it holds ${unsaved}`);
    const failure = !unsaved && resultOrError(() => deleteWorktree(store, worktree, "if-unused"));
    if (failure instanceof Error) sweep.problems.add(explain(failure).message);
  }
}

function forgetRemoved(store: Store): void {
  withStoreLock(store, () => {
    const kept = [...linesForward(recentPath(store))].filter(({ text }) => exists(runPaths(store, text).folder));
    replaceUnflushed(store, recentPath(store), kept.map(({ text }) => `${text}\n`).join(""));
  });
}
