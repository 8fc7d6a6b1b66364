import { mkdirSync, realpathSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join, relative } from "node:path";
import { BusError, bestEffort, resultOrError } from "../errors.ts";
import { exists } from "../system/files.ts";
import { findCheckout } from "../system/git/checkout.ts";
import { runGit } from "../system/git/run.ts";
import { oneLine, plural, shorten } from "../text.ts";
import type { Changes, Run, Worktree } from "./run.ts";
import type { Store } from "./store.ts";

const MAX_FILES_NAMED = 200;
/** We run outside the agent's sandbox, so git must run nothing that an agent could have written. */
const INERT = ["-c", `core.hooksPath=${devNull}`];

function git(cwd: string, ...args: string[]): string {
  // Inside a git hook these would point every command at the wrong tree.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/.test(name)),
  );
  const { status, stdout, stderr, error } = runGit(cwd, [...INERT, ...args], env);
  if (status === 0) return stdout;
  throw new BusError("exec_failed", `git failed in ${cwd}: ${oneLine(shorten(error?.message ?? stderr.trim(), 500))}`);
}

/** By the recorded git folder, since the agent can rewrite the `.git` file that points to it. */
function gitIn({ path, gitDir }: Worktree, ...args: string[]): string {
  return git(path, `--git-dir=${gitDir}`, `--work-tree=${path}`, ...args);
}

/** Moves a planned run to a new worktree and branch, made from the commit that its folder has checked out. */
export function inNewWorktree(store: Store, run: Run): Run {
  const top = findCheckout(run.cwd)?.top;
  const refused = (why: string): BusError => new BusError("run_refused", `No worktree can be made, since ${why}`);
  if (!top) throw refused(`${run.cwd} is in no git repository. Leave worktree out, or run git init and commit.`);
  const head = resultOrError(() => git(top, "rev-parse", "--verify", "HEAD^{commit}").trim());
  if (head instanceof Error) throw refused(`git names no commit to start from. Commit once first. (${head.message})`);
  // Outside the repository, where no build or search finds a second copy, and outside the run's folder, which gc removes.
  const path = join(realpathSync.native(dirname(store.dir)), "worktrees", run.id);
  const branch = `agent-bus/${run.id}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  git(top, "worktree", "add", "--quiet", "-b", branch, path, head);
  const gitDir = git(path, "rev-parse", "--absolute-git-dir").trim();
  const cwd = join(path, relative(top, run.cwd));
  // Git keeps no empty or ignored folder.
  mkdirSync(cwd, { recursive: true });
  return { ...run, cwd, worktree: { path, branch, base: head, gitDir, source: run.cwd } };
}

const listed = (output: string): string[] => output.split("\0").filter(Boolean);

function changedSince(worktree: Worktree, commit: string): string[] {
  const flags = ["--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty", "-z"];
  const tracked = listed(gitIn(worktree, "diff", ...flags, commit, "--"));
  return [
    ...new Set([...tracked, ...listed(gitIn(worktree, "ls-files", "--others", "--exclude-standard", "-z"))]),
  ].sort();
}

/** What the run has changed in its worktree, committed or not. Undefined when it has none, or git cannot say. */
export function changesOf({ worktree }: Run): Changes | undefined {
  const changes = resultOrError(() => {
    if (!worktree) return undefined;
    const files = changedSince(worktree, worktree.base);
    return {
      changedFiles: files.slice(0, MAX_FILES_NAMED),
      changedCount: files.length,
      uncommitted: changedSince(worktree, "HEAD").length > 0,
    };
  });
  return changes instanceof Error ? undefined : changes;
}

export function describeWorktree(report: Pick<Worktree, "path" | "branch"> & Partial<Changes>): string {
  const { path, branch, changedFiles = [], changedCount, uncommitted } = report;
  const place = `Branch ${branch} in ${oneLine(path)}`;
  if (!changedCount) return changedCount === 0 ? `${place}: no file changed.` : `${place}.`;
  const more = changedCount > changedFiles.length ? [`and ${changedCount - changedFiles.length} more`] : [];
  const heading = `${place}: ${plural(changedCount, "file")} changed, ${uncommitted ? "not all committed" : "all committed"}.`;
  return [heading, ...[...changedFiles.map(oneLine), ...more].map((file) => `  ${file}`)].join("\n");
}

/** Whether removing the worktree would lose anything: a file that no commit has, ignored ones too, or a loose commit. */
export function containsUnsavedWork(worktree: Worktree): boolean {
  if (!exists(worktree.path)) return false;
  const flags = ["--porcelain", "--ignored", "--untracked-files=normal", "--ignore-submodules=dirty"];
  const isSafe = resultOrError(() => !gitIn(worktree, "status", ...flags) && !!gitIn(worktree, "symbolic-ref", "HEAD"));
  return isSafe !== true;
}

/** Removes a worktree that holds no work. Its branch stays if it has any commit of its own. */
export function removeWorktree({ path, branch, base, gitDir }: Worktree): void {
  const commonDir = dirname(dirname(gitDir));
  bestEffort(() => {
    git(commonDir, `--git-dir=${commonDir}`, "worktree", "remove", path);
    git(commonDir, `--git-dir=${commonDir}`, "update-ref", "-d", `refs/heads/${branch}`, base);
  });
}
