import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { isMember, readGroups } from "../../bus/groups/groups.ts";
import { readHolds } from "../../bus/holds/store.ts";
import { type Bus, folderOnBus } from "../../bus/layout.ts";
import { askEntries } from "../../bus/mail/open-asks.ts";
import { countUnread } from "../../bus/mail/unread.ts";
import { leave } from "../../bus/participants/ending.ts";
import { nameFrom, sameName } from "../../bus/participants/names.ts";
import { findParticipant, join, readProfile } from "../../bus/participants/participants.ts";
import { findPeerFile, rememberName } from "../../bus/participants/peer-file.ts";
import { newToken, removeFile } from "../../disk/disk.ts";
import { BusError } from "../../errors.ts";
import { isSameProcess, type ProcessId } from "../../system/processes/identity.ts";
import { hasServer, isLive, liveSeat } from "../presence.ts";
import { isRun, shellSeat } from "../speaker.ts";
import { allSeats, refreshSeat, rememberedName, type Seat, seatPath, withSeats } from "./seats.ts";

/** The host of a server whose client we do not know by name. It may be one whose hooks we do know. */
export const UNKNOWN_HOST = "mcp";

const SESSIONS_KEPT = 16;
const NOTHING_SEEN = { shown: [], continued: [], rung: [], wakes: 0, woke_at: 0 };

/** A hook or an MCP server, as it comes to sit for a host session. */
export interface SeatRequest {
  readonly host: string;
  /** A real path. */
  readonly folder: string;
  readonly process: ProcessId | undefined;
  /** Processes cannot be listed, so `process` is just our parent, which for a hook may be a passing shell. */
  readonly isProcessGuessed?: boolean | undefined;
  readonly session?: string | undefined;
  /** Present when an MCP server arrives, with the seat that it has had so far. */
  readonly server?: ProcessId | undefined;
  readonly held?: Seat | undefined;
  readonly shared?: boolean | undefined;
  readonly manyServers?: boolean | undefined;
  /** The session follows another in the same terminal, as after `/clear`. */
  readonly follows?: boolean | undefined;
  /** A name given outright. If a live session has it, the two share that session's seat. */
  readonly peer?: string | undefined;
  /** A name to take if it is free. */
  readonly preferred?: string | undefined;
}

/** Finds the seat of an arriving session, or gives it one, joining the bus if need be. */
export function takeSeat(bus: Bus, request: SeatRequest): Seat {
  return withSeats(bus, (save) => {
    const seats = allSeats(bus);
    const own = ownSeat(bus, seats, request);
    const rival = (name: string): Seat | undefined =>
      seats.find((seat) => seat !== own && sameName(seat.name, name) && isLive(bus, seat));
    const shared = request.peer === undefined ? undefined : rival(request.peer);
    let seat = shared;
    if (!seat) {
      const remembered = rememberedName(bus, request.session);
      const kept = request.peer ?? (remembered && !rival(remembered) ? remembered : own?.name);
      const choice = kept === undefined ? chooseName(bus, request, rival) : { name: kept };
      const folder = findParticipant(bus, choice.name) ? undefined : request.folder;
      const { name, created } = join(bus, choice.name, { folder });
      const made = name === own?.name ? own.made : created && choice.made;
      const wanted = name === own?.name ? own.wanted : choice.wanted;
      seat = save({ ...seated(bus, own, request), ...(name !== own?.name && NOTHING_SEEN), name, wanted, made }, own);
    } else if (request.server && !hasServer(bus, seat)) seat = save({ ...seat, server: request.server }, seat);
    if (own && own.name !== seat.name) releaseSeat(bus, own);
    return seat;
  });
}

function ownSeat(bus: Bus, seats: Seat[], request: SeatRequest): Seat | undefined {
  const { host, session, server, process, shared, follows, held, preferred, peer } = request;
  const holding = seats.find(({ id }) => id === held?.id);
  if (holding) return holding;
  const siblings = seats
    .filter((seat) => seat.host === host || [seat.host, host].includes(UNKNOWN_HOST))
    .filter((seat) => isSameProcess(seat.process, process))
    .sort((a, b) => b.taken_at - a.taken_at);
  // A conversation that was cleared away may be resumed in another terminal, while its old seat lives on.
  const isKnown = (seat: Seat): boolean =>
    siblings.includes(seat) && !shared ? seat.sessions.includes(session ?? "") : seat.sessions.at(-1) === session;
  const known = session === undefined ? undefined : seats.find(isKnown);
  const isHere = (seat: Seat): boolean => seat.folder === folderOnBus(bus, request.folder);
  const here = peer ? [] : siblings.filter(isHere);
  // The terminal's own seat comes first when it switches to another conversation, since its server sits there.
  if (follows && !shared && !(known && siblings.includes(known))) return here[0] ?? known;
  if (known) return known;
  const isUnhooked = (seat: Seat): boolean => seat.sessions.length === 0 && isLive(bus, seat);
  const alike = request.isProcessGuessed && !peer ? seats.filter((seat) => seat.host === host && isHere(seat)) : [];
  const unhooked = server ? undefined : [...here, ...alike].find(isUnhooked);
  if (unhooked?.host === UNKNOWN_HOST) return unhooked;
  // Nothing tells which of a shared host's live sessions was cleared, and a guess could hand over another's mail.
  if (shared) return follows ? (here.find((seat) => !isLive(bus, seat)) ?? (here[1] ? undefined : here[0])) : undefined;
  if (server && session === undefined) {
    // Its hooks came first, or it was restarted.
    return here.findLast(
      (seat) =>
        (request.manyServers || !hasServer(bus, seat)) && seat.status !== "ended" && seat.preferred === preferred,
    );
  }
  return unhooked;
}

function chooseName(
  bus: Bus,
  request: SeatRequest,
  rival: (name: string) => unknown,
): Pick<Seat, "name" | "wanted" | "made"> {
  const names = request.preferred ? [request.preferred] : (findPeerFile(bus, request.folder)?.names ?? []);
  const given = names.length === 1 ? names[0] : undefined;
  const base = given ?? nameFrom(basename(request.folder));
  // A name that we made up must not be that of someone who works in another folder, such as a worktree's twin.
  const isOurs = (name: string): boolean => {
    const known = name === given ? undefined : findParticipant(bus, name);
    const folder = known && readProfile(bus, known).folder;
    return !folder || folder === folderOnBus(bus, request.folder);
  };
  const stem = [...base].slice(0, 58).join("");
  let name = base;
  for (let number = 2; rival(name) || !isOurs(name); number++) name = `${stem}-${number}`;
  return { name, made: name !== given, wanted: name !== base && isOurs(base) ? findParticipant(bus, base) : undefined };
}

function seated(bus: Bus, own: Seat | undefined, request: SeatRequest): Seat {
  const { host, session, process, server, shared, preferred } = request;
  const sessions = own?.sessions ?? [];
  const isNewSession = session !== undefined && !sessions.includes(session);
  const isNewHost = !own || (!isSameProcess(own.process, process) && !isLive(bus, own));
  // A new id makes the server of a cleared conversation, which a shared host keeps for a while, stand down.
  const displaces = shared && server && !isSameProcess(own?.server, server);
  const folder = folderOnBus(bus, request.folder);
  const blank = { v: 1, id: newToken(), name: "", folder, preferred, taken_at: Date.now(), status: "open" } as const;
  return {
    ...(isNewHost ? { ...blank, ...NOTHING_SEEN, process } : own),
    ...(own?.status === "ended" && { status: "open" }),
    ...(server && { server, process, shared }),
    ...(displaces && { id: blank.id }),
    host: host === UNKNOWN_HOST && own ? own.host : host,
    sessions: isNewSession ? [...sessions, session].slice(-SESSIONS_KEPT) : sessions,
  };
}

/** Throws unless the session in `seat` may take that name. */
export function checkNameIsFree(bus: Bus, seat: Seat, typed: string): void {
  const name = findParticipant(bus, typed);
  const other = name === undefined ? undefined : liveSeat(bus, name);
  if (other && other.id !== seat.id)
    throw new BusError("name_taken", `Another live session is ${name}, and you are ${seat.name}. Choose another name.`);
}

/** Renames a session. `name` has joined; the old name stays on the bus unless it was a stopgap. */
export function moveSeat(bus: Bus, seat: Seat, name: string): Seat {
  return withSeats(bus, (save) => {
    const current = refreshSeat(bus, seat);
    checkNameIsFree(bus, seat, name);
    if (current?.name === name) return current;
    const moved = save({ ...(current ?? seat), ...NOTHING_SEEN, name, wanted: undefined, made: undefined });
    if (current) releaseSeat(bus, current);
    return moved;
  });
}

export function vacateSeat(bus: Bus, seat: Seat): void {
  withSeats(bus, () => {
    const current = refreshSeat(bus, seat);
    if (current) releaseSeat(bus, current);
  });
}

function releaseSeat(bus: Bus, { name, made }: Seat): void {
  removeFile(seatPath(bus, name));
  if (made && isUnused(bus, name)) leave(bus, name);
}

function isUnused(bus: Bus, name: string): boolean {
  const { groups } = readGroups(bus);
  const isBusy = countUnread(bus, name, groups) + askEntries(bus, name).length > 0;
  return (
    !isBusy && !groups.some((group) => isMember(group, name)) && !readHolds(bus).some(({ holder }) => holder === name)
  );
}

/** What `join` does in a shell. Gives the other names that share the folder. */
export function bindShellToName(bus: Bus, cwd: string, name: string, alone: boolean): string[] {
  if (isRun()) return [];
  const seat = shellSeat(bus);
  // In its own folder an agent names itself; in any other, whoever will work there.
  if (seat?.folder === folderOnBus(bus, realpathSync.native(cwd))) moveSeat(bus, seat, name);
  return rememberName(bus, cwd, name, alone).names.filter((other) => !sameName(other, name));
}
