import { dirname } from "node:path";
import { findCheckout, findLinkedWorktree, worktreesOf } from "../../system/git/checkout.ts";
import { isHomeOrAbove, isWithin, realPath } from "../../system/paths.ts";
import { type Bus, busPath } from "../layout.ts";

/** The folders that a speaker may deliver from or start runs in. The bus says only where mail is stored. */
export interface Workspace {
  /** How an error names it. */
  readonly top: string;
  /** Whether a file, by its real path, may be delivered or checked. */
  hasFile(file: string): boolean;
  /** Where runs may start. Undefined for anywhere. */
  runFolders(): string[] | undefined;
}

/** The workspace of a speaker in `cwd`. On a project's bus that is the project. */
export function workspaceOf(bus: Bus, cwd: string): Workspace {
  if (!bus.isHome) return projectWorkspace(bus.root, cwd);
  const top = projectOf(realPath(cwd) ?? cwd);
  const isRelayed = (file: string): boolean => isWithin(file, busPath(bus, "files"));
  if (isHomeOrAbove(top)) return { top: "any project", hasFile: isRelayed, runFolders: () => [] };
  const { hasFile } = projectWorkspace(top);
  const isRepository = findCheckout(top)?.top === top || !isWithin(realPath(cwd) ?? cwd, top);
  return {
    top,
    hasFile: (file) => isRelayed(file) || (isRepository ? hasFile(file) : isWithin(file, top)),
    runFolders: () => (isRepository ? checkoutsOf(cwd).filter((folder) => !isHomeOrAbove(folder)) : [top]),
  };
}

/** What a folder belongs to on the home bus: its repository's main checkout, or else itself. A home folder is no repository. */
export function projectOf(realFolder: string): string {
  const checkout = findCheckout(realFolder);
  return [checkout?.main, checkout?.top].find((top) => top && !isHomeOrAbove(top)) ?? realFolder;
}

/** A project's folder and its worktrees. Runs may also start in the repository of `cwd`. */
export function projectWorkspace(top: string, cwd = top): Workspace {
  return {
    top,
    hasFile(file) {
      if (isWithin(file, top)) return true;
      const checkout = findLinkedWorktree(file);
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
