import { lstatSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { ignoreCodes } from "../errors.ts";
import { ABSENT } from "./files.ts";
import { FOLLOWS_LINKS_BEFORE_DOTS, IGNORES_CASE, IS_WINDOWS } from "./platform.ts";

/** `folder`, then each folder above it. */
export function* upward(folder: string): Generator<string> {
  for (let at = folder; ; at = dirname(at)) {
    yield at;
    if (dirname(at) === at) return;
  }
}

export function isWithin(path: string, folder: string): boolean {
  if (path === folder || path.startsWith(folder + sep)) return true;
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** The same for every spelling that this system takes for one file. */
export function asSystemCompares(path: string): string {
  return IGNORES_CASE ? path.normalize("NFC").toLowerCase() : path;
}

export function expandHome(path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homeFolder(), path.slice(1)) : path;
}

/** Such a folder contains all that the user has, and so is nobody's project. */
export function isHomeOrAbove(realFolder: string): boolean {
  return dirname(realFolder) === realFolder || isWithin(realPath(homeFolder()) ?? homeFolder(), realFolder);
}

/** node:os would read the same variable first, and is slow to load. */
export function homeFolder(): string {
  return process.env[IS_WINDOWS ? "USERPROFILE" : "HOME"] || process.getBuiltinModule("node:os").homedir();
}

const UNRESOLVED = [...ABSENT, "EACCES", "EPERM", "ELOOP", "ENAMETOOLONG", "EINVAL"];

/** Undefined when the path leads to nothing that we can see. */
export function realPath(path: string): string | undefined {
  return ignoreCodes(UNRESOLVED, () => realpathSync.native(path));
}

interface NearestRealPath {
  /** The real path of the longest part that exists. */
  readonly real: string;
  /** What follows that part, which is empty when the whole path exists. */
  readonly rest: string;
}

/** For an absolute path that may not exist yet. Undefined when not even its drive does. */
export function nearestRealPath(path: string): NearestRealPath | undefined {
  for (const part of upward(path)) {
    const real = realPath(part);
    if (real) return { real, rest: relative(part, path) };
  }
  return undefined;
}

/** Where a write to `path` would land. Undefined behind a dangling symlink, which could lead anywhere. */
export function writeTarget(path: string): string | undefined {
  const nearest = nearestRealPath(path);
  if (!nearest?.rest) return nearest?.real;
  const firstMissing = join(nearest.real, nearest.rest.split(sep)[0] ?? "");
  return ignoreCodes(UNRESOLVED, () => lstatSync(firstMissing)) ? undefined : join(nearest.real, nearest.rest);
}

/** As `resolve`, but `..` after a symlink leads where the system takes it: above the link's target. */
export function resolveAsSystem(cwd: string, typed: string): string {
  const [, before, after = ""] = /^(.*?)[\\/]\.\.(?:[\\/]+(.*))?$/s.exec(typed) ?? [];
  const nearest = before !== undefined && FOLLOWS_LINKS_BEFORE_DOTS && nearestRealPath(resolve(cwd, before || "/"));
  return nearest ? resolveAsSystem(dirname(join(nearest.real, nearest.rest)), after) : resolve(cwd, typed);
}
