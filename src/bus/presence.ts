import { ensureFolder } from "../disk/disk.ts";
import { isLocked, isOurs, tryLock, unlock } from "../disk/lock.ts";
import { Owner } from "../disk/owner.ts";
import { liveness, type ProcessId } from "../disk/process.ts";
import { bestEffort } from "../errors.ts";
import { type Bus, participantPath } from "./layout.ts";
import { readSeat, type Seat } from "./seats.ts";
import { isRemote, readRelayStatus, standingOf } from "./sites.ts";

/** Mail may start or lengthen this many turns of a session in a row. A prompt from its user starts the count again. */
export const WAKE_LIMIT = 25;
/** So does this long a time in which no mail came to wake it. */
export const WAKE_REST_MS = 30 * 60_000;
const RETRY_MS = 2_000;

/** What others may know of a participant's live session. */
export interface SessionInfo {
  host: string;
  /** Absent until a hook has told us. */
  status?: "busy" | "idle" | undefined;
  /** Why mail will not wake it, when it will not. */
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
  if (seat.status === "ended") return false;
  const byServer = seat.server && (seat.shared || seat.status === "open");
  return runs(bus, seat, byServer ? seat.server : (seat.process ?? seat.server));
}

export function hasServer(bus: Bus, seat: Seat): boolean {
  return runs(bus, seat, seat.server);
}

/** From inside a sandbox no process can be seen, and the lease of the seat's server stands in. */
function runs(bus: Bus, seat: Seat, process: ProcessId | undefined): boolean {
  const life = process ? liveness(process) : "dead";
  return life === "unknown" ? hasPresence(bus, seat.name) : life !== "dead";
}

export function isPaused({ wakes, woke_at }: Seat): boolean {
  return wakes >= WAKE_LIMIT && Date.now() - woke_at <= WAKE_REST_MS;
}

export function sessionInfo(bus: Bus, name: string): SessionInfo | undefined {
  const seat = liveSeat(bus, name);
  if (!seat) return undefined;
  const status = seat.status === "busy" || seat.status === "idle" ? seat.status : undefined;
  return { host: seat.host, status, cannot_wake: whyNoWake(bus, seat) };
}

function whyNoWake(bus: Bus, seat: Seat): string | undefined {
  if (isPaused(seat)) return `mail has woken it ${WAKE_LIMIT} times in a row, which is the limit until its next prompt`;
  if (seat.doorbell === "unprompted") return "it can be woken only after its first prompt";
  if (seat.doorbell === "failed") return "its doorbell did not work";
  if (!seat.doorbell) return "its session has no doorbell";
  return seat.server && !hasServer(bus, seat) ? "its MCP server is not running" : undefined;
}

function hasPresence(bus: Bus, name: string): boolean {
  return isLocked(bus.disk, participantPath(bus, name, "presence"));
}

/** As `isOnline`; for a participant at another site, also how lately we have heard from there. */
export function presenceOf(
  bus: Bus,
  name: string,
): { online: boolean; session?: SessionInfo; linked?: boolean; seen_at?: string | null } {
  if (isRemote(name)) return standingOf(readRelayStatus(bus), name);
  const session = sessionInfo(bus, name);
  return session ? { online: true, session } : { online: hasPresence(bus, name) };
}

/** Shows `name` as online until the result is called or this process ends. */
export function goOnline(bus: Bus, name: string): () => void {
  ensureFolder(bus.disk, participantPath(bus, name));
  const path = participantPath(bus, name, "presence");
  const owner = new Owner(bus.disk).keepRenewing();
  let held = isOurs(tryLock(owner, path));
  // Whoever has it now may end before we do.
  const retry = setInterval(() => {
    if (!held) bestEffort(() => (held = isOurs(tryLock(owner, path))));
  }, RETRY_MS).unref();
  if (held) clearInterval(retry);
  return () => {
    clearInterval(retry);
    if (held) unlock(owner, path);
    owner.close();
  };
}
