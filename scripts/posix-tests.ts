import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT } from "./compile.ts";

/** It plays a Linux computer. */
const CRASH_HARNESS = join(PROJECT, "test", "crash");
/** These use the shell only where there is one. */
const PORTABLE = /^test\/(system\/(everywhere|processes)|docs\/examples|examples\/)/;

function usesPosix(file: string, seen: Set<string>): boolean {
  if (seen.has(file) || !file.startsWith(join(PROJECT, "test"))) return false;
  seen.add(file);
  if (file.startsWith(CRASH_HARNESS)) return true;
  const text = readFileSync(file, "utf8");
  const imports = Array.from(text.matchAll(/ from "(\.[^"]+\.ts)";$/gm), ([, path = ""]) => join(dirname(file), path));
  return /\/bin\/(ba)?sh\b|"sh"/.test(text) || imports.some((path) => usesPosix(path, seen));
}

/** Whether a test file, or a helper that it imports, needs a POSIX shell. Windows skips such a file. */
export function needsPosix(file: string): boolean {
  const name = file.replaceAll("\\", "/").replace(/^\.\//, "");
  return !PORTABLE.test(name) && usesPosix(join(PROJECT, file), new Set());
}
