import { readFileSync } from "node:fs";
import { decodeText, parseEditedObject } from "../../disk/text.ts";
import { ignoreCodes } from "../../errors.ts";
import { ABSENT } from "../../system/files.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { homeFolder, upward } from "../../system/paths.ts";

/** A CLI's own settings file, with its top-level keys in lower case. One that cannot be read grants nothing. */
export function readUserSettings(path: string): Record<string, unknown> {
  const bytes = ignoreCodes([...ABSENT, "EACCES", "EPERM", "EISDIR"], () => readFileSync(path));
  return parseEditedObject(bytes && decodeText(bytes)) ?? {};
}

/** `cwd` and the folders above it, as far as the top of its repository. */
export function projectFolders(cwd: string): string[] {
  const folders = [...upward(cwd)];
  const top = findCheckout(cwd)?.top;
  return top ? folders.slice(0, folders.indexOf(top) + 1) : folders;
}

/** The folders that a CLI takes a project's config from. What lies in the home folder is the user's own. */
export function foreignFolders(cwd: string): string[] {
  return projectFolders(cwd).filter((folder) => folder !== homeFolder());
}
