import { spawn } from "node:child_process";
import { IS_WINDOWS } from "./platform.ts";

/**
 * Starts a shell command as the leader of a process group. A POSIX shell waits for a line on its input first,
 * so that the caller can record its pid before it does anything, and it exits if the caller dies before that.
 */
export function spawnGatedShell(command: string, cwd: string, env: NodeJS.ProcessEnv) {
  const gated = IS_WINDOWS ? command : `read -r _ || exit 1; ${command}`;
  const child = spawn(gated, { cwd, env, shell: true, detached: !IS_WINDOWS, windowsHide: true });
  // One that has already ended reads nothing.
  child.stdin.on("error", () => {});
  return { child, release: () => child.stdin.end(IS_WINDOWS ? "" : "\n") };
}
