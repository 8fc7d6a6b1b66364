import { statfsSync, utimesSync } from "node:fs";
import { finishTask, recordWork } from "../bus/tasks/taking.ts";
import { readConfig } from "../config/config.ts";
import { BusError, bestEffort, resultOrError } from "../errors.ts";
import { cancelRun } from "../runs/cancel.ts";
import { readAnswer } from "../runs/output.ts";
import { lastTurn } from "../runs/run.ts";
import { readRun, type Store } from "../runs/store.ts";
import { nameSome } from "../runs/worktree/changes.ts";
import { deleteWorktree } from "../runs/worktree/remove.ts";
import { exists } from "../system/files.ts";
import { oneLine, shorten } from "../text.ts";
import { closeWorktree, commitWorktree } from "./checkouts.ts";
import type { Assignment, Work } from "./context.ts";
import type { Job } from "./job.ts";
import { messageFor, STEPS } from "./steps.ts";
import { showOnTask } from "./task-note.ts";

const MAX_RESULT_BYTES = 256 * 1024;
/** What is wrong with one task. Any other error would meet every task, and ends the work. */
const OF_ONE_TASK = ["exec_failed", "not_allowed", "too_large", "land_refused"];
const FULL_DISK_BYTES = 1024 * 1024;

/** Takes a task from wherever its job stands to its end. If this throws, the next `work` goes on with it. */
export async function carryOut(work: Work, assignment: Assignment): Promise<"done" | "failed"> {
  const { job } = assignment;
  try {
    for (let { step } = job.record; step !== "end"; { step } = job.record) {
      work.throwIfStopped();
      try {
        await STEPS[step](work, assignment);
      } catch (error) {
        // Whatever keeps one worktree from being made keeps them all.
        if (step === "setup" || !(error instanceof BusError && OF_ONE_TASK.includes(error.code))) throw error;
        if (isOfFullDisk(error, job))
          throw new BusError("io", `${error.message}. The disk is full. Free some space, then try again.`);
        job.save({ step: "end", failure: error.message });
      }
    }
  } catch (error) {
    // The file's time tells `status` when the work stopped.
    bestEffort(() => utimesSync(job.path, new Date(), new Date()));
    bestEffort(() => giveBackIfUntouched(work, assignment));
    throw error;
  }
  return job.record.failure === undefined ? endAsCompleted(work, assignment) : endAsFailed(work, assignment);
}

/** Git says so only in the user's language, and by then it has removed the file that did not fit. So both signs count. */
function isOfFullDisk({ code, message }: BusError, { record: { worktree } }: Job): boolean {
  if (code !== "exec_failed" || !worktree) return false;
  const isFull = (folder: string): boolean => {
    const space = resultOrError(() => statfsSync(folder));
    return !(space instanceof Error) && space.blocks > 0 && space.bavail * space.bsize < FULL_DISK_BYTES;
  };
  return (
    /No space left on device|Out of diskspace|quota exceeded/i.test(message) ||
    [worktree.gitDir, worktree.path].some(isFull)
  );
}

/** A task that no agent has worked on is offered again, to anyone. */
function giveBackIfUntouched({ store, tasks, taker }: Work, { task, job }: Assignment): void {
  const { run, turn, worktree } = job.record;
  if (run || (turn && readRun(store, turn.run))) return;
  job.save({ step: "setup" });
  if (worktree) deleteWorktree(store, worktree, "always");
  job.remove();
  recordWork(tasks, taker, task.id, { attempts: Math.max(0, task.attempts - 1), release: true });
}

/** A turn completes though its commands were refused. If it also changed nothing, the tasks after it must not start. */
function endAsCompleted(work: Work, assignment: Assignment): "done" | "failed" {
  const { task, job } = assignment;
  const { store, tasks, taker } = work;
  const { worktree, landed, isEmpty, leftOut } = job.record;
  const run = readRun(store, job.record.run ?? "");
  const unsaved = worktree && closeWorktree(store, job, worktree);
  const denied = (run && lastTurn(run).ending?.denied) ?? [];
  const cure = run ? ` To remove it: agent-bus agents discard ${run.id}` : "";
  const notes = [
    denied.length > 0 && `${run?.agent} was refused: ${nameSome(denied)}`,
    leftOut && `Left out of its commit: ${leftOut.text}`,
    unsaved && `${worktree.path} stays, since it holds ${unsaved}.${cure}`,
  ].flatMap((note) => note || []);
  const answer = run && readAnswer(store, run, MAX_RESULT_BYTES);
  const rest = answer?.textFile && `The whole text is in ${answer.textFile}`;
  // In place and with no check there is nothing new to show, and the next task need not wait for the disk.
  if (landed || job.record.check) showOnTask(work, assignment);
  const result = [answer?.text.trim(), rest, ...notes].filter(Boolean).join("\n\n");
  const isBlocked = isEmpty && denied.length > 0;
  const outcome = isBlocked ? "failed" : "done";
  const otherwise = run?.ask ? ", or approve its request in time" : " or --ask";
  const why = `It changed no file. Allow what it needs with --allow${otherwise}.`;
  finishTask(tasks, taker, task.id, outcome, isBlocked ? `${why}\n\n${result}` : result);
  job.remove();
  const commit = isEmpty ? "no file changed" : landed?.slice(0, 7);
  const text = isBlocked ? why : `${shorten(oneLine(task.title), 100)}${commit ? ` (${commit})` : ""}`;
  work.tell({ kind: outcome, task: task.id, text: [text, ...notes].join("\n") });
  return outcome;
}

function endAsFailed(work: Work, assignment: Assignment): "failed" {
  const { task, job } = assignment;
  const { worktree, failure, run } = job.record;
  const isOnBranch = keepChanges(work.store, job, messageFor(assignment));
  const where = isOnBranch
    ? `Its changes are on the branch ${worktree?.branch}.${run ? ` See them with: agent-bus agents diff ${run}` : ""}`
    : `Its changes could not be committed. They are in the folder ${worktree?.path}`;
  const latest = readRun(work.store, run ?? "");
  const isUnchanged = latest && lastTurn(latest).ending?.changes?.changedCount === 0;
  const text = worktree && exists(worktree.path) && !isUnchanged ? `${failure}\n${where}` : `${failure}`;
  showOnTask(work, assignment);
  finishTask(work.tasks, work.taker, task.id, "failed", text);
  job.remove();
  work.tell({ kind: "failed", task: task.id, text });
  return "failed";
}

/** Puts what the worktree holds on its branch. False where that fails, and the worktree still has it. */
function keepChanges(store: Store, { record: { worktree, bringIn } }: Job, message: string): boolean {
  if (!worktree || !exists(worktree.path)) return false;
  // With a merge half brought in, the branch already has all that the agent did.
  return !!bringIn || !(resultOrError(() => commitWorktree(store, worktree, undefined, message)) instanceof Error);
}

/** For a job whose task was cancelled, reopened or ended while no `work` had it. Its changes stay on its branch. */
export async function abandon(store: Store, job: Job): Promise<void> {
  const { task, turn, step, worktree, run } = job.record;
  if (turn) await cancelRun(store, turn.run, `the task ${task} was taken from it`, readConfig().agents.graceMs);
  if (step === "setup" && worktree && !run) bestEffort(() => deleteWorktree(store, worktree, "always"));
  else if (step !== "end") keepChanges(store, job, `Unfinished changes for the task ${task}`);
  job.remove();
}
