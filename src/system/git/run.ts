import type { SpawnSyncReturns } from "node:child_process";
import { commandFor } from "../programs.ts";

/** Runs git to its end, without the file monitor: a repository's config may name any program as that. */
export function runGit(
  cwd: string | undefined,
  args: readonly string[],
  env = process.env,
  input?: string,
): SpawnSyncReturns<string> {
  const defined = Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined));
  const options = { cwd, env: defined, input, encoding: "utf8", maxBuffer: 2 ** 30, windowsHide: true } as const;
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  return spawnSync(commandFor("git")[0], ["-c", "core.fsmonitor=false", ...args], options);
}
