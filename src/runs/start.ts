import { busPath } from "../bus/layout.ts";
import { leave } from "../bus/participants/ending.ts";
import { type AgentsConfig, readConfig } from "../config/config.ts";
import { openBus } from "../config/which-bus.ts";
import { createFile, ensureFolder, newToken, removeFile, removeTree } from "../disk/disk.ts";
import { append } from "../disk/publish.ts";
import type { ErrorCode } from "../error-codes.ts";
import { BusError, bestEffort } from "../errors.ts";
import type { Permission } from "../permission.ts";
import { exists, listNames } from "../system/files.ts";
import { processId } from "../system/processes/identity.ts";
import { thisProgram } from "../system/this-program.ts";
import { configPath } from "../system/user-folders.ts";
import { plural, quote, shorten } from "../text.ts";
import { resolveProgram } from "./agent-program.ts";
import { allowanceFor, checkAllowance } from "./allowance.ts";
import { overBudget } from "./budget.ts";
import { type Descriptor, findDescriptor, whyBarred } from "./descriptors.ts";
import type { Mode } from "./drivers/driver.ts";
import { endIfSupervisorDied, freeDeadSlots, getRun } from "./lifecycle.ts";
import { joinBus } from "./participant.ts";
import { isPaused, PAUSED } from "./pause.ts";
import {
  type Caller,
  callingRun,
  checkAbilities,
  checkDepth,
  checkOutsidePrivateFolders,
  checkWord,
  chooseCwd,
  choosePermission,
} from "./policy.ts";
import type { Allowance, RunOptions } from "./run.ts";
import { busRootOf, isRunning, type Run, type RunEnvironment, type TurnRecord } from "./run.ts";
import { spawnBackground } from "./spawn-internal.ts";
import {
  activeFolder,
  createStore,
  recentPath,
  runPaths,
  type Store,
  saveRun,
  saveSlot,
  withRunLock,
  withStoreLock,
} from "./store.ts";
import { markAnswerUnread } from "./unread-answer.ts";
import { deleteWorktree } from "./worktree/remove.ts";

const MAX_PROMPT_BYTES = 10 * 1024 * 1024;

export interface RunRequest extends RunEnvironment, RunOptions {
  readonly agent: string;
  readonly prompt: string;
  readonly cwd?: string | undefined;
  readonly mode?: Mode | undefined;
  readonly permission?: Permission | undefined;
}

/** What the supervisor needs for one turn besides the run's record. It is deleted once read, since it contains the agent's keys. */
export interface TurnSpec extends Allowance {
  readonly v: 1;
  readonly prompt: string;
  readonly descriptor: Descriptor;
  readonly program: readonly string[];
  readonly graceMs: number;
}

/** Checks a request against the policy, and gives the record that `beginTurn` would start. Changes nothing. */
function planRun(config: AgentsConfig, store: Store, request: RunRequest, caller: Caller) {
  const { prompt, agent, ...settings } = request;
  checkPrompt(prompt);
  const descriptor = findDescriptor(config, agent);
  const parent = caller.actsForUser ? undefined : callingRun(store);
  const run: Run = {
    ...settings,
    v: 1,
    id: freeId(store),
    agent: descriptor.id,
    depth: checkDepth(config, parent),
    parentRun: parent?.id,
    hops: parent?.hops,
    cwd: chooseCwd(config, request.cwd, caller),
    permission: choosePermission(config, request.permission, caller, parent),
    mode: request.mode ?? "spawn",
    model: checkWord("model", request.model || descriptor.model),
    effort: checkWord("effort", request.effort),
    turns: [{ startedAt: new Date().toISOString(), title: shorten(prompt.trimStart(), 100) }],
  };
  const program = programFor(config, descriptor);
  checkAbilities(descriptor, run.permission, run.mode);
  const over = overBudget(readConfig(), store);
  if (over) throw new BusError("over_budget", over.text);
  // A wake's or a `work`'s flags were checked when given, and a sender or a task may have lowered the permission since.
  const given = caller.actsForUser ? {} : checkAllowance(descriptor, run.permission, run);
  const allowance = allowanceFor(descriptor, run.permission, run.cwd, { ...run, ...given });
  const spec: TurnSpec = { v: 1, prompt, descriptor, program, graceMs: config.graceMs, ...allowance };
  return { run: { ...run, ...given }, spec };
}

/** Adds to a run that the policy has passed, before it begins: a place on a bus, a worktree. */
type Prepare = (run: Run, store: Store) => Run;

/** Starts a run and returns at once. */
export function startRun(config: AgentsConfig, request: RunRequest, caller: Caller, prepare: Prepare): Run {
  const store = createStore(config);
  const { run: planned, spec } = planRun(config, store, request, caller);
  makeRoom(config, store);
  const run = prepare(planned, store);
  try {
    return withRunLock(store, run.id, () => beginTurn(config, store, run, spec));
  } catch (error) {
    if (run.worktree && !run.task) deleteWorktree(store, run.worktree, "if-unused");
    throw error;
  }
}

/** Adds a turn to a run that has ended. Today's policy applies, and the caller's own ceiling. */
export function continueRun(config: AgentsConfig, id: string, prompt: string, caller: Caller, prepare: Prepare): Run {
  const store = createStore(config);
  const known = getRun(store, id);
  const { agent, permission, mode, allow, ask, wokenAs } = known;
  if (wokenAs) {
    throw new BusError("run_refused", `${known.id} was a wake of ${wokenAs}. To go on, send ${wokenAs} a message.`);
  }
  if (!exists(known.cwd)) {
    throw new BusError("run_refused", `The folder of ${known.id} is gone: ${known.cwd}. Start a new run instead.`);
  }
  const cwd = known.worktree?.source ?? known.cwd;
  const { run: fresh, spec } = planRun(config, store, { agent, cwd, permission, mode, allow, ask, prompt }, caller);
  if (!isRunning(known)) makeRoom(config, store);
  return withRunLock(store, known.id, () => {
    const run = endIfSupervisorDied(store, known.id) ?? getRun(store, known.id);
    if (run.worktree?.closed) {
      throw new BusError("run_refused", `The worktree of ${run.id} was ${run.worktree.closed}. Start a new run.`);
    }
    if (isRunning(run)) {
      throw new BusError("run_busy", `sessionId "${run.id}" is still running. Wait for it or cancel it, then send.`);
    }
    const turn: TurnRecord = { ...fresh.turns[0], resumed: run.conversation !== undefined };
    const depth = Math.max(run.depth, fresh.depth);
    const { parentRun, hops } = fresh;
    const next = prepare({ ...run, depth, parentRun, hops, turns: [...run.turns, turn] }, store);
    return beginTurn(config, store, next, spec, run);
  });
}

/** Starts a turn, or leaves the run as it was `before`. The caller owns the run's lock, which the supervisor waits for. */
function beginTurn(config: AgentsConfig, durableStore: Store, run: Run, spec: TurnSpec, before?: Run): Run {
  // The supervisor flushes the record, so that the caller need not wait for the disk.
  const store = { ...durableStore, durable: false };
  const paths = runPaths(store, run.id);
  let isSaved = false;
  checkOutsidePrivateFolders(config, spec.descriptor, run.permission, run.cwd);
  try {
    withStoreLock(store, () => {
      // Under the lock, so that `stop` finds every run that its pause did not refuse.
      if (isPaused(busRootOf(run))) throw new BusError("paused", PAUSED);
      checkCap(config, store);
      if (exists(paths.turn)) removeTree(paths.turn);
      ensureFolder(store, paths.turn);
      saveRun(store, run);
      isSaved = true;
      // `work` keeps what its runs say on their task.
      if (!run.task) markAnswerUnread(store, run.id);
      saveSlot(store, run.id, processId(startSupervisor(store, run.id)));
      // Under the lock, since gc rewrites this list.
      append(store, recentPath(store), `${run.id}\n`);
    });
    joinBus(run);
    // Last, since a supervisor that finds no spec starts nothing.
    createFile(store, paths.spec, JSON.stringify(spec));
    return run;
  } catch (error) {
    bestEffort(() => {
      if (isSaved) removeFile(paths.slot);
      if (!before) removeTree(paths.folder);
      else if (isSaved) saveRun(durableStore, before);
    });
    if (isSaved) bestEffort(() => undoJoin(run));
    throw error;
  }
}

function undoJoin({ id, bus: place }: Run): void {
  if (!place) return;
  const bus = openBus(place.root);
  // First, since this alone takes it off the list, and needs no room on a full disk.
  removeFile(busPath(bus, "running", id));
  leave(bus, id);
}

function startSupervisor(store: Store, id: string): number {
  const { pid } = spawnBackground("supervise", store, id);
  if (pid !== undefined) return pid;
  throw new BusError(
    "run_refused",
    `Could not start ${thisProgram()[0]} to supervise the run. If agent-bus was moved or removed, restart this session.`,
  );
}

/** Refuses early, before a worktree is made for nothing. */
function makeRoom(config: AgentsConfig, store: Store): void {
  if (listNames(activeFolder(store)).length < config.maxConcurrent) return;
  freeDeadSlots(store);
  withStoreLock(store, () => checkCap(config, store));
}

function checkCap({ maxConcurrent }: AgentsConfig, store: Store): void {
  const ids = listNames(activeFolder(store));
  if (ids.length < maxConcurrent) return;
  throw new BusError(
    "too_many_runs",
    `Already running: ${plural(ids.length, "run")} (${ids.join(", ")}), and agents.maxConcurrent is ${maxConcurrent}. Runs are not queued: wait for one, cancel one, or raise the limit in ${configPath()}.`,
  );
}

export function programFor(config: AgentsConfig, descriptor: Descriptor): string[] {
  const refusal = (code: ErrorCode, why: string): BusError =>
    new BusError(code, `agent ${quote(descriptor.id)} cannot be run. ${why} agents probe lists those that can.`);
  const barred = whyBarred(descriptor, config);
  if (barred) throw refusal(descriptor.unsupported ? "agent_unavailable" : "run_refused", barred);
  try {
    return resolveProgram(descriptor);
  } catch (error) {
    throw error instanceof BusError ? refusal(error.code, error.message) : error;
  }
}

function checkPrompt(prompt: string): void {
  if (!/\S/.test(prompt)) {
    throw new BusError(
      "run_refused",
      "prompt is empty. Describe the whole task: the agent cannot see your conversation.",
    );
  }
  const bytes = Buffer.byteLength(prompt);
  if (bytes > MAX_PROMPT_BYTES) {
    throw new BusError(
      "too_large",
      `prompt is ${bytes} bytes, and the limit is 10 MiB. Put it in a file and name that.`,
    );
  }
}

function freeId(store: Store): string {
  const id = `run-${newToken().slice(0, 8)}`;
  return exists(runPaths(store, id).folder) ? freeId(store) : id;
}
