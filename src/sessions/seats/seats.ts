import * as v from "valibot";
import { type Bus, busPath, participantPath, RUN_ID, runningNames } from "../../bus/layout.ts";
import { isName } from "../../bus/participants/names.ts";
import { flush } from "../../disk/disk.ts";
import { rename } from "../../disk/link.ts";
import { withLock } from "../../disk/lock.ts";
import { append, replace } from "../../disk/publish.ts";
import { readObject } from "../../disk/read.ts";
import { PERMISSIONS } from "../../permission.ts";
import { exists, listNames } from "../../system/files.ts";

/** The name of a tool or of an error. */
export const WAIT_DETAIL = /^[\w.:-]{1,100}$/;

// Built on first use: most commands meet no seat.
function seatSchema() {
  const processId = v.optional(
    v.object({
      space: v.string(),
      machine: v.optional(v.string()),
      pid: v.number(),
      start: v.string(),
      started_by: v.optional(v.number()),
    }),
  );
  const files = v.array(v.string());
  const handover = v.optional(
    v.object({
      session: v.optional(v.string()),
      state: v.optional(v.string()),
      held: v.pipe(files, v.maxLength(20)),
      held_count: v.number(),
      /** By number. */
      tasks: v.pipe(v.array(v.number()), v.maxLength(20)),
    }),
  );
  return v.looseObject({
    v: v.literal(1),
    /** Stays the same when the seat moves to another name. */
    id: v.string(),
    host: v.pipe(v.string(), v.regex(/^\w+$/)),
    /** The host's ids for this session, oldest first: clearing a conversation gives it a new one. */
    sessions: v.array(v.string()),
    /** The name that its environment gave it, and the name that it would have had, had that been free. */
    preferred: v.optional(v.string()),
    wanted: v.optional(v.string()),
    /** Its name was made up for it, and was nobody's before. */
    made: v.optional(v.boolean()),
    /** Where it was started, relative to the bus root. */
    folder: v.string(),
    taken_at: v.number(),
    /** The host's process, and its MCP server's. */
    process: processId,
    server: processId,
    /** The host's process serves many sessions, so only the server's life tells of this one's. */
    shared: v.optional(v.boolean()),
    /** `open`: no hook has told us more. */
    status: v.picklist(["open", "busy", "idle", "ended"]),
    /** `false` until the session has ended and given up what it took. Absent for a run, and from release 0.1. */
    closed: v.optional(v.boolean()),
    permission: v.optional(v.picklist(PERMISSIONS)),
    doorbell: v.optional(v.picklist(["ready", "unprompted", "failed"])),
    /** The ring for the session's next turn. Absent where whoever rings does not tell. */
    ring: v.optional(v.picklist(["none", "started", "accepted"])),
    /** What it waits for from its person. `agent` is the subagent that does. */
    waiting: v.optional(
      v.object({
        reason: v.picklist(["permission", "question", "error"]),
        detail: v.optional(v.pipe(v.string(), v.regex(WAIT_DETAIL))),
        agent: v.optional(v.string()),
        since: v.pipe(v.number(), v.minValue(0), v.maxValue(8e15)),
      }),
    ),
    /** What it had in hand when it ended. */
    left_off: handover,
    /** What it has yet to be told: the same of the session before it, and who else has edited a file that it did. */
    predecessor: handover,
    overlaps: v.optional(v.pipe(v.array(v.object({ path: v.string(), name: v.string() })), v.maxLength(20))),
    greeted: v.optional(v.boolean()),
    last_start: v.optional(v.object({ session: v.string(), follows: v.boolean(), at: v.number() })),
    /** Unread mailbox files for which the session got a preview, a longer turn, or a doorbell. */
    shown: files,
    continued: files,
    rung: files,
    /** Those of them that a notice held in full, oldest first. See read-in-notices.ts. */
    whole: v.optional(files),
    /** The host's own record of the conversation. */
    transcript: v.optional(v.string()),
    /** The last call of a tool for runs came from a subagent, which shares the session's MCP server. */
    subagent_called: v.optional(v.boolean()),
    /** Turns that mail has asked for in a row, and when it last did. */
    wakes: v.number(),
    woke_at: v.number(),
  });
}

let schema: ReturnType<typeof seatSchema> | undefined;

/** A host session bound to a name. */
export type Seat = v.InferOutput<ReturnType<typeof seatSchema>> & { name: string };

const SMALL_TEAM = 24;
const SESSION_ID = /^\w[\w.-]{0,127}$/;

export function seatPath(bus: Bus, name: string): string {
  return participantPath(bus, name, "seat.json");
}

/** The last seat taken under `name`, live or not. A damaged one is no seat. */
export function readSeat(bus: Bus, name: string): Seat | undefined {
  return readSeatFile(seatPath(bus, name), name);
}

export function readSeatFile(path: string, name: string): Seat | undefined {
  const stored = readIfThere(path);
  if (stored === undefined) return undefined;
  schema ??= seatSchema();
  return v.is(schema, stored) ? Object.assign(stored, { name }) : undefined;
}

/** Whether a power cut has left half a seat. */
export function hasTornSeat(bus: Bus, name: string): boolean {
  return exists(seatPath(bus, name)) && readObject(seatPath(bus, name)) === undefined;
}

export function allSeats(bus: Bus): Seat[] {
  return seatsOf(bus, [...listNames(busPath(bus, "participants")), ...runningNames(bus)]);
}

export function seatsOf(bus: Bus, names: Iterable<string>): Seat[] {
  return [...new Set(names)].flatMap((name) => readSeat(bus, name) ?? []);
}

/** The names whose seats were written by a host that may still be running. */
export function seatedNames(bus: Bus): string[] {
  return listNames(busPath(bus, "seated")).filter(isName);
}

/**
 * The names under which to look for a running host, at a cost that those who are long gone do not raise.
 * In a small team that is everyone, which also finds a seat that only version 0.1 has written.
 */
export function likelyNames(bus: Bus): { names: string[]; isEveryone: boolean } {
  const all = listNames(busPath(bus, "participants"));
  const isEveryone = all.length <= SMALL_TEAM;
  const some = isEveryone ? all : [...all.slice(0, SMALL_TEAM), ...seatedNames(bus)];
  return { names: [...new Set([...some, ...runningNames(bus)])], isEveryone };
}

/** The name that a session last had, which may be someone else's by now. */
export function rememberedName(bus: Bus, session: string | undefined): string | undefined {
  if (!session || !SESSION_ID.test(session)) return undefined;
  const name = readIfThere(sessionPath(bus, session))?.name;
  return typeof name === "string" && isName(name) ? name : undefined;
}

export function seatOfSession(bus: Bus, session: string | undefined): Seat | undefined {
  const name = rememberedName(bus, session);
  const seat = name === undefined ? undefined : readSeat(bus, name);
  return session && seat?.sessions.includes(session) ? seat : undefined;
}

/** `seat` as it is now, under whichever name. Undefined once another session has taken its place. */
export function refreshSeat(bus: Bus, seat: Pick<Seat, "id" | "name">): Seat | undefined {
  const current = readSeat(bus, seat.name);
  return current?.id === seat.id ? current : allSeats(bus).find(({ id }) => id === seat.id);
}

/** Whether `takeUntold` has anything to give. */
export function hasUntold({ predecessor, overlaps }: Seat): boolean {
  return predecessor !== undefined || overlaps !== undefined;
}

export type SaveSeat = (seat: Seat, before?: Seat) => Seat;

/** Runs `action` as the only writer of seats. Only a new seat is flushed, so that its holds can be ended after a power cut. */
export function withSeats<T>(bus: Bus, action: (save: SaveSeat) => T): T {
  const disk = { ...bus.disk, durable: false };
  return withLock(disk, "seats", (owner) =>
    action((seat, before) => {
      const { name, ...stored } = seat;
      // The index goes first, since nothing would write it later for a seat that lists the session already.
      const known = before?.name === name ? before.sessions : [];
      for (const session of seat.sessions.filter((id) => SESSION_ID.test(id) && !known.includes(id)))
        replace(disk, sessionPath(bus, session), `${JSON.stringify({ v: 1, name, at: Date.now() })}\n`, owner.stage());
      markSeated(bus, name);
      const isNew = before?.id !== seat.id || before.name !== name;
      replace(isNew ? bus.disk : disk, seatPath(bus, name), `${JSON.stringify(stored)}\n`, owner.stage());
      return seat;
    }),
  );
}

function markSeated(bus: Bus, name: string): void {
  const path = busPath(bus, "seated", name);
  if (!RUN_ID.test(name) && !exists(path)) append({ ...bus.disk, durable: false }, path, "");
}

/** In one step, so that no kill leaves a session live under both names. Call within `withSeats`. */
export function renameSeatFile(bus: Bus, from: string, to: string): void {
  markSeated(bus, to);
  rename(seatPath(bus, from), seatPath(bus, to));
  flush(bus.disk, participantPath(bus, to));
}

/** Applies what `change` makes of the seat as it is now. Gives the result, or undefined when the seat is gone. */
export function updateSeat(bus: Bus, seat: Seat, change: (current: Seat) => Partial<Seat>): Seat | undefined {
  return withSeats(bus, (save) => {
    const current = refreshSeat(bus, seat);
    return current && save({ ...current, ...change(current) }, current);
  });
}

function sessionPath(bus: Bus, session: string): string {
  return busPath(bus, "sessions", `${session}.json`);
}

function readIfThere(path: string): Record<string, unknown> | undefined {
  return exists(path) ? readObject(path) : undefined;
}
