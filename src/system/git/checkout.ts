import { lstatSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { bestEffort, ignoreCodes } from "../../errors.ts";
import { ABSENT, exists, listNames, pathOf } from "../files.ts";
import { upward } from "../paths.ts";

/** A sandbox may refuse even a look. */
const UNREADABLE = ["EACCES", "EPERM", ...ABSENT];

/** A git working tree, read from git's own files so that git need not be installed. */
export interface Checkout {
  readonly top: string;
  /** The `.git` folder that all worktrees of the repository share. */
  readonly commonDir: string;
  /** For a linked worktree, or a submodule in one, the same folder in the main checkout. */
  readonly main: string | undefined;
}

export function findCheckout(folder: string): Checkout | undefined {
  for (const top of upward(folder)) {
    const dotGit = top.endsWith(sep) ? `${top}.git` : pathOf(top, ".git");
    const stats = ignoreCodes(UNREADABLE, () => lstatSync(dotGit, { throwIfNoEntry: false }));
    // Sandboxes leave empty `.git` folders behind, which git does not count either.
    if (stats?.isDirectory() && exists(pathOf(dotGit, "HEAD"))) return { top, commonDir: dotGit, main: undefined };
    if (stats?.isFile()) return linkedCheckout(top, dotGit);
  }
  return undefined;
}

function linkedCheckout(top: string, dotGit: string): Checkout {
  const gitDir = followPointer(dotGit, top) ?? dotGit;
  // A submodule also has a `.git` file, but no `commondir`.
  const commonDir = followPointer(join(gitDir, "commondir"), gitDir);
  if (commonDir) return { top, commonDir, main: mainCheckoutOf(commonDir) };
  const outer = dirname(top) === top ? undefined : findCheckout(dirname(top));
  return { top, commonDir: gitDir, main: outer?.main && join(outer.main, relative(outer.top, top)) };
}

/** Git does not record where the checkout of a `--separate-git-dir` repository is, so we do, in its git folder. */
const MAIN_NOTE = "agent-bus-checkout";

function mainCheckoutOf(commonDir: string): string {
  const noted = followPointer(join(commonDir, MAIN_NOTE), commonDir);
  if (noted && followPointer(join(noted, ".git"), noted) === commonDir) return noted;
  // Worktrees of a bare repository have no main checkout, and share the folder that contains it.
  return basename(commonDir).startsWith(".") ? dirname(commonDir) : commonDir;
}

/** Lets linked worktrees find the checkout that contains `folder`, when its git folder lies elsewhere. */
export function noteMainCheckout(folder: string): void {
  const checkout = findCheckout(folder);
  if (!checkout || checkout.main || mainCheckoutOf(checkout.commonDir) === checkout.top) return;
  bestEffort(() => writeFileSync(join(checkout.commonDir, MAIN_NOTE), `${checkout.top}\n`));
}

/** The linked worktree that contains `folder`, even from inside one of its submodules. */
export function findLinkedWorktree(folder: string): Checkout | undefined {
  const checkout = findCheckout(folder);
  if (!checkout?.main) return undefined;
  const isSubmodule = followPointer(join(checkout.top, ".git"), checkout.top) === checkout.commonDir;
  return isSubmodule ? findLinkedWorktree(dirname(checkout.top)) : checkout;
}

/** The tops of the repository's linked worktrees. */
export function worktreesOf({ commonDir }: Checkout): string[] {
  return listNames(join(commonDir, "worktrees")).flatMap((name) => {
    const record = join(commonDir, "worktrees", name);
    const dotGit = followPointer(join(record, "gitdir"), record);
    return dotGit ? [dirname(dotGit)] : [];
  });
}

function followPointer(file: string, base: string): string | undefined {
  return ignoreCodes(UNREADABLE, () =>
    realpathSync.native(
      resolve(
        base,
        readFileSync(file, "utf8")
          .replace(/^gitdir:/, "")
          .trim(),
      ),
    ),
  );
}
