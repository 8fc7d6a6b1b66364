// Gets one turn of an agent for a job: adopts it or starts it, and starts it again where that costs no attempt.
import { mkdirSync } from "node:fs";
import { readConfig } from "../config/config.ts";
import { waitFor } from "../disk/watch.ts";
import { BusError } from "../errors.ts";
import { lowest } from "../permission.ts";
import { findDescriptor } from "../runs/descriptors.ts";
import { currentRun, runningRuns, waitForRuns } from "../runs/lifecycle.ts";
import { busEnvironmentFor } from "../runs/participant.ts";
import { type Ending, isRunning, lastTurn, type Run, statusOf } from "../runs/run.ts";
import { continueRun, startRun } from "../runs/start.ts";
import { activeFolder, readRun } from "../runs/store.ts";
import { folderIn } from "../runs/worktree/create.ts";
import { exists } from "../system/files.ts";
import { span } from "../text.ts";
import { type Assignment, setDoing, type Work } from "./context.ts";
import { limitsOfTask } from "./task-limits.ts";
import { showOnTask } from "./task-note.ts";

type Role = "author" | "reviewer";

export interface EndedTurn {
  readonly run: Run;
  readonly ending: Ending;
}

export async function takeTurn(
  work: Work,
  assignment: Assignment,
  role: Role,
  prompt: () => string,
): Promise<EndedTurn> {
  const { store, pool } = work;
  const { job, task } = assignment;
  for (;;) {
    const { turn } = job.record;
    const known = turn && currentRun(store, turn.run);
    const adopted = known && turn && known.turns.length >= turn.number ? known : undefined;
    const { id, agent } = adopted ?? (await startWhenFree(work, assignment, role, prompt));
    if (role === "reviewer") job.note({ review: id });
    showOnTask(work, assignment);
    setDoing(assignment, role === "author" ? agent : `${agent} reviews`);
    const hadEnded = adopted && !isRunning(adopted);
    // One that was stopped is about to be started again, which is told then.
    if (role === "author" && !(hadEnded && statusOf(adopted) === "cancelled")) {
      const text = `${adopted ? "goes on with" : "started"} ${agent} (${id})`;
      work.tell({ kind: "started", task: task.id, text });
    }
    await waitForRuns(store, [id], "all", { signal: work.interrupted });
    work.throwIfStopped();
    const run = readRun(store, id);
    const ending = run && lastTurn(run).ending;
    if (!run || !ending) continue;
    const { status, cause, cancelledBy, error = "" } = ending;
    // A `resume` may have ended the pause before we saw it.
    if (cancelledBy?.isStop && !hadEnded) throw new BusError("paused", "It was stopped with agent-bus stop.");
    if (status === "completed") pool.noteCompleted(agent);
    if (cause === "usage_limit") {
      const wait = span(pool.noteLimit(agent, ending) - Date.now());
      work.tell({ kind: "note", task: task.id, text: `${agent} has reached its usage limit, and rests for ${wait}` });
    } else if (cause === "login" && !adopted) {
      pool.noteLoggedOut(agent, error);
      work.tell({ kind: "note", task: task.id, text: `${agent} cannot sign in, and gets no further task` });
    } else {
      // What stopped the last `work`, such as a restart of the machine, stopped its runs too.
      const wasStopped = hadEnded && (status === "cancelled" || cause === "killed");
      if (!wasStopped && !(adopted && (cause === "cannot_start" || cause === "login"))) return { run, ending };
    }
    job.save({ turn: undefined, ...(role === "author" && { run: id, interruption: "It was stopped from outside." }) });
  }
}

async function startWhenFree(work: Work, assignment: Assignment, role: Role, prompt: () => string): Promise<Run> {
  const tryToStart = (): Run | undefined => {
    const agent = work.pool.firstFree(
      role === "author" ? preferredAgents(work, assignment) : [work.order.reviewer ?? ""],
    );
    if (typeof agent === "number") {
      setDoing(assignment, `waits for a usage limit to end at ${new Date(agent).toTimeString().slice(0, 5)}`);
      return undefined;
    }
    setDoing(assignment, "waits for a free slot");
    try {
      return hasRoom(work) ? start(work, assignment, role, agent, prompt()) : undefined;
    } catch (error) {
      // Another process took the last slot first.
      if (error instanceof BusError && error.code === "too_many_runs") return undefined;
      throw error;
    }
  };
  return (await waitFor(() => [activeFolder(work.store)], tryToStart, { signal: work.halted })) as Run;
}

/** A task stays with its agent, and else goes to the next. A new one goes to the agent that has the fewest. */
function preferredAgents({ order: { agents }, active }: Work, { job }: Assignment): string[] {
  const own = agents.indexOf(job.record.agent ?? "");
  if (own >= 0) return [...agents.slice(own), ...agents.slice(0, own)];
  const load = (agent: string): number => [...active].filter((each) => each.job.record.agent === agent).length;
  return [...agents].sort((a, b) => load(a) - load(b));
}

function hasRoom({ store, order }: Work): boolean {
  const running = runningRuns(store);
  const free = readConfig().agents.maxConcurrent - running.length;
  // The last slot is taken all the same when no task would otherwise be worked on.
  return free > (order.sparesSlot && running.some(({ task }) => task) ? 1 : 0);
}

function start({ order, bus, store }: Work, { task, job }: Assignment, role: Role, agent: string, prompt: string): Run {
  const { worktree } = job.record;
  const isAuthor = role === "author";
  const permission = isAuthor ? lowest(order.permission, limitsOfTask(bus, task).permission) : "read-only";
  const { agents: config } = readConfig();
  const descriptor = findDescriptor(config, agent);
  if (isAuthor && descriptor.permissions?.includes(permission) === false)
    throw new BusError(
      "not_allowed",
      `Its author allows ${permission} at most, and that cannot be enforced for ${agent}. Add the task yourself, or use another agent.`,
    );
  // Git keeps no empty folder, and an agent may have removed its own.
  if (worktree && exists(worktree.path)) mkdirSync(folderIn(worktree), { recursive: true });
  const hops = Math.max(order.hops, task.hops ?? 0) || undefined;
  const prepare = (planned: Run): Run => {
    // Before the run exists, so that no run can exist that the next `work` does not know of.
    job.save({ turn: { run: planned.id, number: planned.turns.length }, ...(isAuthor && { agent }) });
    return {
      ...planned,
      ...busEnvironmentFor(bus, planned.id, { id: planned.id, hops }, order.starter),
      // With no parent here, it reports to nobody by mail.
      bus: { root: bus.root },
      task: { id: task.id, job: job.path },
      timeoutMs: order.run.timeoutMs,
      maxTokens: order.run.maxTokens,
      depth: order.depth,
      hops,
      cwd: worktree ? folderIn(worktree) : planned.cwd,
      worktree: isAuthor ? worktree : undefined,
    };
  };
  // The policy was applied to the starter when it gave the order.
  const caller = { cwd: order.source, actsForUser: true };
  const earlier = isAuthor ? readRun(store, job.record.run ?? "") : undefined;
  const goesOn =
    earlier?.agent === agent &&
    earlier.permission === permission &&
    earlier.model === (order.run.model || descriptor.model) &&
    JSON.stringify([earlier.allow, earlier.ask]) === JSON.stringify([order.run.allow, order.run.ask]) &&
    earlier.worktree?.path === worktree?.path &&
    lastTurn(earlier).ending?.cause !== "too_long";
  if (goesOn) return continueRun(config, earlier.id, prompt, caller, prepare);
  const options = isAuthor ? order.run : {};
  return startRun(config, { ...options, agent, prompt, cwd: order.source, permission }, caller, prepare);
}
