import { dirname, join } from "node:path";
import { resultOrError } from "../errors.ts";
import { belongsTo } from "../runs/cleaners.ts";
import { lastTurn, type Run } from "../runs/run.ts";
import { readRun, type Store } from "../runs/store.ts";
import { exists, listNames } from "../system/files.ts";
import { Git } from "../system/git/git.ts";
import { shellWord } from "../system/shell.ts";
import { firstLine, plural, shorten } from "../text.ts";
import { type BranchNote, branchNotes, hasChangesOf, WorkBranch } from "./branch.ts";

/** Finished changes that the user's checkout does not have yet. */
export interface Unlanded {
  /** A run's id, or the name of a work branch. */
  readonly who: string;
  readonly text: string;
  readonly since: string;
  /** The command that deals with it. */
  readonly next: string;
  /** Where that command must be run, if it matters. */
  readonly folder?: string;
}

/** For the bus at `root`. Runs git only for a work branch, and for a run that has committed all its changes. */
export function unlandedWork(store: Store, root: string): Unlanded[] {
  const runs = listNames(join(dirname(store.dir), "worktrees")).flatMap((id) => readRun(store, id) ?? []);
  const looks = [
    ...runs.filter((run) => belongsTo(run, root)).map((run) => () => ofRun(run)),
    ...branchNotes(store).flatMap((note) => (note.root === root ? () => ofBranch(store, note) : [])),
  ];
  // One whose repository is gone has nowhere to land.
  return looks.map((look) => resultOrError(look)).flatMap((item) => (!item || item instanceof Error ? [] : item));
}

function ofRun(run: Run): Unlanded | undefined {
  const { id, agent, worktree, turns } = run;
  const { ending } = lastTurn(run);
  const { changedCount = 0, uncommitted } = ending?.changes ?? {};
  if (!worktree || worktree.closed || !ending || changedCount === 0 || !exists(worktree.path)) return undefined;
  if (!uncommitted) {
    const git = new Git(worktree.source);
    const [head, tip] = [git.commitOf("HEAD"), git.commitOf(`refs/heads/${worktree.branch}`)];
    if (head && tip && hasChangesOf(git, head, tip)) return undefined;
  }
  const text = `${agent} changed ${plural(changedCount, "file")}: ${shorten(firstLine(turns[0].title), 80)}`;
  return { who: id, text, since: ending.endedAt, next: `agent-bus agents land ${id}` };
}

function ofBranch(store: Store, { source, branch: name, since }: BranchNote): Unlanded | undefined {
  const branch = new WorkBranch(source, name);
  if (branch.isInUse(store)) return undefined;
  const [head, tip] = [branch.git.commitOf("HEAD"), branch.findTip()];
  if (!head || !tip || hasChangesOf(branch.git, head, tip)) return undefined;
  const count = Number(branch.git.text(["rev-list", "--count", `${head}..${tip}`]));
  return {
    who: name,
    text: `${plural(count, "commit")} to merge`,
    since,
    next: `git merge ${shellWord(name)}`,
    folder: source,
  };
}
