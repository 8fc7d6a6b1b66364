// Commits and merges that are worked out in git's object store, and touch no file and no branch.
import { BusError } from "../../errors.ts";
import type { Git } from "./git.ts";

const OUR_IDENTITY = [
  ["user.name", "agent-bus"],
  ["user.email", "agent-bus@localhost"],
] as const;

/** Commits as the user, or as agent-bus where git does not know who that is. */
export function commitTree(git: Git, tree: string, parents: readonly string[], message: string): string {
  const knowsUser = git.run(["var", "GIT_COMMITTER_IDENT"], { allow: [128] }).status === 0;
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
  return git.text(args, { input: `${message.replaceAll("\0", "").trim()}\n`, settings: knowsUser ? [] : OUR_IDENTITY });
}

export function treeOf(git: Git, commit: string): string {
  return git.text(["rev-parse", "--verify", `${commit}^{tree}`]);
}

export function isAncestor(git: Git, older: string, newer: string): boolean {
  return older === newer || git.test(["merge-base", "--is-ancestor", older, newer]);
}

export function pathsBetween(git: Git, from: string, to: string): string[] {
  return git.list(["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, to]);
}

export function patchBetween(git: Git, from: string, to: string): string {
  return git.run(["diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv", "--no-color", from, to]).stdout;
}

export interface Merge {
  /** With conflict markers in the files that conflict. */
  readonly tree: string;
  readonly conflicts: readonly string[];
  /** The index entries of those files, as `update-index --index-info` takes them. */
  readonly stages: readonly string[];
  readonly isClean: boolean;
}

export function mergeCommits(git: Git, ours: string, theirs: string): Merge {
  const args = ["merge-tree", "--write-tree", "--no-messages", "-z", ours, theirs];
  const { status, stdout } = git.run(args, { allow: [1, 129] });
  if (status === 129) throw new BusError("exec_failed", "Merging needs git 2.38 or later. Update git, then try again.");
  const [tree, ...stages] = stdout.split("\0").filter(Boolean);
  if (!tree) throw new BusError("exec_failed", `git could not merge ${theirs} into ${ours} in ${git.top}.`);
  const conflicts = [...new Set(stages.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
  return { tree, conflicts, stages, isClean: status === 0 };
}

/** The input of a command that reads paths with `-z`. */
export function pathList(paths: readonly string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}
