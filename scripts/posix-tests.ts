import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT } from "./compile.ts";

/** The crash harness plays a Linux computer, and the upgrade tests play agents with scripts that are stored as data. */
const ONLY_POSIX = /^test\/(crash|upgrade)\//;
/** These use the shell only where there is one. */
const PORTABLE = /^test\/(system\/(everywhere|processes)|docs\/examples|examples\/)/;

function startsShell(file: string, seen: Set<string>): boolean {
  if (seen.has(file) || !file.startsWith(join(PROJECT, "test"))) return false;
  seen.add(file);
  const text = readFileSync(file, "utf8");
  const imports = Array.from(text.matchAll(/ from "(\.[^"]+\.ts)";$/gm), ([, path = ""]) => join(dirname(file), path));
  return /\/bin\/(ba)?sh\b|"sh"/.test(text) || imports.some((path) => startsShell(path, seen));
}

/** Whether a test file, or a helper that it imports, needs a POSIX shell. Windows skips such a file. */
export function needsPosix(file: string): boolean {
  const name = file.replaceAll("\\", "/").replace(/^\.\//, "");
  return ONLY_POSIX.test(name) || (!PORTABLE.test(name) && startsShell(join(PROJECT, file), new Set()));
}
