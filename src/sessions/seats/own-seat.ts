import { type Bus, folderOnBus } from "../../bus/layout.ts";
import { isSameProcess } from "../../system/processes/identity.ts";
import { hasServer, isLive } from "../presence.ts";
import { type SeatRequest, UNKNOWN_HOST } from "./request.ts";
import type { Seat } from "./seats.ts";

/** Which of `seats` an arriving hook or server belongs to. Undefined for a new session. */
export function ownSeat(bus: Bus, seats: readonly Seat[], request: SeatRequest): Seat | undefined {
  const { session, server, shared, oneSeatPer, follows } = request;
  const { held, known, isKnownToThisHost, here, unhooked } = candidatesFor(bus, seats, request);
  const ended = (): Seat | undefined => here.find((seat) => !isLive(bus, seat));
  const wantsServer = (seat: Seat): boolean =>
    (request.manyServers || !hasServer(bus, seat)) && seat.status !== "ended" && seat.preferred === request.preferred;

  // The first row whose condition is true decides.
  const table: [when: unknown, seat: () => Seat | undefined][] = [
    // A server stays in the seat that it has.
    [held, () => held],
    // A host whose conversations share a name.
    [oneSeatPer && !isKnownToThisHost, () => here.find((seat) => isLive(bus, seat)) ?? known],
    // A terminal that switches to another conversation keeps its seat, since its server sits there.
    [follows && !shared && !isKnownToThisHost, () => here[0] ?? known],
    // A conversation that had a seat gets it back.
    [known, () => known],
    // A hook joins a server that did not know which host had started it.
    [unhooked?.host === UNKNOWN_HOST, () => unhooked],
    // A shared host does not say which conversation was cleared. With two live ones, a guess could hand over mail.
    [shared && follows, () => ended() ?? (here.length === 1 ? here[0] : undefined)],
    // Any other session of a shared host is a new one.
    [shared, () => undefined],
    // A server with no session id joins the hooks that came first, or replaces a server that has stopped.
    [server && session === undefined, () => here.findLast(wantsServer)],
    // A session's first hook joins the server that came first.
    [unhooked, () => unhooked],
  ];
  return table.find(([when]) => when)?.[1]();
}

interface Candidates {
  /** The seat that the arriving server has had so far. */
  readonly held: Seat | undefined;
  /** The seat that has the session's id, and whether the same host process took it. */
  readonly known: Seat | undefined;
  readonly isKnownToThisHost: boolean;
  /** The seats of the same host process in the same folder, newest first. */
  readonly here: readonly Seat[];
  /** For a hook: a live seat here that only a server has used. */
  readonly unhooked: Seat | undefined;
}

function candidatesFor(bus: Bus, seats: readonly Seat[], request: SeatRequest): Candidates {
  const { host, session, server, process, shared, peer } = request;
  const ofThisHost = seats
    .filter((seat) => seat.host === host || [seat.host, host].includes(UNKNOWN_HOST))
    .filter((seat) => isSameProcess(seat.process, process) || (request.oneSeatPer === "folder" && seat.host === host))
    .sort((a, b) => b.taken_at - a.taken_at);
  // Only the last id counts in another terminal: a cleared conversation may be resumed there while its old seat lives on.
  const hasId = (seat: Seat, id: string): boolean =>
    ofThisHost.includes(seat) && !shared ? seat.sessions.includes(id) : seat.sessions.at(-1) === id;
  const known = session === undefined ? undefined : seats.find((seat) => hasId(seat, session));
  const isHere = (seat: Seat): boolean => !peer && seat.folder === folderOnBus(bus, request.folder);
  const here = ofThisHost.filter(isHere);
  const alike = request.isProcessGuessed ? seats.filter((seat) => seat.host === host && isHere(seat)) : [];
  const isUnhooked = (seat: Seat): boolean => seat.sessions.length === 0 && isLive(bus, seat);
  return {
    held: seats.find(({ id }) => id === request.held?.id),
    known,
    isKnownToThisHost: known !== undefined && ofThisHost.includes(known),
    here,
    unhooked: server ? undefined : [...here, ...alike].find(isUnhooked),
  };
}
