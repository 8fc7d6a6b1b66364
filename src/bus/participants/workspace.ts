import { dirname } from "node:path";
import { findCheckout, findLinkedWorktree, worktreesOf } from "../../system/git/checkout.ts";
import { isWithin } from "../../system/paths.ts";

/** The folders that a speaker may deliver from or start runs in. The bus says only where mail is stored. */
export interface Workspace {
  /** How an error names it. */
  readonly top: string;
  /** Whether a file, by its real path, may be delivered or checked. */
  hasFile(realPath: string): boolean;
  /** Where runs may start. Undefined for anywhere. */
  runFolders(): string[] | undefined;
}

/** A project's folder and its worktrees. Runs may also start in the repository of `cwd`. */
export function projectWorkspace(top: string, cwd = top): Workspace {
  return {
    top,
    hasFile(realPath) {
      if (isWithin(realPath, top)) return true;
      const checkout = findLinkedWorktree(realPath);
      if (!checkout?.main || !(isWithin(checkout.main, top) || isWithin(top, checkout.main))) return false;
      return worktreesOf(checkout).includes(checkout.top);
    },
    // Desktop hosts start their servers at the top of the disk, which is nobody's project.
    runFolders: () => [cwd, top].flatMap(checkoutsOf).filter((folder) => dirname(folder) !== folder),
  };
}

function checkoutsOf(folder: string): string[] {
  const checkout = findCheckout(folder);
  return checkout ? [checkout.top, ...(checkout.main ? [checkout.main] : []), ...worktreesOf(checkout)] : [folder];
}
