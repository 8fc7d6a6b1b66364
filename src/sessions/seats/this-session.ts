import { realpathSync } from "node:fs";
import { SHOWS_ANCESTORS } from "../../system/platform.ts";
import { callingProcess } from "../../system/processes/ancestry.ts";
import { processId } from "../../system/processes/identity.ts";
import type { Host } from "../host.ts";
import { environmentName, fixedName } from "../speaker.ts";
import { type SeatRequest, UNKNOWN_HOST } from "./assign.ts";

/** What this process can tell of the session that started it. */
export function describeThisSession(
  host: Host | undefined,
  cwd: string,
  peer?: string,
): SeatRequest & { commandLine: string } {
  const { pid, commandLine = "" } = callingProcess() ?? {};
  const hostPid = (!SHOWS_ANCESTORS && Number(process.env[host?.pidVariable ?? ""])) || pid;
  return {
    host: host?.id ?? UNKNOWN_HOST,
    shared: host?.shared,
    manyServers: host?.manyServers,
    folder: realpathSync.native(cwd),
    process: hostPid === undefined ? undefined : processId(hostPid),
    commandLine,
    peer: fixedName(peer),
    preferred: host?.sharesEnvironment?.(commandLine) ? undefined : environmentName(),
  };
}
