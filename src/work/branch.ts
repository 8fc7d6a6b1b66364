// The branch on which `work` collects its tasks, one commit each.

import { join } from "node:path";
import { removeFile } from "../disk/disk.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { BusError, bestEffort } from "../errors.ts";
import { sha256 } from "../hash.ts";
import type { Worktree } from "../runs/run.ts";
import { readStored, type Store } from "../runs/store.ts";
import { moveBranch } from "../runs/worktree/commit.ts";
import { gitIn } from "../runs/worktree/record.ts";
import { checkedOutIn } from "../runs/worktree/remove.ts";
import { listNames, pathOf } from "../system/files.ts";
import { findCheckout } from "../system/git/checkout.ts";
import { isAncestor, mergeCommits, pathsBetween, treeOf } from "../system/git/commits.ts";
import { Git } from "../system/git/git.ts";
import { confirmedLiveness, type ProcessId, thisProcess } from "../system/processes/identity.ts";
import { shellWord } from "../system/shell.ts";
import { quote } from "../text.ts";

export const OUR_BRANCHES = "agent-bus/";
export const DEFAULT_BRANCH = `${OUR_BRANCHES}work`;
const MOVE_MESSAGE = "agent-bus work";
const KEY_TRAILER = "Agent-Bus-Job";
/** How many of the user's commits are tried as the one that squashed the branch. */
const MOST_SQUASHES = 50;

const refused = (message: string): BusError => new BusError("work_refused", message);

/** For `status`: a branch that `work` has moved. */
export interface BranchNote {
  readonly v: 1;
  readonly root: string;
  readonly source: string;
  readonly branch: string;
  readonly since: string;
}

const notesFolder = ({ dir }: Store): string => pathOf(dir, "work", "branches");
const workersFolder = ({ dir }: Store): string => pathOf(dir, "work", "workers");

export function branchNotes(store: Store): BranchNote[] {
  return listNames(notesFolder(store)).flatMap(
    (file) => readStored<BranchNote>(pathOf(notesFolder(store), file)) ?? [],
  );
}

export class WorkBranch {
  readonly name: string;
  readonly git: Git;
  /** The same for every checkout of the repository. */
  readonly id: string;
  private readonly ref: string;
  private readonly source: string;
  private readonly commonDir: string;
  /** Where we last saw it. Git deletes a branch's log with the branch. */
  private lastTip: string | undefined;
  wasDeleted = false;

  constructor(source: string, name: string) {
    const checkout = findCheckout(source);
    if (!checkout) throw refused(`${source} is in no git repository. Use --in-place, or run git init and commit.`);
    this.name = name;
    this.ref = `refs/heads/${name}`;
    this.source = source;
    this.commonDir = checkout.commonDir;
    this.git = new Git(checkout.top);
    this.id = sha256(`${this.commonDir}\0${name}`, 16);
  }

  /** Throws unless `work` can use it. Gives HEAD. */
  check(): string {
    if (/^(-|HEAD$)/.test(this.name) || !this.git.test(["check-ref-format", this.ref]))
      throw refused(`${quote(this.name)} cannot be the name of a branch. Use one such as ${DEFAULT_BRANCH}.`);
    const head = this.git.commitOf("HEAD");
    if (!head) throw refused(`${this.git.top} has no commit to start from. Commit once first, or use --in-place.`);
    this.refuseIfCheckedOut();
    // A git that is too old to land anything says so before any agent is paid for.
    mergeCommits(this.git, head, head);
    return head;
  }

  /** Starts it at HEAD, unless it has changes that HEAD lacks. True when it is continued. Call under its lock. */
  open(hasJobsUnderWay: boolean): boolean {
    const head = this.check();
    const tip = this.findTip();
    if (tip === head) return false;
    // A job under way has the old tip in its history, and would bring that along.
    const canStartAgain = (from: string): boolean =>
      hasJobsUnderWay ? isAncestor(this.git, from, head) : hasChangesOf(this.git, head, from) || this.isUnused(head);
    if (tip && !canStartAgain(tip)) return true;
    this.move(tip ?? "", head);
    return false;
  }

  findTip(): string | undefined {
    const tip = this.git.commitOf(this.ref);
    this.lastTip = tip ?? this.lastTip;
    return tip;
  }

  tip(): string {
    const tip = this.findTip();
    this.wasDeleted = !tip;
    if (tip) return tip;
    const restore = `git branch ${shellWord(this.name)} ${this.lastTip?.slice(0, 12)}`;
    throw refused(
      `The branch ${this.name} was deleted meanwhile. The next work starts it at HEAD, and does no finished task again. To bring it back first: ${restore}`,
    );
  }

  /** The commit after `since` that landed this job, if one has. An empty key stands for any job. */
  landing(key: string, tip: string, since = "HEAD"): string | undefined {
    const search = ["rev-list", "-1", "--fixed-strings", `--grep=${KEY_TRAILER}: ${key}`, tip, "--not", since, "--"];
    return this.git.text(search) || undefined;
  }

  /** An agent may check the branch out in its worktree and commit there, past the check. Those commits become its own. */
  takeBackFrom(worktree: Worktree): void {
    const git = gitIn(worktree);
    const head = git.commitOf("HEAD");
    if (!head) return;
    const movesOf = (ref: string): string[] => git.text(["log", "-g", "--format=%H %gs", ref, "--"]).split("\n");
    const moves = movesOf("HEAD");
    if (!moves.some((move) => move.endsWith(` to ${this.name}`)) || !this.findTip()) return;
    if (git.text(["symbolic-ref", "--quiet", "HEAD"], { allow: [1] }) === this.ref) moveBranch(worktree, head);
    // Git writes a move of the branch that is checked out to both logs.
    const ofBranch = movesOf(this.ref);
    const [last] = ofBranch.find((move) => !moves.includes(move))?.split(" ", 1) ?? [];
    if (last && moves.includes(ofBranch[0] ?? "")) this.move(this.tip(), last);
  }

  hasUncommittedChanges(): boolean {
    return this.git.text(["status", "--porcelain", "--untracked-files=no", "--ignore-submodules=all"]) !== "";
  }

  /** Call under its lock. */
  advance(store: Store, root: string, from: string, to: string): void {
    this.refuseIfCheckedOut();
    const note: BranchNote = { v: 1, root, source: this.source, branch: this.name, since: new Date().toISOString() };
    replaceUnflushed(store, pathOf(notesFolder(store), `${this.id}.json`), JSON.stringify(note));
    this.move(from, to);
  }

  /** Says that this process is at work on it, until the result is called. */
  markInUse(store: Store): () => void {
    const path = pathOf(workersFolder(store), `${this.id}-${process.pid}`);
    replaceUnflushed(store, path, JSON.stringify({ v: 1, ...thisProcess() }));
    return () => removeFile(path);
  }

  /** Whether a live `work` may still move it. Removes the marks of dead ones. */
  isInUse(store: Store): boolean {
    const marks = listNames(workersFolder(store)).filter((name) => name.startsWith(this.id));
    return marks.some((name) => {
      const path = pathOf(workersFolder(store), name);
      const worker = readStored<ProcessId & { v: 1 }>(path);
      if (worker && confirmedLiveness(worker) !== "dead") return true;
      bestEffort(() => removeFile(path));
      return false;
    });
  }

  /** For whoever has taken its lock over from a killed `work`, whose git may have been killed too. */
  clearGitLock(): void {
    removeFile(join(this.commonDir, `${this.ref}.lock`));
  }

  /** Whether it only stands where we started it, on a commit that the user has since amended or switched away from. */
  private isUnused(head: string): boolean {
    if (!this.name.startsWith(OUR_BRANCHES)) return false;
    const lastMove = this.git.text(["log", "-g", "-1", "--format=%gs", this.ref, "--"]);
    return lastMove === MOVE_MESSAGE && !this.landing("", this.ref, head);
  }

  private move(from: string, to: string): void {
    try {
      this.git.run(["update-ref", "--create-reflog", "-m", MOVE_MESSAGE, this.ref, to, from]);
      this.lastTip = to;
    } catch (error) {
      if (!(error instanceof BusError) || error.code !== "exec_failed") throw error;
      if (from && this.tip() !== from)
        throw refused(`Someone else moved the branch ${this.name} just as work was to move it. Nothing is lost.`);
      throw refused(`The branch ${this.name} could not be moved: ${error.message}`);
    }
  }

  private refuseIfCheckedOut(): void {
    const folder = checkedOutIn(this.commonDir, this.name);
    if (!folder) return;
    throw refused(
      `The branch ${this.name} is checked out in ${folder}, and work never touches your files. Switch that to another branch, or give --branch.`,
    );
  }
}

export function commitMessage(title: string, task: string, key: string): string {
  return `${title}\n\nAgent-Bus-Task: ${task}\n${KEY_TRAILER}: ${key}`;
}

/** Whether `head` has taken in the changes of `tip`, by merge, rebase or squash, whatever it did to them later. */
export function hasChangesOf(git: Git, head: string, tip: string): boolean {
  if (isAncestor(git, tip, head)) return true;
  const base = git.text(["merge-base", head, tip], { allow: [1] });
  if (!base) return false;
  const addsNothingTo = (commit: string): boolean => {
    const { tree, isClean } = mergeCommits(git, commit, tip);
    return isClean && tree === treeOf(git, commit);
  };
  if (addsNothingTo(head)) return true;
  const paths = pathsBetween(git, base, tip).slice(0, 100);
  const touching = git.text([
    "rev-list",
    "--reverse",
    `${base}..${head}`,
    "--",
    ...paths.map((path) => `:(literal)${path}`),
  ]);
  return touching.split("\n").filter(Boolean).slice(0, MOST_SQUASHES).some(addsNothingTo);
}
