import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { ignoreCodes } from "../../errors.ts";
import { ABSENT, exists, listNames, pathOf } from "../files.ts";
import { upward } from "../paths.ts";

/** A git working tree, read from git's own files so that git need not be installed. */
export interface Checkout {
  readonly top: string;
  /** The `.git` folder that all worktrees of the repository share. */
  readonly commonDir: string;
  /** For a linked worktree, the top of the main checkout. */
  readonly main: string | undefined;
}

export function findCheckout(folder: string): Checkout | undefined {
  for (const top of upward(folder)) {
    const dotGit = top.endsWith(sep) ? `${top}.git` : pathOf(top, ".git");
    const stats = ignoreCodes(["EACCES", ...ABSENT], () => lstatSync(dotGit, { throwIfNoEntry: false }));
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
  if (!commonDir) return { top, commonDir: gitDir, main: undefined };
  // Worktrees of a bare repository have no main checkout, and share the folder that holds it.
  return { top, commonDir, main: basename(commonDir).startsWith(".") ? dirname(commonDir) : commonDir };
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
  return ignoreCodes(["EACCES", ...ABSENT], () =>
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
