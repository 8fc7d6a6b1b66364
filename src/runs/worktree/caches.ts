// Files that a tool makes again whenever it needs them, and that are therefore nobody's work.
import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { readText } from "../../disk/read.ts";
import { isRegularFile } from "../../system/files.ts";
import { foldersOf } from "./files.ts";

/** The Cache Directory Tagging Specification, which Cargo, uv, pytest, mypy and Ruff follow. */
const CACHE_TAG = { name: "/CACHEDIR.TAG", start: "Signature: 8a477f597d28d172789f06886806bc55" };
const KNOWN_CACHE = /(^|\/)(__pycache__\/[^/]+\.pyc$|node_modules\/\.(cache|vite)\/)/;
const PACKAGE_FILE = /(^|\/)node_modules\//;
/** What npm, pnpm and Yarn write when they have installed. */
const INSTALL_RECORD = /(^|\/)node_modules\/\.(package-lock\.json|modules\.yaml|yarn-integrity|yarn-state\.yml)$/;

/** Gives a test for the untracked `files` below `top`. A package that was edited after its install is no cache. */
export function cacheTest(top: string, files: readonly string[]): (path: string) => boolean {
  // A file that is gone, or whose name is not UTF-8, is neither older nor newer than any other.
  const writtenAt = (path: string): number =>
    lstatSync(join(top, path), { throwIfNoEntry: false })?.mtimeMs ?? Number.NaN;
  const isTag = (path: string): boolean =>
    path.endsWith(CACHE_TAG.name) &&
    isRegularFile(join(top, path)) &&
    !!readText(join(top, path))?.startsWith(CACHE_TAG.start);
  const tagged = new Set(files.filter(isTag).map((path) => `${dirname(path)}/`));
  const installs = files.filter((path) => INSTALL_RECORD.test(path)).map(writtenAt);
  return (path) =>
    KNOWN_CACHE.test(path) ||
    foldersOf(path).some((folder) => tagged.has(folder)) ||
    (PACKAGE_FILE.test(path) && installs.some((time) => writtenAt(path) <= time));
}
