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
const OUR_IGNORE_FILE = "# added by agent-bus setup\n/.gitignore\n";

/** Adds the file's line to our own `.gitignore` beside it, or takes it out. False when there was nothing to do. */
function setIgnored(path: string, isIgnored: boolean): boolean {
  const [before, line] = [readHostFile(ignoreFileBeside(path)), `/${basename(path)}\n`];
  const text = before ?? OUR_IGNORE_FILE;
  if (!text.startsWith(OUR_IGNORE_FILE) || text.includes(`\n${line}`) === isIgnored) return false;
  const after = isIgnored ? text + line : text.replace(`\n${line}`, "\n");
  applyEdit({ path: ignoreFileBeside(path), before, after: after === OUR_IGNORE_FILE ? undefined : after });
  return true;
}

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
  return present === undefined || present.startsWith(OUR_IGNORE_FILE);
}

export function hasExcludeLine(path: string): boolean {
  const checkout = findCheckout(dirname(path));
  return checkout !== undefined && !checkout.main && isExcluded(checkout, patternFor(checkout, path));
}

export function hideFromGit(path: string): void {
  const checkout = findCheckout(dirname(path));
  if (!checkout) return;
  if (!checkout.main) setExcluded(checkout, patternFor(checkout, path), true);
  else setIgnored(path, true);
}

export function showToGit(path: string): void {
  const checkout = findCheckout(dirname(path));
  if (!checkout || setIgnored(path, false)) return;
  // Release 0.1 wrote the pattern from a linked worktree too. It stays while the main checkout's file may need it.
  if (!checkout.main || !exists(join(checkout.main, relative(checkout.top, path))))
    setExcluded(checkout, patternFor(checkout, path), false);
}
