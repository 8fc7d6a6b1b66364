import { lstatSync, realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { isWithin, upward } from "../../bus/checkout.ts";
import { unless } from "../../errors.ts";
import type { Turn } from "../types.ts";

/** What is written here, git or an agent CLI will later run. */
const RUNS_LATER = /(^|[/\\])\.(git|claude|codebuddy|codex|gemini|opencode|mcp\.json)($|[/\\])/i;
const UNRESOLVED = ["ENOENT", "ENOTDIR", "EACCES", "ELOOP"];

/** For a CLI with no sandbox, which asks us before it changes a file. */
export function mayWrite({ permission, cwd, writableDirs }: Turn, path: string): boolean {
  if (permission !== "edit") return permission === "full";
  const real = followLinks(resolve(cwd, path));
  const folders = [cwd, ...writableDirs].flatMap((folder) => followLinks(folder) ?? []);
  return folders.some((folder) => real && isWithin(real, folder) && !RUNS_LATER.test(relative(folder, real)));
}

/** The real path of a file that may not exist yet. Undefined behind a dangling link, which could lead anywhere. */
function followLinks(path: string): string | undefined {
  const existing = [...upward(path)].find((part) => unless(UNRESOLVED, () => lstatSync(part))) ?? path;
  return unless(UNRESOLVED, () => join(realpathSync.native(existing), relative(existing, path)));
}
