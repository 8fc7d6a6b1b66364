// What a person does with a run's worktree once the run has ended: read it, land it or discard it.
import { withLock } from "../../disk/lock.ts";
import { BusError, explain, resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { commitTree, isAncestor, mergeCommits, patchBetween, pathsBetween, treeOf } from "../../system/git/commits.ts";
import { Git } from "../../system/git/git.ts";
import { oneLine } from "../../text.ts";
import { isRunning, type Run, type Worktree } from "../run.ts";
import { readRun, type Store, saveRun, withRunLock } from "../store.ts";
import { nameSome } from "./changes.ts";
import { commitOf, contentOf, historyHasLeftOut, moveBranch, squashOf } from "./commit.ts";
import { foldersOf } from "./files.ts";
import { commonDirOf, gitIn, readRecord } from "./record.ts";
import { deleteWorktree, runWorkingIn } from "./remove.ts";
import { retireWorktree } from "./retire.ts";

const refused = (message: string): BusError => new BusError("land_refused", message);

function worktreeOf({ id, worktree }: Run): Worktree {
  if (worktree) return worktree;
  throw new BusError(
    "no_worktree",
    `${id} has no worktree: it worked in its folder itself. To give a run one, start it with --worktree.`,
  );
}

function existingWorktreeOf(store: Store, run: Run): Worktree {
  const worktree = worktreeOf(run);
  if (readRecord(store, worktree).isStripped)
    throw new BusError(
      "no_worktree",
      `The worktree of ${run.id} was landed. What was left out is in ${worktree.path}.`,
    );
  if (exists(worktree.path)) return worktree;
  const why = worktree.closed ? `was ${worktree.closed}` : `is gone. Its commits, if any, are on ${worktree.branch}`;
  throw new BusError("no_worktree", `The worktree of ${run.id} ${why}.`);
}

/** The checkout that the run was started from, while it is there. */
function sourceOf(worktree: Worktree): Git | undefined {
  const checkout = findCheckout(worktree.source);
  return checkout?.commonDir === commonDirOf(worktree) ? new Git(checkout.top) : undefined;
}

export function diffRun(store: Store, run: Run) {
  const worktree = existingWorktreeOf(store, run);
  const source = sourceOf(worktree);
  const { from, tree, changed, leftOut } = contentOf(store, worktree, source?.commitOf("HEAD"));
  // By the user's attributes, since the run's own could pass any file off as binary.
  return { base: from, files: changed, leftOut, diff: patchBetween(source ?? gitIn(worktree), from, tree) };
}

/** Commits the worktree's files and merges them into the branch of the folder that the run was started from. */
export function landRun(store: Store, id: string, message: string | undefined) {
  return withRun(store, id, (run) => {
    const worktree = existingWorktreeOf(store, run);
    const target = sourceOf(worktree);
    if (!target)
      throw refused(
        `${worktree.source}, where ${id} was started, is no longer in its repository. Its files are in ${worktree.path}.`,
      );
    const into = target.text(["symbolic-ref", "--quiet", "--short", "HEAD"], { allow: [1] });
    const head = target.commitOf("HEAD");
    if (!into || !head) throw refused(`${target.top} is on no branch. Check out the one to land on, then try again.`);
    const content = contentOf(store, worktree, head);
    const text = `${message?.trim() || run.turns[0].title.split("\n", 1)[0]}\n\nAgent-Bus-Run: ${id} (${run.agent})`;
    const own = commitOf(target, content, text);
    const taken = historyHasLeftOut(target, content) ? squashOf(target, content, text) : own;
    const commit = mergedInto(target, head, taken, run, into);
    const files = pathsBetween(target, head, commit);
    refuseIfUncommitted(target, files, id);
    const flags = ["--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures"];
    const settings = [[`branch.${into}.mergeOptions`, ""]] as const;
    const failure = resultOrError(() => target.run(["merge", ...flags, commit], { settings }));
    if (failure instanceof Error)
      throw refused(`${id} was not landed. ${explain(failure).message}${halfWritten(target, files)}`);
    moveBranch(worktree, own);
    markClosed(store, run, "landed");
    const kept = retireWorktree(store, worktree, taken === own ? "always" : "if-unused");
    return { into, commit, files, leftOut: content.leftOut, kept: kept && { path: worktree.path, holds: kept } };
  });
}

function mergedInto(git: Git, head: string, commit: string, { id, worktree }: Run, into: string): string {
  if (isAncestor(git, commit, head)) return head;
  if (isAncestor(git, head, commit)) return commit;
  const { tree, conflicts, isClean } = mergeCommits(git, head, commit);
  // An earlier landing may have been killed just after its merge.
  if (isClean && tree === treeOf(git, head)) return head;
  if (isClean) return commitTree(git, tree, [head, commit], `Merge branch '${worktree?.branch}'`);
  throw refused(
    `${id} conflicts with ${oneLine(into)} in: ${nameSome(conflicts, 50)}. Nothing was changed. Commit in ${worktree?.path} and merge ${oneLine(into)} there, then land it again.`,
  );
}

/** Git does not undo a merge that fails halfway, as on a full disk, and the next landing would call its files the user's. */
function halfWritten(git: Git, files: readonly string[]): string {
  const written = resultOrError(() => uncommittedAmong(git, files));
  if (written instanceof Error || written.length === 0) return "";
  return `. Git may have left these files half written, so do not commit them: ${nameSome(written, 50)}. Remove the cause, such as a full disk, set them aside with git stash -u -- FILES, then land it again.`;
}

function uncommittedAmong(git: Git, files: readonly string[]): string[] {
  const [touched, folders] = [new Set(files), new Set(files.flatMap(foldersOf))];
  return git
    .list(["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"])
    .map((line) => line.slice(3))
    .filter((path) => folders.has(`${path}/`) || foldersOf(`${path}/`).some((part) => touched.has(part.slice(0, -1))));
}

function refuseIfUncommitted(git: Git, files: readonly string[], id: string): void {
  const clashes = uncommittedAmong(git, files);
  if (clashes.length === 0) return;
  throw refused(
    `Landing ${id} would touch your uncommitted changes to: ${nameSome(clashes, 50)}. Nothing was changed. Commit or stash them, then land it again.`,
  );
}

/** Throws the worktree and its branch away. False when they were gone already. */
export function discardRun(store: Store, id: string): boolean {
  return withRun(store, id, (run) => {
    const worktree = worktreeOf(run);
    const existed = exists(worktree.path) || !worktree.closed;
    markClosed(store, run, worktree.closed ?? "discarded");
    deleteWorktree(store, worktree, "always");
    return existed;
  });
}

/** One landing at a time, so that each merges into what the one before it left. No follow-up starts meanwhile. */
function withRun<T>(store: Store, id: string, action: (run: Run) => T): T {
  return withLock(store, "landing", () =>
    withRunLock(store, id, () => {
      const run = readRun(store, id);
      if (!run) throw new BusError("unknown_run", `${id} was removed meanwhile.`);
      const busy = isRunning(run) ? id : run.worktree && runWorkingIn(store, run.worktree);
      if (busy)
        throw new BusError("run_busy", `${busy} is still running in that folder. Wait for it or cancel it first.`);
      refuseIfInWork(run);
      return action(run);
    }),
  );
}

export function refuseIfInWork({ id, task }: Run): void {
  if (!task || !exists(task.job)) return;
  throw new BusError(
    "run_busy",
    `${id} belongs to the task ${task.id}, which work has not finished. If that has stopped, see how to go on with: agent-bus status`,
  );
}

/** No follow-up starts after this. The caller owns the run's lock. */
export function markClosed(store: Store, run: Run, closed: NonNullable<Worktree["closed"]>): void {
  saveRun(store, { ...run, worktree: { ...worktreeOf(run), closed } });
}
