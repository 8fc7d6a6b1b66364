import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { groupsOf, isMember } from "../../bus/groups/groups.ts";
import { moveHolds, readHolds } from "../../bus/holds/store.ts";
import { type Bus, busPath, folderOnBus } from "../../bus/layout.ts";
import { askEntries } from "../../bus/mail/open-asks.ts";
import { countUnread } from "../../bus/mail/unread.ts";
import { leave } from "../../bus/participants/ending.ts";
import { nameFrom, sameName } from "../../bus/participants/names.ts";
import { findParticipant, join, otherProjectOf, readProfile } from "../../bus/participants/participants.ts";
import { findPeerFile, rememberName } from "../../bus/participants/peer-file.ts";
import { isPerson } from "../../bus/participants/person.ts";
import { stopShowingWork } from "../../bus/participants/state.ts";
import { hasTasks, moveTasks } from "../../bus/tasks/ending.ts";
import { isInTree, newToken, removeFile } from "../../disk/disk.ts";
import { unlessDamaged } from "../../disk/read.ts";
import { BusError, bestEffort } from "../../errors.ts";
import { isSameProcess, liveness } from "../../system/processes/identity.ts";
import { closeSeat, closeTornSeat } from "../ending.ts";
import { inheritedFrom } from "../handover.ts";
import { hasServer, isLive, liveSeat } from "../presence.ts";
import { isRun } from "../speaker.ts";
import { ownSeat } from "./own-seat.ts";
import { type SeatRequest, UNKNOWN_HOST } from "./request.ts";
import {
  likelyNames,
  readSeat,
  refreshSeat,
  rememberedName,
  renameSeatFile,
  type Seat,
  seatedNames,
  seatPath,
  seatsOf,
  withSeats,
} from "./seats.ts";

const SESSIONS_KEPT = 16;
const NOTHING_SEEN = { shown: [], continued: [], rung: [], wakes: 0, woke_at: 0 };

/** Finds the seat of an arriving session, or gives it one, joining the bus if need be. */
export function takeSeat(bus: Bus, request: SeatRequest): Seat {
  if (request.peer !== undefined) refusePersonsName(bus, request.peer);
  return withSeats(bus, (save) => {
    const hints = [rememberedName(bus, request.session), request.held?.name].filter((name) => name !== undefined);
    const seats = seatsOf(bus, [...likelyNames(bus).names, ...hints]);
    bestEffort(() => forgetEndedHosts(bus, seats));
    const own = ownSeat(bus, seats, request);
    const rival = (typed: string): Seat | undefined => {
      const name = findParticipant(bus, typed);
      return name === undefined || name === own?.name ? undefined : liveSeat(bus, name);
    };
    const shared = request.peer === undefined ? undefined : rival(request.peer);
    let seat = shared;
    if (!seat) {
      const earlier = [rememberedName(bus, request.session), own?.name, request.lostName];
      const kept =
        request.peer ?? earlier.find((name) => name && (name === own?.name || !rival(name)) && !isPerson(bus, name));
      const choice = kept === undefined ? chooseName(bus, request, rival) : { name: kept };
      const known = findParticipant(bus, choice.name);
      // On the home bus, a name that has no folder yet would be open to every project.
      const folder = known && !(bus.isHome && !readProfile(bus, known).folder) ? undefined : request.folder;
      const { name, created } = join(bus, choice.name, { folder });
      closeTornSeat(bus, name);
      const last = readSeat(bus, name);
      const isSuccessor = last && (last.id !== own?.id || isNewHost(bus, own, request));
      if (isSuccessor) closeSeat(bus, last, save);
      const inherited = isSuccessor || last?.closed ? inheritedFrom(readSeat(bus, name)) : {};
      const made = name === own?.name ? own.made : created && choice.made;
      const wanted = name === own?.name ? own.wanted : choice.wanted;
      seat = save(
        { ...seated(bus, own, request), ...(name !== own?.name && NOTHING_SEEN), ...inherited, name, wanted, made },
        own,
      );
    } else if (request.server && !hasServer(bus, seat)) seat = save({ ...seat, server: request.server }, seat);
    if (own && own.name !== seat.name) releaseSeat(bus, own, seat.name);
    return seat;
  });
}

/** A seat that has ended stays listed while its host runs, which may begin another conversation in it. */
function forgetEndedHosts(bus: Bus, seats: readonly Seat[]): void {
  const isOver = ({ closed, process }: Seat): boolean => closed === true && (!process || liveness(process) === "dead");
  const inUse = new Set(seats.flatMap((seat) => (isOver(seat) ? [] : seat.name)));
  for (const name of seatedNames(bus)) {
    const path = busPath(bus, "seated", name);
    if (!inUse.has(name) && isInTree(bus.disk, path)) removeFile(path);
  }
}

function chooseName(
  bus: Bus,
  request: SeatRequest,
  rival: (name: string) => unknown,
): Pick<Seat, "name" | "wanted" | "made"> {
  const names = request.preferred ? [request.preferred] : (findPeerFile(bus, request.folder)?.names ?? []);
  const agents = names.filter((name) => !isPerson(bus, name));
  const given = agents.length === 1 ? agents[0] : undefined;
  const ofFolder = nameFrom(basename(request.folder));
  const base = given ?? (isPerson(bus, ofFolder) ? `${ofFolder}-agent` : ofFolder);
  // A name that we made up must not be that of someone who works in another folder, such as a worktree's twin.
  const isOurs = (name: string): boolean => {
    const known = findParticipant(bus, name);
    if (name === given) return !known || !otherProjectOf(bus, known, request.folder);
    const folder = known && readProfile(bus, known).folder;
    return !folder || folder === folderOnBus(bus, request.folder);
  };
  const stem = [...base].slice(0, 58).join("");
  let name = base;
  for (let number = 2; rival(name) || !isOurs(name) || isPerson(bus, name); number++) name = `${stem}-${number}`;
  return { name, made: name !== given, wanted: name !== base && isOurs(base) ? findParticipant(bus, base) : undefined };
}

function isNewHost(bus: Bus, own: Seat, { process }: SeatRequest): boolean {
  return !isSameProcess(own.process, process) && !isLive(bus, own);
}

function seated(bus: Bus, own: Seat | undefined, request: SeatRequest): Seat {
  const { host, session, process, server, shared, preferred } = request;
  const sessions = own?.sessions ?? [];
  const isNewSession = session !== undefined && !sessions.includes(session);
  // A new id makes the server of a cleared conversation, which a shared host keeps for a while, stand down.
  const displaces = shared && server && !isSameProcess(own?.server, server);
  const folder = folderOnBus(bus, request.folder);
  const blank = { v: 1, id: newToken(), name: "", folder, preferred, taken_at: Date.now(), status: "open" } as const;
  return {
    ...(!own || isNewHost(bus, own, request) ? { ...blank, ...NOTHING_SEEN, process } : own),
    ...(own?.status === "ended" && { status: "open" }),
    ...(own?.closed && { taken_at: blank.taken_at }),
    // A run is ended by its supervisor, however often its host restarts a server.
    closed: isRun() ? undefined : false,
    ...(server && { server, process, shared }),
    ...(displaces && { id: blank.id }),
    host: host === UNKNOWN_HOST && own ? own.host : host,
    sessions: isNewSession ? [...sessions, session].slice(-SESSIONS_KEPT) : sessions,
  };
}

function refusePersonsName(bus: Bus, name: string): void {
  if (isPerson(bus, name))
    throw new BusError("not_allowed", `${name} is a person's name, which an agent may not take. Choose another name.`);
}

/** Throws unless the session in `seat` may take that name. */
export function checkNameIsFree(bus: Bus, seat: Seat, typed: string): void {
  refusePersonsName(bus, typed);
  const name = findParticipant(bus, typed);
  const other = name === undefined ? undefined : liveSeat(bus, name);
  if (other && other.id !== seat.id)
    throw new BusError("name_taken", `Another live session is ${name}, and you are ${seat.name}. Choose another name.`);
}

/** Renames a session. `name` has joined; the old name stays on the bus unless we made it up and it is unused. */
export function moveSeat(bus: Bus, seat: Seat, name: string): Seat {
  return withSeats(bus, (save) => {
    const current = refreshSeat(bus, seat);
    checkNameIsFree(bus, seat, name);
    if (current?.name === name) return current;
    closeTornSeat(bus, name);
    const last = readSeat(bus, name);
    if (last) closeSeat(bus, last, save);
    const inherited = inheritedFrom(readSeat(bus, name));
    if (current) {
      renameSeatFile(bus, current.name, name);
      releaseSeat(bus, current, name);
    }
    // Until this is saved, the session's next hook takes it back to its old name, with all that has moved.
    return save({
      ...(current ?? seat),
      ...NOTHING_SEEN,
      ...inherited,
      name,
      wanted: undefined,
      made: undefined,
    });
  });
}

export function vacateSeat(bus: Bus, seat: Seat): void {
  withSeats(bus, () => {
    const current = refreshSeat(bus, seat);
    if (current) releaseSeat(bus, current);
  });
}

/** A session that goes on as `newName` takes its holds and tasks along, or it would be locked out of them. */
function releaseSeat(bus: Bus, { id, name, made, taken_at, closed }: Seat, newName?: string): void {
  if (newName !== undefined && !closed) {
    unlessDamaged(() => moveHolds(bus, name, newName, taken_at));
    unlessDamaged(() => moveTasks(bus, id, newName));
    unlessDamaged(() => stopShowingWork(bus, name, taken_at));
  }
  removeFile(seatPath(bus, name));
  if (made && unlessDamaged(() => isUnused(bus, name))) leave(bus, name);
}

function isUnused(bus: Bus, name: string): boolean {
  const { groups } = groupsOf(bus, name);
  const isBusy =
    countUnread(bus, name, groups) + askEntries(bus, name).length > 0 || unlessDamaged(() => hasTasks(bus, name));
  return (
    !isBusy && !groups.some((group) => isMember(group, name)) && !readHolds(bus).some(({ holder }) => holder === name)
  );
}

/** What `join` does in a shell. Gives the other names that share the folder. */
export function bindShellToName(bus: Bus, seat: Seat | undefined, cwd: string, name: string, alone: boolean): string[] {
  if (isRun()) return [];
  // join in the session's own folder renames the session. In another folder it only writes that folder's .bus-peer.
  if (seat?.folder === folderOnBus(bus, realpathSync.native(cwd))) moveSeat(bus, seat, name);
  return rememberName(bus, cwd, name, alone).names.filter((other) => !sameName(other, name));
}
