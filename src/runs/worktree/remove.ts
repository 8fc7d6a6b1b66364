import { lstatSync } from "node:fs";
import { join } from "node:path";
import { removeFile, removeTree, temporaryPath } from "../../disk/disk.ts";
import { rename } from "../../disk/link.ts";
import { readText } from "../../disk/read.ts";
import { BusError, bestEffort, explain, ignoreCodes, resultOrError } from "../../errors.ts";
import { exists, isFileInUse, listNames } from "../../system/files.ts";
import { Git } from "../../system/git/git.ts";
import { asSystemCompares, isWithin } from "../../system/paths.ts";
import { isRunning, type Worktree } from "../run.ts";
import { activeFolder, readRun, type Store } from "../store.ts";
import { nameSome } from "./changes.ts";
import { listFiles } from "./files.ts";
import { hasOwnCommits, inspect, isStray } from "./inspect.ts";
import { commonDirOf, readRecord, recordPath, withRepositoryLock } from "./record.ts";

/** `if-unused` keeps a worktree's branch when that has a commit that no other has. */
export type BranchToo = "always" | "if-unused";
type Extent = "all" | "apart-from-strays";

/** What removing the worktree would lose, or undefined when we have seen that all of it is elsewhere. */
export function unsavedWork(store: Store, worktree: Worktree, extent: Extent = "all"): string | undefined {
  const unsaved = resultOrError(() => findUnsaved(store, worktree, extent));
  return unsaved instanceof Error ? `whatever is in it, since ${explain(unsaved).message}` : unsaved;
}

/** A task's runs share a worktree, and a run that an agent starts there may outlive it. */
export function runWorkingIn(store: Store, { path }: Worktree): string | undefined {
  return listNames(activeFolder(store)).find((id) => {
    const run = readRun(store, id);
    return run && isRunning(run) && isWithin(run.cwd, path);
  });
}

function inNoCommit(files: readonly string[]): string | undefined {
  return files.length > 0 ? `files that no commit has: ${nameSome(files)}` : undefined;
}

function findUnsaved(store: Store, worktree: Worktree, extent: Extent): string | undefined {
  const { path, gitDir } = worktree;
  const record = readRecord(store, worktree);
  const hasFolder = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  if (!record.isReady || (!hasFolder && !exists(gitDir))) return undefined;
  const user = runWorkingIn(store, worktree);
  if (user) return `whatever ${user} writes, which still runs in it`;
  if (record.isStripped) return inNoCommit(hasFolder ? listFiles(path) : []);
  if (exists(join(gitDir, "locked"))) return "a worktree that is locked in git";
  // `git worktree move` leaves the git folder where it was.
  const movedTo = hasFolder ? undefined : readText(join(gitDir, "gitdir"))?.trim();
  if (movedTo && exists(movedTo)) return `a worktree that was moved to ${join(movedTo, "..")}`;
  const git = new Git(hasFolder ? path : gitDir, gitDir);
  const { changed, leftOut } = hasFolder ? inspect(record, "HEAD") : { changed: [], leftOut: [] };
  const staged = git.list(["diff-index", "--cached", "-z", "--name-only", "HEAD", "--"]);
  const work = leftOut.filter((file) => file.isWork && (extent === "all" || !isStray(file)));
  const files = inNoCommit([...new Set([...changed, ...staged, ...work.map((file) => file.path)])]);
  if (files) return files;
  const submodule = record.submodules.find(hasOwnCommits);
  if (submodule) return `commits in the submodule ${submodule.path}`;
  if (record.submodules.length === 0 && listNames(join(gitDir, "modules")).length > 0) return "a submodule's history";
  const loose = looseCommit(git);
  return loose && `the commit ${loose.slice(0, 12)}, which no branch has`;
}

/** One that was made in the worktree and then left behind. One that was amended, rebased or redone by us has a successor. */
function looseCommit(git: Git): string | undefined {
  const moves = git.text(["log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--"]).split("\n");
  const wasRewritten = (index: number): boolean =>
    /^\w+ (commit \(amend\)|rebase|agent-bus$)/.test(moves[index - 1] ?? "");
  const commits = moves.flatMap((move, index) => (!move || wasRewritten(index) ? [] : move.split(" ", 1)));
  const rewritten = moves.flatMap((move, index) => (wasRewritten(index) ? `^${move.split(" ", 1)[0]}` : []));
  const input = [...commits, ...rewritten].map((line) => `${line}\n`).join("");
  const others = ["--not", "--branches", "--tags", "--remotes"];
  const fromHead = git.text(["rev-list", "-1", "HEAD", "--glob=refs/worktree", ...others]);
  return fromHead || git.text(["rev-list", "-1", "--stdin", ...others], { input }) || undefined;
}

/** Removes a worktree, whatever is in it. */
export function deleteWorktree(store: Store, worktree: Worktree, branchToo: BranchToo): void {
  const grave = temporaryPath(store);
  // In one step, so that a kill leaves no half of it to be taken for an agent's changes.
  const failure = resultOrError(() => ignoreCodes(["ENOENT", "EXDEV"], () => rename(worktree.path, grave)));
  if (isFileInUse(failure))
    throw new BusError("run_busy", `A program has ${worktree.path} open, so it stays. Close that, then try again.`);
  if (failure instanceof Error) throw failure;
  removeTree(worktree.path);
  removeFromGit(store, worktree, branchToo);
  removeFile(recordPath(store, worktree));
  bestEffort(() => removeTree(grave));
}

/** Makes the repository forget the worktree, and touches none of its files. */
export function removeFromGit(store: Store, worktree: Worktree, branchToo: BranchToo): void {
  const commonDir = commonDirOf(worktree);
  if (!exists(commonDir)) return;
  withRepositoryLock(store, commonDir, () => removeTree(worktree.gitDir));
  deleteBranch(commonDir, worktree.branch, branchToo);
}

function deleteBranch(commonDir: string, branch: string, when: BranchToo): void {
  const git = new Git(commonDir, commonDir);
  const ref = `refs/heads/${branch}`;
  const tip = git.commitOf(ref);
  if (!tip || checkedOutIn(commonDir, branch)) return;
  const own = ["rev-list", "-1", tip, "--not", `--exclude=${branch}`, "--branches", "--tags", "--remotes"];
  if (when === "always" || !git.text(own)) git.run(["update-ref", "-d", ref, tip]);
}

/** The folder that has this branch checked out, if one has. Read from the files, which never waits for a lock. */
export function checkedOutIn(commonDir: string, branch: string): string | undefined {
  // A branch is a file, so where the disk ignores case, moving `Main` moves `main`.
  const says = (path: string, text: string): boolean =>
    asSystemCompares(readText(path)?.trim() ?? "") === asSystemCompares(text);
  const isOnIt = (gitDir: string): boolean =>
    says(join(gitDir, "HEAD"), `ref: refs/heads/${branch}`) ||
    says(join(gitDir, "rebase-merge", "head-name"), `refs/heads/${branch}`);
  if (isOnIt(commonDir)) return commonDir.replace(/[\\/]\.git$/, "");
  const linked = listNames(join(commonDir, "worktrees")).map((name) => join(commonDir, "worktrees", name));
  const gitDir = linked.find(isOnIt);
  return gitDir && join(readText(join(gitDir, "gitdir"))?.trim() ?? "", "..");
}
