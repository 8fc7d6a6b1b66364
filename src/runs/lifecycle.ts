import { logFailure } from "../config/failure-log.ts";
import { createFile, removeFile, removeTree } from "../disk/disk.ts";
import { leaseStatus } from "../disk/lease.ts";
import { linesBackward } from "../disk/lines.ts";
import { type WaitOptions, waitFor } from "../disk/watch.ts";
import { BusError, bestEffort } from "../errors.ts";
import { exists, listNames } from "../system/files.ts";
import { confirmedLiveness } from "../system/processes/identity.ts";
import { didYouMean, quote } from "../text.ts";
import { leaveAndReport } from "./participant.ts";
import { type CancelRequest, cancelledEnding, type Ending, isRunning, type Run, withLastTurn } from "./run.ts";
import {
  activeFolder,
  readRun,
  readSlot,
  readStored,
  recentPath,
  runPaths,
  type Slot,
  type Store,
  saveRun,
  withRunLock,
  withStoreLock,
} from "./store.ts";
import { killAbandoned } from "./supervisor/descendants.ts";
import { noteIfFailed } from "./unseen-failures.ts";
import { changesOf } from "./worktree/changes.ts";

/** A turn's ending, which its supervisor keeps in the store from the moment that it is known. */
export type KnownEnding = Omit<Ending, "endedAt">;

/** Every turn ends here, once, whether its supervisor ends it or is found dead. The caller owns the run's lock. */
export function endTurn(store: Store, run: Run, ending: KnownEnding): Run {
  const ended = withLastTurn(run, { ending: { ...ending, endedAt: new Date().toISOString() } });
  const paths = runPaths(store, run.id);
  // Before the record, so that whoever sees the run ended also finds its report.
  if (run.bus && !exists(paths.reported)) {
    leaveAndReport(store, ended);
    bestEffort(() => createFile(store, paths.reported, ""));
  }
  withStoreLock(store, () => {
    // Before the record, after which nobody would finish the job for us. Two of them contain keys.
    for (const path of [paths.environment, paths.spec, paths.approval]) if (exists(path)) removeFile(path);
    noteIfFailed(store, ended);
    saveRun(store, ended);
    removeFile(paths.slot);
    bestEffort(() => removeTree(paths.turn));
  });
  return ended;
}

/** Off Linux a supervisor that has died may pass for alive until its lease ends, unless we `confirm`, which is slow. */
function isSupervised(slot: Slot | undefined, confirm = false): boolean {
  if (!slot || leaseStatus(slot.supervisor, slot.at) === "dead") return false;
  return !confirm || confirmedLiveness(slot.supervisor) !== "dead";
}

/** Ends a turn whose supervisor is gone, and kills its agent. The caller owns the run's lock. */
export function endIfSupervisorDied(store: Store, id: string, confirm = false): Run | undefined {
  const paths = runPaths(store, id);
  const [run, slot] = withStoreLock(store, () => {
    const run = readRun(store, id);
    if (!run || !isRunning(run)) removeFile(paths.slot);
    return [run, readSlot(store, id)] as const;
  });
  if (!run || !isRunning(run) || isSupervised(slot, confirm)) return run;
  const leftRunning = slot && killAbandoned(store, id, slot);
  const error = `The run's supervisor died${leftRunning ? `. ${leftRunning}` : ", so its agent was stopped."}${run.wokenAs ? "" : " Continue with agents send, or start a new run."}`;
  logFailure("supervisor", "A run's supervisor died.", { bus: run.bus?.root, who: id });
  const known = readStored<{ v: 1; ending: KnownEnding }>(paths.ending)?.ending;
  const request = readStored<CancelRequest>(paths.cancel);
  const otherwise = request ? cancelledEnding(request) : ({ status: "failed", error, cause: "killed" } as const);
  return endTurn(store, run, { ...(known ?? otherwise), leftRunning, changes: changesOf(store, run) });
}

/** Frees the slots that no live supervisor has. Whoever will not look again must `confirm`. */
export function freeDeadSlots(store: Store, { confirm = false } = {}): void {
  for (const id of listNames(activeFolder(store))) {
    if (!isSupervised(readSlot(store, id), confirm))
      withRunLock(store, id, () => endIfSupervisorDied(store, id, confirm));
  }
}

/** The run as it really stands, or undefined when there is none. */
export function currentRun(store: Store, id: string): Run | undefined {
  const run = readRun(store, id);
  if (!run || !isRunning(run) || isSupervised(readSlot(store, id))) return run;
  return withRunLock(store, id, () => endIfSupervisorDied(store, id));
}

export function getRun(store: Store, typed: string): Run {
  const id = typed.trim().toLowerCase();
  const run = currentRun(store, id);
  if (run) return run;
  throw new BusError(
    "unknown_run",
    `sessionId ${quote(typed)} names no run.${didYouMean(id, recentIds(store, 20))} Use an id that agents run gave or agents status lists; gc removes old runs.`,
  );
}

export function runningRuns(store: Store): Run[] {
  return listNames(activeFolder(store))
    .flatMap((id) => currentRun(store, id) ?? [])
    .filter(isRunning);
}

/** The runs that most recently began a turn, newest first. */
export function recentIds(store: Store, limit: number): string[] {
  const ids = new Set<string>();
  for (const { text } of linesBackward(recentPath(store))) if (ids.add(text).size >= limit) break;
  return [...ids];
}

/** Running runs first, then the latest that have ended, up to `limit` of those. */
export function listRuns(store: Store, limit: number): Run[] {
  const running = runningRuns(store);
  const others = recentIds(store, limit + running.length).filter((id) => !running.some((run) => run.id === id));
  return [...running, ...others.slice(0, limit).flatMap((id) => currentRun(store, id) ?? [])];
}

/** Something else that ends a wait, and the folders in which it shows. */
interface Interruption {
  readonly folders: readonly string[];
  hasCome(): boolean;
}

/** Waits until all or any of the runs have ended, or the interruption comes. False when the time ran out first. */
export async function waitForRuns(
  store: Store,
  ids: readonly string[],
  until: "all" | "any",
  options: WaitOptions,
  interruption?: Interruption,
): Promise<boolean> {
  const hasEnded = (id: string): boolean => !isRunning(getRun(store, id));
  const folders = [...ids.map((id) => runPaths(store, id).folder), ...(interruption?.folders ?? [])];
  const look = (): true | undefined =>
    (until === "all" ? ids.every(hasEnded) : ids.some(hasEnded)) || interruption?.hasCome() || undefined;
  return (await waitFor(() => folders, look, options)) ?? false;
}
