// Keeps the files that name a path of this machine out of commits.

import { basename, dirname, join, relative, sep } from "node:path";
import { exists } from "../../system/files.ts";
import { type Checkout, findCheckout } from "../../system/git/checkout.ts";
import { isExcluded, setExcluded } from "../../system/git/exclude.ts";
import { runGit } from "../../system/git/run.ts";
import { applyEdit, readHostFile } from "./config-file.ts";

/** `outside`: it is in no repository, or there is no git to ask. */
export type GitStatus = "tracked" | "ignored" | "untracked" | "outside";

export function statusInGit(path: string): GitStatus {
  const top = findCheckout(dirname(path))?.top;
  if (!top) return "outside";
  const git = (...args: string[]): number | null => runGit(top, [...args, "--", path]).status;
  const tracked = git("--literal-pathspecs", "ls-files", "--error-unmatch");
  if (tracked !== 1) return tracked === 0 ? "tracked" : "outside";
  return git("check-ignore", "--quiet") === 0 ? "ignored" : "untracked";
}

const ignoreFileBeside = (path: string): string => join(dirname(path), ".gitignore");
const ignoreText = (path: string): string => `# added by agent-bus setup\n/.gitignore\n/${basename(path)}\n`;

function patternFor({ top }: Checkout, path: string): string {
  return `/${relative(top, path).replaceAll(sep, "/")}`.replace(/[\\*?[]/g, "\\$&");
}

/**
 * All of a repository's worktrees share `info/exclude`, so a linked one cannot use it. There a `.gitignore` of our own,
 * in the host's folder, hides the file and itself.
 */
export function canHideFromGit(path: string): boolean {
  const checkout = findCheckout(dirname(path));
  if (!checkout?.main) return true;
  const present = dirname(path) === checkout.top ? "" : readHostFile(ignoreFileBeside(path));
  return present === undefined || present === ignoreText(path);
}

export function hasExcludeLine(path: string): boolean {
  const checkout = findCheckout(dirname(path));
  return checkout !== undefined && !checkout.main && isExcluded(checkout, patternFor(checkout, path));
}

export function hideFromGit(path: string): void {
  const checkout = findCheckout(dirname(path));
  if (!checkout) return;
  if (!checkout.main) setExcluded(checkout, patternFor(checkout, path), true);
  else if (!exists(ignoreFileBeside(path)))
    applyEdit({ path: ignoreFileBeside(path), before: undefined, after: ignoreText(path) });
}

export function showToGit(path: string): void {
  const checkout = findCheckout(dirname(path));
  if (!checkout) return;
  const before = readHostFile(ignoreFileBeside(path));
  if (before === ignoreText(path)) applyEdit({ path: ignoreFileBeside(path), before, after: undefined });
  // Release 0.1 wrote the pattern from a linked worktree too. It stays while the main checkout's file may need it.
  else if (!checkout.main || !exists(join(checkout.main, relative(checkout.top, path))))
    setExcluded(checkout, patternFor(checkout, path), false);
}
