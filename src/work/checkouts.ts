// The worktrees of a job: the one that its agents work in, and a fresh one for each check.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { newToken } from "../disk/disk.ts";
import { BusError, bestEffort } from "../errors.ts";
import type { Worktree } from "../runs/run.ts";
import { readRun, type Store, withRunLock } from "../runs/store.ts";
import { nameLeftOut } from "../runs/worktree/changes.ts";
import { commitOf, contentOf, moveBranch, squashOf } from "../runs/worktree/commit.ts";
import { createWorktree, folderIn, planWorktree } from "../runs/worktree/create.ts";
import { fingerprint, fingerprints, listFiles } from "../runs/worktree/files.ts";
import { markClosed } from "../runs/worktree/land.ts";
import { gitIn, nameOf, readRecord, saveRecord } from "../runs/worktree/record.ts";
import { deleteWorktree } from "../runs/worktree/remove.ts";
import { noteRebuilt, retireWorktree } from "../runs/worktree/retire.ts";
import { isRegularFile } from "../system/files.ts";
import { describeFailure, runCommand } from "./command.ts";
import { type Assignment, setDoing, type Work } from "./context.ts";
import type { Job, JobRecord } from "./job.ts";
import type { Command } from "./order.ts";

/** Where a command runs: in its folder, or in the same place in a worktree. */
function folderFor({ folder }: Command, worktree: Worktree | undefined): string {
  return worktree ? folderIn({ ...worktree, source: folder }) : folder;
}

/** Gives what failed, if anything did. */
async function runPrepare(work: Work, worktree?: Worktree, run?: string): Promise<string | undefined> {
  const { prepare } = work.order;
  if (!prepare) return undefined;
  const outcome = await runCommand(work, prepare.text, folderFor(prepare, worktree), run);
  return describeFailure("prepare command", prepare.text, outcome);
}

/** Gives what failed, if anything did. */
export async function runCheck(
  work: Work,
  { job }: Assignment,
  check: Command,
  worktree?: Worktree,
): Promise<string | undefined> {
  const command = check.text;
  const outcome = await runCommand(work, command, folderFor(check, worktree), job.record.run);
  job.note({ check: { command, passed: outcome.how === undefined, output: outcome.output } });
  return describeFailure("check", command, outcome);
}

/** Before any agent has worked, a prepare command that fails would fail for every task, so it ends the work. */
export async function prepareFolder(work: Work, worktree?: Worktree): Promise<void> {
  const failure = await runPrepare(work, worktree);
  if (failure) throw new BusError("work_refused", failure);
}

/** Makes the job's worktree from `base`. One that a killed `work` was making holds nobody's work, and is made anew. */
export async function setUpWorktree(work: Work, assignment: Assignment, base: string): Promise<void> {
  const { store, order } = work;
  const { job, task } = assignment;
  if (job.record.worktree) deleteWorktree(store, job.record.worktree, "always");
  const label = task.id.replace(/[^A-Za-z0-9]+/g, "-").slice(0, 30);
  const name = `task-${label}-${newToken().slice(0, 6)}`;
  const planned = planWorktree(store, name, order.source, base);
  job.save({ worktree: planned });
  const worktree = createWorktree(store, planned, job.path);
  job.note({ worktree });
  if (!order.prepare) return;
  setDoing(assignment, "prepare");
  const before = fingerprints(worktree.path, listFiles(worktree.path));
  await prepareFolder(work, worktree);
  const touched = [...new Set([...Object.keys(before), ...listFiles(worktree.path)])].filter(
    (path) => before[path] !== fingerprint(worktree.path, path),
  );
  const record = readRecord(store, worktree);
  saveRecord(store, { ...record, supplied: { ...record.supplied, ...fingerprints(worktree.path, touched) } });
}

/** Commits the worktree's files on its own branch. */
export function commitWorktree(
  store: Store,
  worktree: Worktree,
  tip: string | undefined,
  message: string,
): Pick<JobRecord, "commits" | "leftOut"> {
  const git = gitIn(worktree);
  const content = contentOf(store, worktree, tip);
  const own = commitOf(git, content, message);
  moveBranch(worktree, own);
  const work = content.leftOut.flatMap(({ path, isWork }) => (isWork ? path : []));
  return {
    commits: { own, squashed: squashOf(git, content, message) },
    leftOut: content.leftOut.length > 0 ? { work, text: nameLeftOut(content.leftOut) } : undefined,
  };
}

/** Those of the files that still have the markers of our merge, which name commits by their whole ids. */
export function withConflictMarkers({ path }: Worktree, files: readonly string[]): string[] {
  return files.filter(
    (file) =>
      isRegularFile(join(path, file)) && /^(<{7,}|>{7,}) [0-9a-f]{40}/m.test(readFileSync(join(path, file), "latin1")),
  );
}

/** Runs the check on exactly this commit, where no file that an agent left behind can make it pass. Gives what failed. */
export async function checkCommit(
  work: Work,
  assignment: Assignment,
  worktree: Worktree,
  commit: string,
  check: Command,
): Promise<string | undefined> {
  const { job } = assignment;
  const { store, order } = work;
  const planned = planWorktree(store, `${nameOf(worktree)}-check`, order.source, commit);
  deleteWorktree(store, planned, "always");
  const fresh = createWorktree(store, planned, job.path);
  try {
    // Whatever the commands write there is nobody's work, and gc may remove it after a kill.
    saveRecord(store, { ...readRecord(store, fresh), isReady: false });
    const failure = (await runPrepare(work, fresh, job.record.run)) || (await runCheck(work, assignment, check, fresh));
    if (!failure && job.record.leftOut?.work.length) bestEffort(() => noteRebuilt(store, worktree, fresh.path));
    return failure;
  } finally {
    bestEffort(() => deleteWorktree(store, fresh, "always"));
  }
}

/** Removes the worktree of a job that has landed. Gives what it holds instead, if that is nowhere else. */
export function closeWorktree(store: Store, { record }: Job, worktree: Worktree): string | undefined {
  const run = readRun(store, record.run ?? "");
  if (run?.worktree) withRunLock(store, run.id, () => markClosed(store, run, "landed"));
  return retireWorktree(store, worktree, "always");
}
