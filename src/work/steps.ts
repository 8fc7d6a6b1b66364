// run → commit → bring in the tip → check → review → advance the branch. Each step may be repeated after a kill.
import { BusError } from "../errors.ts";
import { readAnswer } from "../runs/output.ts";
import type { Worktree } from "../runs/run.ts";
import { nameSome } from "../runs/worktree/changes.ts";
import { bringIn } from "../runs/worktree/commit.ts";
import { deleteWorktree, unsavedWork } from "../runs/worktree/remove.ts";
import { exists } from "../system/files.ts";
import { commitTree, mergeCommits, patchBetween, treeOf } from "../system/git/commits.ts";
import { oneLine, shorten } from "../text.ts";
import { commitMessage, hasChangesOf, type WorkBranch } from "./branch.ts";
import {
  checkCommit,
  commitWorktree,
  prepareFolder,
  runCheck,
  setUpWorktree,
  withConflictMarkers,
} from "./checkouts.ts";
import { asQuotation } from "./command.ts";
import { type Assignment, setDoing, type Work } from "./context.ts";
import type { JobRecord, Step } from "./job.ts";
import type { Command } from "./order.ts";
import { APPROVAL, reviewPrompt, taskPrompt } from "./prompts.ts";
import { showOnTask } from "./task-note.ts";
import { type EndedTurn, takeTurn } from "./turns.ts";

const MAX_REVIEW_BYTES = 32 * 1024 * 1024;
const OBJECTION_KEPT = 12_000;
const IN_NEW_WORKTREE: Partial<JobRecord> = {
  step: "setup",
  worktree: undefined,
  commits: undefined,
  bringIn: undefined,
  conflicts: undefined,
  feedback: undefined,
  interruption: undefined,
  isApproved: undefined,
};

export const STEPS: Record<Exclude<Step, "end">, (work: Work, assignment: Assignment) => void | Promise<void>> = {
  setup,
  run,
  commit,
  land,
  review,
};

export function messageFor({ task, job }: Assignment): string {
  return commitMessage(shorten(oneLine(task.title), 200), task.id, job.record.key);
}

/** Sends the task back to its agent, or fails it when its attempts are used up. */
function retry(work: Work, assignment: Assignment, reason: string, change: Partial<JobRecord>): void {
  const { task, job } = assignment;
  const { attempt } = job.record;
  const reset = { turn: undefined, isApproved: undefined, failedReviews: undefined };
  if (attempt >= work.order.attempts) {
    job.save({ ...reset, step: "end", failure: reason });
    return;
  }
  job.save({ ...reset, step: "run", attempt: attempt + 1, interruption: undefined, ...change });
  const [summary = ""] = reason.split("\n", 1);
  showOnTask(work, assignment, { attempts: attempt + 1, note: shorten(summary, 200) });
  work.tell({
    kind: "retry",
    task: task.id,
    text: `${summary} Attempt ${attempt + 1} of ${work.order.attempts} follows.`,
  });
}

function howItEnded({ run, ending: { status, error } }: EndedTurn): string {
  const what = { failed: "failed", timeout: "ran out of time", cancelled: "was cancelled", completed: "completed" }[
    status
  ];
  return `The run ${run.id} of ${run.agent} ${what}.${error ? `\n${asQuotation(error)}` : ""}`;
}

async function setup(work: Work, assignment: Assignment): Promise<void> {
  const { branch } = work;
  const { job } = assignment;
  work.halted.throwIfAborted();
  if (branch) {
    const tip = branch.tip();
    const landed = branch.landing(job.record.key, tip);
    if (landed) return job.save({ step: "end", landed });
    await setUpWorktree(work, assignment, tip);
  } else {
    setDoing(assignment, "prepare");
    work.prepared ??= prepareFolder(work);
    await work.prepared;
  }
  job.note({ step: "run" });
}

/** Merges the tip into the worktree where that is due, so that the next agent sees what was checked. */
function catchUp({ job }: Assignment): void {
  const { bringIn: tip, worktree, commits, leftOut } = job.record;
  if (!tip || !worktree || !commits) return;
  const own = bringIn(worktree, commits, tip, leftOut?.work ?? []);
  job.save({ bringIn: undefined, commits: { ...commits, own } });
}

async function run(work: Work, assignment: Assignment): Promise<void> {
  const { job } = assignment;
  const { worktree, turn: begun } = job.record;
  if (worktree && !begun && !exists(worktree.path)) return job.note({ step: "commit" });
  catchUp(assignment);
  const turn = await takeTurn(work, assignment, "author", () => taskPrompt(work, assignment));
  job.note({ run: turn.run.id, turn: undefined });
  if (worktree && exists(worktree.path)) work.branch?.takeBackFrom(worktree);
  const { status, cancelledBy } = turn.ending;
  if (status === "completed") job.note({ step: worktree ? "commit" : "land" });
  // Someone chose to stop it, so it is not tried again.
  else if (cancelledBy) job.save({ step: "end", failure: howItEnded(turn) });
  else retry(work, assignment, howItEnded(turn), { interruption: howItEnded(turn) });
}

function commit(work: Work, assignment: Assignment): void {
  const { job } = assignment;
  const { conflicts = [] } = job.record;
  const worktree = job.record.worktree as Worktree;
  if (!exists(worktree.path)) {
    if (!unsavedWork(work.store, worktree)) deleteWorktree(work.store, worktree, "if-unused");
    retry(work, assignment, `Its worktree ${worktree.path} was removed.`, IN_NEW_WORKTREE);
    return;
  }
  setDoing(assignment, "commit");
  const committed = commitWorktree(work.store, worktree, work.branch?.tip(), messageFor(assignment));
  const unresolved = withConflictMarkers(worktree, conflicts);
  job.save({ ...committed, step: unresolved.length > 0 ? "commit" : "land" });
  if (unresolved.length === 0) return;
  const reason = `Conflict markers are still in: ${nameSome(unresolved, 50)}.`;
  retry(work, assignment, reason, { feedback: `${reason} Edit those files so that both sides' intent is kept.` });
}

async function land(work: Work, assignment: Assignment): Promise<void> {
  const { branch, order } = work;
  const { job } = assignment;
  if (!branch && !order.check) return job.note({ step: "end" });
  setDoing(assignment, "waits for another task's check");
  await work.lock.whileLocked((wasInherited) => {
    if (wasInherited) branch?.clearGitLock();
    return branch ? landOnBranch(work, assignment, branch) : checkInPlace(work, assignment, order.check as Command);
  });
}

async function checkInPlace(work: Work, assignment: Assignment, check: Command): Promise<void> {
  setDoing(assignment, "check");
  const reason = await runCheck(work, assignment, check);
  if (reason) retry(work, assignment, reason, { feedback: reason });
  else assignment.job.save({ step: "end" });
}

/** Under the lock, so that the tip which the check ran on is still the tip when the branch moves. */
async function landOnBranch(work: Work, assignment: Assignment, branch: WorkBranch): Promise<void> {
  const { check, reviewer } = work.order;
  const { job } = assignment;
  const { key, worktree, commits } = job.record;
  if (!worktree || !commits) throw new BusError("damaged", `${job.path} names no commit. Delete it, then try again.`);
  const tip = branch.tip();
  const landed = branch.landing(key, tip, worktree.base);
  if (landed) return job.save({ step: "end", landed });
  // A merge would bring back the commits that someone has taken off the branch.
  if (!hasChangesOf(branch.git, tip, `${commits.squashed}^`)) {
    const text = `${branch.name} has lost commits that it was built on, so it starts again. Its changes so far stay on ${worktree.branch}.`;
    work.tell({ kind: "note", task: assignment.task.id, text });
    return job.save(IN_NEW_WORKTREE);
  }
  const { tree, conflicts, isClean } = mergeCommits(branch.git, commits.squashed, tip);
  if (!isClean) {
    const reason = `The changes conflict with ${branch.name} in: ${nameSome(conflicts, 50)}.`;
    const feedback = `${reason} That branch is now being merged into this folder. Resolve each conflict so that both sides' intent is kept, and leave no conflict markers. Editing the files is enough.`;
    return retry(work, assignment, reason, { feedback, conflicts, bringIn: tip });
  }
  const candidate =
    tree === treeOf(branch.git, tip) ? tip : commitTree(branch.git, tree, [tip], messageFor(assignment));
  const passed = `${tree} ${check?.text}`;
  if (check && job.record.passed !== passed) {
    setDoing(assignment, "check");
    const reason = await checkCommit(work, assignment, worktree, candidate, check);
    const leftOut = job.record.leftOut?.work.length
      ? ` These files were left out of it: ${job.record.leftOut.text}.`
      : "";
    const feedback = `They were merged with ${branch.name}, as this folder now is, and checked in a fresh checkout.${leftOut} ${reason}`;
    if (reason) return retry(work, assignment, reason, { feedback, bringIn: tip });
    job.save({ passed });
  }
  if (reviewer && !job.record.isApproved) return job.save({ step: "review", bringIn: tip });
  work.throwIfStopped();
  if (candidate !== tip) branch.advance(work.store, work.bus.root, tip, candidate);
  job.save({ step: "end", landed: candidate, isEmpty: candidate === tip });
}

async function review(work: Work, assignment: Assignment): Promise<void> {
  const { job, task } = assignment;
  const { branch, order, store } = work;
  if (!branch || !order.reviewer) return job.save({ step: "land", turn: undefined });
  catchUp(assignment);
  const turn = await takeTurn(work, assignment, "reviewer", () => {
    const { own = "" } = job.record.commits ?? {};
    const diff = patchBetween(branch.git, branch.git.text(["merge-base", branch.tip(), own]), own);
    return reviewPrompt(assignment, diff, job.record.leftOut?.text);
  });
  if (turn.ending.status !== "completed") {
    // The changes are not at fault, so only the review is tried again.
    const failedReviews = (job.record.failedReviews ?? 0) + 1;
    const isOver = failedReviews >= order.attempts || turn.ending.cancelledBy !== undefined;
    job.save({
      turn: undefined,
      failedReviews,
      ...(isOver && { step: "end", failure: `It could not be reviewed. ${howItEnded(turn)}` }),
    });
    if (!isOver)
      work.tell({
        kind: "retry",
        task: task.id,
        text: `The review ${turn.run.id} did not finish, and is tried again.`,
      });
    return;
  }
  const { text, textFile } = readAnswer(store, turn.run, MAX_REVIEW_BYTES);
  if (!textFile && text.trimEnd().split("\n").at(-1) === APPROVAL)
    return job.save({ step: "land", turn: undefined, isApproved: true });
  const reason = `The reviewer ${turn.run.agent} objected.\n${asQuotation(shorten(text.trim(), OBJECTION_KEPT) || "(It gave no reason.)")}`;
  retry(work, assignment, reason, { feedback: reason });
}
