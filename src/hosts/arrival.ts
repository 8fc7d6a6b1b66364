import { realpathSync } from "node:fs";
import { callingProcess } from "../bus/ancestry.ts";
import { environmentName, isRun } from "../bus/identity.ts";
import { type Arrival, UNKNOWN_HOST } from "../bus/seats-taking.ts";
import { processId } from "../disk/process.ts";
import type { Host } from "./host.ts";

/** What this process can tell of the session that started it. */
export function describeArrival(host: Host | undefined, cwd: string, peer?: string): Arrival & { commandLine: string } {
  const { pid, commandLine = "" } = callingProcess() ?? {};
  // Windows does not show what is above the shell that runs a hook.
  const told = process.platform === "win32" && host?.id === "claude" && Number(process.env.CLAUDE_PID);
  const hostPid = told || pid;
  // Codex's daemon passes the environment of the first terminal to the sessions of all.
  const isDaemon = host?.shared && commandLine.includes(" app-server");
  return {
    host: host?.id ?? UNKNOWN_HOST,
    shared: host?.shared,
    manyServers: host?.manyServers,
    folder: realpathSync.native(cwd),
    process: hostPid === undefined ? undefined : processId(hostPid),
    commandLine,
    peer: isRun() ? (peer ?? environmentName()) : peer,
    preferred: isDaemon ? undefined : environmentName(),
  };
}
