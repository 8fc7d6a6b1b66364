import { dirname, relative, sep } from "node:path";
import { findCheckout } from "../../system/git/checkout.ts";
import { setExcluded } from "../../system/git/exclude.ts";
import { runGit } from "../../system/git/run.ts";

/** `outside`: it is in no repository, or there is no git to ask. */
type Standing = "tracked" | "ignored" | "untracked" | "outside";

export function statusInGit(path: string): Standing {
  const top = findCheckout(dirname(path))?.top;
  if (!top) return "outside";
  const git = (...args: string[]): number | null => runGit(top, [...args, "--", path]).status;
  const tracked = git("--literal-pathspecs", "ls-files", "--error-unmatch");
  if (tracked !== 1) return tracked === 0 ? "tracked" : "outside";
  return git("check-ignore", "--quiet") === 0 ? "ignored" : "untracked";
}

/** Keeps one file out of this clone's commits, or lets it in again. */
export function excludeFile(path: string, excluded: boolean): void {
  const checkout = findCheckout(dirname(path));
  if (!checkout) return;
  const pattern = `/${relative(checkout.top, path).replaceAll(sep, "/")}`.replace(/[\\*?[]/g, "\\$&");
  setExcluded(checkout, pattern, excluded);
}
