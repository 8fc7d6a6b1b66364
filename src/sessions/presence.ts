import { BUS_FOLDER, type Bus } from "../bus/layout.ts";
import { hasPresence, presenceOwner } from "../bus/participants/online.ts";
import { isRemote, readRelayStatus, remotePresence } from "../bus/sites/sites.ts";
import { isPaused } from "../runs/pause.ts";
import { hasReachedTurnLimit, TURN_LIMIT } from "../runs/turn-limits.ts";
import { pathOf } from "../system/files.ts";
import {
  confirmedLiveness,
  isFromAnotherBoot,
  isInSight,
  liveness,
  type ProcessId,
} from "../system/processes/identity.ts";
import { readSeat, readSeatFile, type Seat } from "./seats/seats.ts";

/** What others may know of a participant's live session. */
export interface SessionInfo {
  host: string;
  /** Absent until a hook has told us. */
  status?: "busy" | "idle" | undefined;
  /** Why mail will not ring it, when it will not. */
  cannot_wake?: string | undefined;
}

/** Whether a live process is attending to this participant's mail. */
export function isOnline(bus: Bus, name: string): boolean {
  return liveSeat(bus, name) !== undefined || hasPresence(bus, name);
}

export function liveSeat(bus: Bus, name: string): Seat | undefined {
  const seat = readSeat(bus, name);
  return seat && isLive(bus, seat) ? seat : undefined;
}

/** A session with hooks lives as long as its host, so that its name is kept while its server restarts. */
export function isLive(bus: Bus, seat: Seat): boolean {
  return !hasEnded(seat) && runs(bus, seat, vitalProcess(seat));
}

function vitalProcess(seat: Seat): ProcessId | undefined {
  return livesByServer(seat) ? seat.server : (seat.process ?? seat.server);
}

/** For another bus, which is only looked at: whether `name` is a live session of that host. */
export function hasLiveSessionAt(root: string, name: string, host: string): boolean {
  const seat = readSeatFile(pathOf(root, BUS_FOLDER, "participants", name, "seat.json"), name);
  const process = seat && vitalProcess(seat);
  return seat?.host === host && !hasEnded(seat) && !!process && confirmedLiveness(process) === "alive";
}

export function hasEnded({ status, closed }: Seat): boolean {
  return status === "ended" || closed === true;
}

/** Whether the session ends with its MCP server, since its host's process tells nothing about it. */
export function livesByServer({ server, shared, status }: Seat): boolean {
  return server !== undefined && (shared === true || status === "open");
}

/** Stricter than `!isLive`: seen from a sandbox, a live host whose server has stopped looks dead too. */
export function isKnownToBeOver(bus: Bus, seat: Seat): boolean {
  if (isLive(bus, seat)) return false;
  const { process } = seat;
  return hasEnded(seat) || livesByServer(seat) || !process || isInSight(process) || isFromAnotherBoot(process);
}

export function hasServer(bus: Bus, seat: Seat): boolean {
  return runs(bus, seat, seat.server);
}

function runs(bus: Bus, seat: Seat, process: ProcessId | undefined): boolean {
  if (!process) return false;
  const life = liveness(process);
  // From inside a sandbox no process can be seen, and the lease of the seat's server stands in.
  if (life === "unknown") return hasPresence(bus, seat.name);
  if (life !== "pid-in-use") return life === "alive";
  // The pid may be another's by now. The server's lease answers that far sooner than the process table.
  if (seat.server && presenceOwner(bus, seat.name)?.pid === seat.server.pid) return true;
  const confirmed = confirmedLiveness(process);
  return confirmed === "pid-in-use" ? !seat.server || hasPresence(bus, seat.name) : confirmed === "alive";
}

function sessionInfo(bus: Bus, name: string): SessionInfo | undefined {
  const seat = liveSeat(bus, name);
  if (!seat) return undefined;
  const status = seat.status === "busy" || seat.status === "idle" ? seat.status : undefined;
  return { host: seat.host, status, cannot_wake: whyNoRing(bus, seat) };
}

export function whyNoRing(bus: Bus, seat: Seat): string | undefined {
  if (isPaused(bus.root)) return "the person has paused all agents here";
  if (hasReachedTurnLimit(bus.root, seat)) return TURN_LIMIT;
  if (seat.doorbell === "unprompted") return "it can be woken only after its first prompt";
  if (seat.doorbell === "failed") return "its doorbell did not work";
  if (!seat.doorbell) return "its session has no doorbell";
  return seat.server && !hasServer(bus, seat) ? "its MCP server is not running" : undefined;
}

/** As `isOnline`; for a participant at another site, also how lately we have heard from there. */
export function presenceOf(
  bus: Bus,
  name: string,
): { online: boolean; session?: SessionInfo; linked?: boolean; seen_at?: string | null } {
  if (isRemote(name)) return remotePresence(readRelayStatus(bus), name);
  const session = sessionInfo(bus, name);
  return session ? { online: true, session } : { online: hasPresence(bus, name) };
}
