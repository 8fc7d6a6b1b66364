import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { removeFile } from "../../disk/disk.ts";
import { BusError } from "../../errors.ts";
import { commitTree, isAncestor, mergeCommits, pathList, pathsBetween, treeOf } from "../../system/git/commits.ts";
import type { Git } from "../../system/git/git.ts";
import type { Worktree } from "../run.ts";
import type { Store } from "../store.ts";
import { nameSome } from "./changes.ts";
import { foldersOf } from "./files.ts";
import { type Inspection, snapshot } from "./inspect.ts";
import { gitIn, readRecord } from "./record.ts";

/** A worktree's files, stored in git. */
export interface Content extends Inspection {
  readonly tree: string;
  /** What `changed` is measured from: the base, or as much of the target as the worktree's history has by now. */
  readonly from: string;
  /** What the worktree has checked out, and what it is merging. */
  readonly parents: readonly string[];
}

/** `target` is the commit that the content is to be merged into. Changes no file and no branch. */
export function contentOf(store: Store, worktree: Worktree, target: string | undefined): Content {
  const git = gitIn(worktree);
  const head = git.commitOf("HEAD") ?? worktree.base;
  const merging = git.commitOf("MERGE_HEAD");
  const parents = merging && merging !== head ? [head, merging] : [head];
  const shared = target && git.text(["merge-base", target, ...parents], { allow: [1] });
  const hasBase = (commit: string): boolean => isAncestor(git, worktree.base, commit);
  // An agent that went to an older branch has not deleted what was committed since.
  const from = shared && (hasBase(shared) || !parents.some(hasBase)) ? shared : worktree.base;
  return { ...snapshot(readRecord(store, worktree), from), from, parents };
}

/** The content as a commit on top of the agent's own. It is the agent's last one when that has it all. */
export function commitOf(git: Git, { tree, parents }: Content, message: string): string {
  const [head = ""] = parents;
  return parents.length === 1 && treeOf(git, head) === tree ? head : commitTree(git, tree, parents, message);
}

/** The content as one commit, without the agent's own. */
export function squashOf(git: Git, { tree, from }: Content, message: string): string {
  return commitTree(git, tree, [from], message);
}

/** Whether the agent's own commits contain something that ours leave out. */
export function historyHasLeftOut(git: Git, { from, parents, leftOut }: Content): boolean {
  if (leftOut.length === 0) return false;
  const names = new Set(leftOut.map(({ path }) => path));
  const paths = git.list(["log", "-z", "--format=", "--name-only", "--no-renames", ...parents, `^${from}`, "--"]);
  return paths.some((path) => [path, ...foldersOf(`${path}/`)].some((part) => names.has(part)));
}

/** Puts the worktree on its own branch at `commit`, and touches none of its files. Its agent must have ended. */
export function moveBranch(worktree: Worktree, commit: string): void {
  const git = gitIn(worktree);
  const ref = `refs/heads/${worktree.branch}`;
  // A git that was killed leaves its locks.
  for (const lock of ["index.lock", "HEAD.lock", `../../${ref}.lock`]) removeFile(join(worktree.gitDir, lock));
  git.run(["update-ref", "-m", "agent-bus", ref, commit]);
  git.run(["symbolic-ref", "HEAD", ref]);
  git.run(["reset", "--quiet", "--mixed", commit, "--"]);
}

/**
 * Merges `tip` into a worktree whose files are committed as `own`, and leaves any conflict as `git merge` would.
 * Unlike that, it can be repeated after a kill. It never writes over the paths in `spared`. Gives the new `own`.
 */
export function bringIn(
  worktree: Worktree,
  { own, squashed }: { own: string; squashed: string },
  tip: string,
  spared: readonly string[],
): string {
  const git = gitIn(worktree);
  if (isAncestor(git, tip, own)) return own;
  const { tree, conflicts, stages, isClean } = mergeCommits(git, squashed, tip);
  const paths = pathsBetween(git, own, tree);
  const touched = new Set(paths.flatMap((path) => foldersOf(`${path}/`)));
  const written = new Set(paths.map((path) => `${path}/`));
  const clashes = spared.filter(
    (path) => touched.has(path.replace(/\/?$/, "/")) || foldersOf(path).some((folder) => written.has(folder)),
  );
  if (clashes.length > 0)
    throw new BusError("land_refused", `Merging would write over files that are in no commit: ${nameSome(clashes)}.`);
  moveBranch(worktree, own);
  const flags = [
    "--staged",
    "--worktree",
    "--ignore-skip-worktree-bits",
    "--pathspec-from-file=-",
    "--pathspec-file-nul",
  ];
  const options = { input: pathList(paths), env: { GIT_LITERAL_PATHSPECS: "1" } };
  if (paths.length > 0) git.run(["restore", `--source=${tree}`, ...flags], options);
  if (isClean) {
    const merge = commitTree(git, tree, [own, tip], "Merge the work branch");
    moveBranch(worktree, merge);
    return merge;
  }
  const removals = conflicts.map((path) => `0 ${"0".repeat(tip.length)}\t${path}`);
  git.run(["update-index", "-z", "--index-info"], { input: pathList([...removals, ...stages]) });
  writeFileSync(join(worktree.gitDir, "MERGE_HEAD"), `${tip}\n`);
  return own;
}
