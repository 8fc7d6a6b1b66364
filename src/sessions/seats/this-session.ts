import { realpathSync } from "node:fs";
import { LISTS_PROCESSES_SLOWLY } from "../../system/platform.ts";
import { callingProcess } from "../../system/processes/ancestry.ts";
import { processId } from "../../system/processes/identity.ts";
import type { Host } from "../host.ts";
import { environmentName, fixedName } from "../speaker.ts";
import { type SeatRequest, UNKNOWN_HOST } from "./request.ts";

/** What this process can tell of the session that started it. */
export function describeThisSession(
  host: Host | undefined,
  cwd: string,
  peer?: string,
): SeatRequest & { hostArguments(): string[] } {
  const toldPid = Number(process.env[host?.pidVariable ?? ""]) || undefined;
  const caller = toldPid && LISTS_PROCESSES_SLOWLY ? undefined : callingProcess();
  const seenPid = caller?.pid ?? toldPid;
  const hostPid = seenPid ?? process.ppid;
  const hostArguments = (): string[] => caller?.arguments() ?? [];
  return {
    host: host?.id ?? UNKNOWN_HOST,
    shared: host?.shared,
    manyServers: host?.manyServers,
    oneSeatPer: host?.oneSeatPer,
    folder: realpathSync.native(cwd),
    process: hostPid > 0 ? processId(hostPid) : undefined,
    isProcessGuessed: seenPid === undefined,
    hostArguments,
    peer: fixedName(peer),
    preferred: host?.sharesEnvironment?.(hostArguments()) ? undefined : environmentName(),
  };
}
