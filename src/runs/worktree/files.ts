import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ignoreCodes } from "../../errors.ts";
import { ABSENT } from "../../system/files.ts";

/**
 * Every file and symlink below `top`, spelled as git does, apart from its own `.git` and the folders in `skip`.
 * We look ourselves, because git passes over whatever is called `.git` without a word.
 */
export function listFiles(top: string, skip: ReadonlySet<string> = new Set()): string[] {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of readdirSync(join(top, folder), { withFileTypes: true })) {
      const path = folder + entry.name;
      if (entry.isDirectory()) {
        if (!skip.has(path)) folders.push(`${path}/`);
      } else if (path !== ".git" && (entry.isFile() || entry.isSymbolicLink())) files.push(path);
    }
  }
  return files;
}

/** Changes whenever the file does, since no program can set a file's change time. */
export function fingerprint(top: string, path: string): string {
  const stats = ignoreCodes(ABSENT, () => lstatSync(join(top, path)));
  return stats ? `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "absent";
}

export function fingerprints(top: string, paths: readonly string[]): Record<string, string> {
  return Object.fromEntries(paths.map((path) => [path, fingerprint(top, path)]));
}

/** `a/` and `a/b/` for `a/b/c`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}
