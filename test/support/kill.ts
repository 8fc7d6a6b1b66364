import { spawnSync } from "node:child_process";
import { COMMAND, environment, IS_SIMULATED } from "./bus.ts";

export const CAN_KILL_AT_RENAME =
  !IS_SIMULATED && COMMAND.length === 1 && spawnSync("strace", ["-o", "/dev/null", "true"]).status === 0;

/** Runs a command, and kills it in place of its `count`th rename. False when it ended before that. */
export function killAtRename(count, cwd, args, env) {
  const options = ["-o", "/dev/null", "-e", "trace=/^rename", "-e", `inject=/^rename:signal=KILL:when=${count}`];
  const strace = Bun.which("strace") ?? "strace";
  return spawnSync(strace, [...options, ...COMMAND, ...args], { cwd, env: environment(env) }).signal === "SIGKILL";
}
