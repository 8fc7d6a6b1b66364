import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { BusError, bestEffort } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { type Checkout, findCheckout, noteMainCheckout } from "../../system/git/checkout.ts";
import { Git } from "../../system/git/git.ts";
import { thisProcess } from "../../system/processes/identity.ts";
import { quote } from "../../text.ts";
import type { Run, Worktree } from "../run.ts";
import type { Store } from "../store.ts";
import { fingerprints } from "./files.ts";
import { gitIn, saveRecord, type WorktreeRecord, withRepositoryLock } from "./record.ts";
import { deleteWorktree } from "./remove.ts";
import { copyIncluded, fillSubmodules } from "./supply.ts";

const refused = (why: string): BusError => new BusError("run_refused", `No worktree can be made, since ${why}`);

function checkoutOf(folder: string): Checkout {
  const checkout = findCheckout(folder);
  if (checkout) return checkout;
  throw refused(`${folder} is in no git repository. Leave worktree out, or run git init and commit.`);
}

/** Where the worktree `name` of the repository that contains `source` would be. Changes nothing. */
export function planWorktree(store: Store, name: string, source: string, from = "HEAD"): Worktree {
  const { top, commonDir } = checkoutOf(source);
  const base = new Git(top).commitOf(from);
  if (!base && from === "HEAD") throw refused("git names no commit to start from. Commit once first.");
  if (!base) throw refused(`base ${quote(from)} names no commit in ${top}. Give a branch, a tag or a commit's id.`);
  // Outside the repository, where no build or search finds a second copy.
  const path = join(realpathSync.native(dirname(store.dir)), "worktrees", name);
  return { path, branch: `agent-bus/${name}`, base, gitDir: join(commonDir, "worktrees", name), source };
}

/** Makes a planned worktree ready for use, or leaves nothing behind. */
export function createWorktree(store: Store, planned: Worktree, job?: string): Worktree {
  const { path, branch, base, source } = planned;
  const { top, commonDir } = checkoutOf(source);
  const taken = [path, planned.gitDir].find(exists);
  if (taken) throw refused(`${taken} is there already. Try again.`);
  const createdAt = new Date().toISOString();
  const record: WorktreeRecord = {
    v: 1,
    worktree: planned,
    createdAt,
    maker: thisProcess(),
    job,
    isReady: false,
    submodules: [],
    supplied: {},
  };
  // First, so that gc finds what a kill leaves.
  saveRecord(store, record);
  try {
    noteMainCheckout(top);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const add = ["worktree", "add", "--quiet", "--no-checkout", "--no-track", "-b", branch, path, base];
    withRepositoryLock(store, commonDir, () => new Git(top).run(add));
    // A partial clone fetches here what it lacks, by protocols for which its config can name no program.
    gitIn(planned).run(["read-tree", "--reset", "-u", base], { env: { GIT_ALLOW_PROTOCOL: "https:http:ssh" } });
    const { submodules, unfilled } = fillSubmodules(top, path);
    const worktree = unfilled.length > 0 ? { ...planned, unfilled } : planned;
    const supplied = fingerprints(path, copyIncluded(top, path));
    // Git keeps no empty or ignored folder.
    mkdirSync(folderIn(worktree), { recursive: true });
    saveRecord(store, { ...record, worktree, isReady: true, submodules, supplied });
    return worktree;
  } catch (error) {
    bestEffort(() => deleteWorktree(store, planned, "if-unused"));
    throw error;
  }
}

/** The place in the worktree of the folder that was asked for. */
export function folderIn({ path, source }: Worktree): string {
  return join(path, relative(checkoutOf(source).top, source));
}

/** Moves a planned run to a new worktree and branch, made from `base` or else from what its folder has checked out. */
export function inNewWorktree(store: Store, run: Run, base?: string): Run {
  const worktree = createWorktree(store, planWorktree(store, run.id, run.cwd, base));
  return { ...run, cwd: folderIn(worktree), worktree };
}
