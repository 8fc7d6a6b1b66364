// A session that crashes tells nobody, so whoever next looks at its name or its holds ends it.

import { type Hold, readHolds } from "../bus/holds/store.ts";
import type { Bus } from "../bus/layout.ts";
import { inboxFiles } from "../bus/mail/mailbox.ts";
import { askEntries } from "../bus/mail/open-asks.ts";
import { endParticipant } from "../bus/participants/ending.ts";
import { isName } from "../bus/participants/names.ts";
import { flagPerson } from "../bus/participants/person-flag.ts";
import { logIfFails } from "../config/failure-log.ts";
import { removeFile } from "../disk/disk.ts";
import { unlessDamaged } from "../disk/read.ts";
import { handoverOf } from "./handover.ts";
import { isKnownToBeOver } from "./presence.ts";
import { hasTornSeat, readSeat, refreshSeat, type SaveSeat, type Seat, seatPath, withSeats } from "./seats/seats.ts";

/** Gives up what the session took, once. Call within `withSeats`, so that no new session takes the name meanwhile. */
export function closeSeat(bus: Bus, seat: Seat, save: SaveSeat): void {
  if (seat.closed !== false) return;
  const left_off = seat.left_off ?? handoverOf(bus, seat);
  // Saved first, since the next step takes away all that it tells of.
  if (left_off) save({ ...seat, left_off }, seat);
  endParticipant(bus, seat.name, seat.taken_at);
  save({ ...seat, left_off, closed: true }, seat);
  // It may leave a run's ask unanswered, or the report of a failure unread.
  if (askEntries(bus, seat.name).length > 0 || inboxFiles(bus, seat.name).length > 0) flagPerson(bus);
}

/** As `closeSeat`, for a session of which a power cut has left no readable record. */
export function closeTornSeat(bus: Bus, name: string): void {
  if (!hasTornSeat(bus, name)) return;
  endParticipant(bus, name);
  removeFile(seatPath(bus, name));
}

/** Ends the session of `seat`, if `hasEnded` says so of the seat as it is now. */
export function endSession(bus: Bus, seat: Seat, hasEnded: (current: Seat) => boolean = () => true): void {
  withSeats(bus, (save) => {
    const current = refreshSeat(bus, seat);
    if (current && hasEnded(current)) closeSeat(bus, current, save);
  });
}

/** Ends each session of these names that has died. Gives whether there was one. A reader that cannot write ends none. */
export function endDeadSessions(bus: Bus, names: Iterable<string>): boolean {
  const isDead = (seat: Seat | undefined): seat is Seat => seat?.closed === false && isKnownToBeOver(bus, seat);
  let found = false;
  for (const name of new Set(names)) {
    const end = (): void => {
      if (!isName(name)) return;
      const seat = readSeat(bus, name);
      if (!seat && hasTornSeat(bus, name)) {
        withSeats(bus, () => closeTornSeat(bus, name));
        found = true;
      }
      if (!isDead(seat)) return;
      endSession(bus, seat, isDead);
      found = true;
    };
    logIfFails("ending a session", end, { bus: bus.root, who: name });
  }
  return found;
}

export function endDeadHolders(bus: Bus, holds = unlessDamaged(() => readHolds(bus)) ?? []): boolean {
  const holders = holds.map(({ holder }) => holder);
  return endDeadSessions(bus, holders);
}

/** The holds that are left once those of dead sessions have gone. */
export function currentHolds(bus: Bus): Hold[] {
  const holds = readHolds(bus);
  return endDeadHolders(bus, holds) ? readHolds(bus) : holds;
}
