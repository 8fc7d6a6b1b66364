import { logFailure } from "../../config/failure-log.ts";
import { createFile, removeFile } from "../../disk/disk.ts";
import { waitFor } from "../../disk/watch.ts";
import { BusError, bestEffort, resultOrError } from "../../errors.ts";
import { sleep } from "../../sleep.ts";
import { exists } from "../../system/files.ts";
import { LISTS_PROCESSES_SLOWLY } from "../../system/platform.ts";
import { thisProcess } from "../../system/processes/identity.ts";
import { FAMILIES } from "../../vendors/table.ts";
import { cancelRun } from "../cancel.ts";
import type { Descriptor } from "../descriptors.ts";
import type { Turn } from "../drivers/driver.ts";
import { permissionVariables } from "../environment.ts";
import { keepTrying } from "../keep-trying.ts";
import { endTurn, type KnownEnding, runningRuns } from "../lifecycle.ts";
import { promptPath } from "../output.ts";
import { leaveAndReport } from "../participant.ts";
import { keepEnvironment } from "../persons-environment.ts";
import { contains } from "../policy.ts";
import { type CancelRequest, cancelledEnding, isRunning, lastTurn, type Run, withLastTurn } from "../run.ts";
import { spawnBackground } from "../spawn-internal.ts";
import type { TurnSpec } from "../start.ts";
import { readRun, readSlot, readStored, runPaths, type Store, saveRun, saveSlot, withRunLock } from "../store.ts";
import { changesOf } from "../worktree/changes.ts";
import { Supervision } from "./supervision.ts";
import { type Verdict, verdictOf, verdictOfError } from "./verdict.ts";

const RENEW_MS = LISTS_PROCESSES_SLOWLY ? 5_000 : 2_000;
const PROTOCOL_CANCEL_MS = 2_000;
/** Longer than the ten minutes that agents let a silent shell command run. */
const defaultIdleMs = ({ family }: Descriptor): number => FAMILIES[family]?.idleTimeoutMs ?? 15 * 60_000;

/** Runs the latest turn of a run to its end. This is all that a supervisor process does. */
export async function supervise(store: Store, id: string): Promise<void> {
  const run = withRunLock(store, id, () => takeSlot(store, id));
  if (!run) return;
  const guard = spawnBackground("guard", store, id);
  const [latest, ending] = await runTurn(store, run).catch((error): [Run, KnownEnding] => {
    logFailure("supervisor", error, { bus: run.bus?.root, who: id });
    return [run, verdictOfError(error)];
  });
  const changes = changesOf(store, run);
  const { record } = runPaths(store, id);
  // On a full disk our guard could do no better, and would not know how the turn ended.
  const job = { source: "supervisor", bus: run.bus?.root, who: id, needs: [record] };
  if (exists(record)) await keepTrying(job, () => endOwnTurn(store, latest, { ...ending, changes }));
  else reportLostRecord(store, latest);
  guard.kill("SIGKILL");
}

function endOwnTurn(store: Store, run: Run, ending: KnownEnding): void {
  const { id } = run;
  withRunLock(store, id, () => {
    // Where we cannot be seen, a long pause is taken for our death, and the run may have moved on.
    if (readSlot(store, id)?.supervisor.pid === process.pid && isSameTurn(readRun(store, id), run)) {
      endTurn(store, run, ending);
    }
  });
}

/** With its record deleted, nobody else could take the run off its bus or tell its parent. */
function reportLostRecord(store: Store, run: Run): void {
  const error = `Its record in ${store.dir} was deleted while it ran, and its answer with it. Start a new run.`;
  const ending = { status: "failed", error, cause: "other", endedAt: new Date().toISOString() } as const;
  leaveAndReport(store, withLastTurn(run, { ending }));
}

async function runTurn(store: Store, run: Run): Promise<[Run, KnownEnding]> {
  const paths = runPaths(store, run.id);
  const spec = readStored<TurnSpec>(paths.spec);
  if (!spec) throw new BusError("run_refused", "The process that was starting this run died. Nothing was run.");
  removeFile(paths.spec);
  keepEnvironment(store, run.id);
  const turn = new Supervision(store, run, spec);
  // For the person to read later. The run can do without it.
  bestEffort(() => createFile(store, promptPath(store, run.id, run.turns.length), spec.prompt));
  const unwatch = watchOver(store, turn, spec);
  const driving = drive(turn, spec).catch((error) => {
    if (!(error instanceof BusError)) turn.fail(error);
    return verdictOfError(error);
  });
  const stopped = await Promise.race([turn.stopped, driving.then(() => undefined)]);
  const verdict = stopped ?? (await driving);
  turn.stop(verdict);
  turn.keepEnding(verdict);
  if (stopped) await interrupt(store, turn, driving, spec.graceMs, stopped);
  else await turn.descendants.stop(spec.graceMs);
  unwatch();
  const ending = turn.close(verdict);
  return [turn.run, ending];
}

function isSameTurn(stored: Run | undefined, ours: Run): boolean {
  return stored !== undefined && isRunning(stored) && stored.turns.length === ours.turns.length;
}

/** Its starter may have died before it took the slot for us, and the turn may have been ended since. */
function takeSlot(store: Store, id: string): Run | undefined {
  const run = readRun(store, id);
  const holder = readSlot(store, id)?.supervisor.pid;
  if (!run || !isRunning(run) || (holder !== undefined && holder !== process.pid)) return undefined;
  saveSlot(store, id, thisProcess());
  saveRun(store, run);
  return run;
}

async function drive(supervision: Supervision, { descriptor, prompt }: TurnSpec): Promise<Verdict> {
  const { cwd, permission, mode, model, effort, conversation, writableDirs = [] } = supervision.run;
  const mcpServers = (supervision.run.mcpServers ?? []).map((server) => ({
    ...server,
    env: { ...server.env, ...permissionVariables(permission) },
  }));
  const { url, command } = descriptor;
  const args = command.args ?? [];
  const trusted = descriptor.trustedCwd?.some((folder) => contains(folder, cwd)) ?? false;
  const turn: Turn = { prompt, cwd, permission, mode, model, effort, mcpServers, writableDirs, url, args, trusted };
  const driver = await FAMILIES[descriptor.family]?.driver(mode);
  if (!driver)
    return verdictOf(
      { error: `This release has no driver for the family ${descriptor.family}.`, cause: "cannot_start" },
      descriptor,
    );
  const note = (text: string): void => supervision.emit({ type: "status", text });
  if (lastTurn(supervision.run).resumed === false) note("There is no conversation to resume, so a new one begins.");
  let outcome = await supervision.attempt(() => driver({ ...turn, conversation: conversation?.id }, supervision));
  // Nobody chose to continue a wake's conversation, so one that is full can give way to a new one.
  const isFull =
    supervision.run.wokenAs && !supervision.hasUsedTools && verdictOf(outcome, descriptor).cause === "too_long";
  if (conversation && (outcome.cannotResume || isFull)) {
    note(`The conversation could not be resumed, so a new one begins. ${outcome.error ?? ""}`);
    supervision.conclude(undefined);
    await supervision.descendants.stop(0);
    supervision.startAfresh();
    outcome = await supervision.attempt(() => driver(turn, supervision));
  }
  return verdictOf(outcome, descriptor);
}

/** Sets up everything that can end a turn from outside, and gives the function that takes it down. */
function watchOver(store: Store, turn: Supervision, { descriptor }: TurnSpec): () => void {
  const { id, timeoutMs, idleTimeoutMs = descriptor.idleTimeoutMs ?? defaultIdleMs(descriptor) } = turn.run;
  const paths = runPaths(store, id);
  const over = new AbortController();
  const advice = turn.run.wokenAs ? "" : " Continue with agents send, or start a run with a longer limit.";
  const timeOut = (error: string): void => turn.timeOut(error + advice);

  waitFor(
    () => [paths.turn],
    () => readStored<CancelRequest>(paths.cancel),
    { signal: over.signal },
  ).then(
    (request) => turn.stop(cancelledEnding(request ?? {})),
    (error) => over.signal.aborted || turn.fail(error),
  );
  for (const name of ["SIGTERM", "SIGINT", "SIGHUP"])
    process.on(name, () => turn.stop(cancelledEnding({ reason: `its supervisor got ${name}` })));
  for (const name of ["uncaughtException", "unhandledRejection"]) process.on(name, (error) => turn.fail(error));
  const deadline = timeoutMs
    ? setTimeout(timeOut, timeoutMs, `The turn passed its timeoutMs of ${timeoutMs}.`)
    : undefined;
  const tickMs = Math.min(RENEW_MS, Math.max(25, idleTimeoutMs / 4 || RENEW_MS));
  let lastTick = Date.now();
  const ticker = setInterval(() => {
    // The machine slept, and the agent with it.
    if (Date.now() - lastTick > tickMs + 30_000) turn.idleness.reset();
    if (turn.permits.isWaiting) turn.idleness.reset();
    lastTick = Date.now();
    turn.renew();
    const idleMs = turn.idleness.measure();
    if (idleTimeoutMs && idleMs >= idleTimeoutMs)
      timeOut(`The agent was idle for its idleTimeoutMs of ${idleTimeoutMs}.`);
  }, tickMs);
  return () => {
    over.abort();
    clearTimeout(deadline);
    clearInterval(ticker);
  };
}

/** The protocol's own cancel, then signals, for this run and for those that it started. */
async function interrupt(
  store: Store,
  turn: Supervision,
  driving: Promise<unknown>,
  graceMs: number,
  { cancelledBy: by }: Verdict,
): Promise<void> {
  const { id } = turn.run;
  const within = (ms: number, work: Promise<unknown>): Promise<unknown> => Promise.race([work, sleep(ms)]);
  const cancelChildren = async (): Promise<void> => {
    // A failure to read some other run must not leave our own agent running.
    const running = resultOrError(() => runningRuns(store));
    if (running instanceof Error) return logFailure("supervisor", running, { bus: turn.run.bus?.root, who: id });
    const children = running.filter(({ parentRun }) => parentRun === id);
    await Promise.allSettled(children.map((child) => cancelRun(store, child.id, `${id} was stopped`, graceMs, by)));
  };
  // Noted first, since they lose their parent when the agent exits.
  turn.descendants.find();
  const children = cancelChildren();
  if (turn.cancelInProtocol) {
    await within(PROTOCOL_CANCEL_MS, Promise.allSettled([Promise.resolve().then(turn.cancelInProtocol), driving]));
  }
  await turn.descendants.stop(graceMs);
  // The driver reads what the agent wrote last, which may contain its usage.
  await within(500, driving);
  await children;
  await cancelChildren();
}
