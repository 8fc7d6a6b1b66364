// The calls that fail or change without warning on some system. The tests' second build replaces this file to make them do so.

import { watch } from "node:fs";

export const watchPath = watch;

/** On a Mac it changes with the network. */
export function hostName(): string {
  const { hostname } = process.getBuiltinModule("node:os");
  return hostname();
}

/** Whether any process has this pid, or for a negative one, that group. */
export function isPidInUse(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Runs one of the system's own programs, such as ps. The output is empty when a sandbox refuses it. */
export function runSystemTool(program: string, args: readonly string[]): { output: string; pid: number } {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  // Given the module path that PowerShell 7 sets, the system's own PowerShell would load modules that it cannot run.
  const inherited = Object.entries(process.env).filter(([name]) => name.toUpperCase() !== "PSMODULEPATH");
  const env = { ...Object.fromEntries(inherited), LC_ALL: "", LC_TIME: "C", LC_CTYPE: "UTF-8", TZ: "UTC" };
  const options = { env, encoding: "utf8", maxBuffer: 2 ** 28, timeout: 30_000, windowsHide: true } as const;
  const { stdout, pid, error } = spawnSync(program, args, options);
  return { output: error ? "" : stdout, pid };
}
