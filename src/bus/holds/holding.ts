import { BusError } from "../../errors.ts";
import { didYouMean, peerWord, quote, quotePeer, span } from "../../text.ts";
import type { Bus } from "../layout.ts";
import { logEvents } from "../log.ts";
import { MAX_SUBJECT_LENGTH } from "../mail/message.ts";
import { readProfile } from "../participants/participants.ts";
import { overlappingPairs, overlaps } from "./overlap.ts";
import type { Place } from "./place.ts";
import { changeHolds, type Hold, readHolds, releaseHolds } from "./store.ts";

const DEFAULT_HOLD_MS = 3_600_000;
const MAX_HOLD_MS = 365 * 24 * 3_600_000;

/** A path that someone wants, and the hold that is in its way. */
export interface Conflict {
  readonly path: string;
  readonly holder: string;
  /** The held path, which may be a folder or glob that covers `path`. */
  readonly held: string;
  readonly why: string;
  readonly expires_at: string;
}

/** `name`, and whoever it works for: a run may edit what its parent holds. */
function lineage(bus: Bus, name: string | undefined): Set<string> {
  const names = new Set(name === undefined ? [] : [name]);
  for (const each of names) {
    const { parent } = readProfile(bus, each);
    if (parent) names.add(parent);
  }
  return names;
}

/** Others' holds on these places. With no name, every hold is another's. */
export function findConflicts(
  bus: Bus,
  name: string | undefined,
  places: readonly Place[],
  holds = readHolds(bus),
): Conflict[] {
  const own = holds.length > 0 ? lineage(bus, name) : new Set();
  const others = holds.filter(({ holder }) => !own.has(holder));
  return overlappingPairs(places, others).map(([{ path }, { holder, path: held, why, expires_at }]) => ({
    path,
    holder,
    held,
    why,
    expires_at,
  }));
}

export function describeConflict({ path, holder, held, why, expires_at }: Conflict): string {
  const left = span(Date.parse(expires_at) - Date.now());
  const as = held === path ? "" : ` (as ${peerWord(held)})`;
  return `${peerWord(path)} is held by ${peerWord(holder)}${as} for ${left} more${why ? `: ${quotePeer(why, 100)}` : ""}.`;
}

export function holdersOf(conflicts: readonly Conflict[]): string[] {
  return [...new Set(conflicts.map(({ holder }) => peerWord(holder)))];
}

export interface HoldOptions {
  ttlMs?: number | undefined;
  why?: string | undefined;
}

/** Takes every place, or none and says what is in the way. Holding a place again renews it. */
export function tryHold(
  bus: Bus,
  name: string,
  places: readonly Place[],
  { ttlMs = DEFAULT_HOLD_MS, why }: HoldOptions,
): { holds: Hold[]; conflicts: Conflict[] } {
  if (!(ttlMs > 0 && ttlMs <= MAX_HOLD_MS))
    throw new BusError("invalid_input", "A hold's time to live must be above zero and at most a year, such as 1h.");
  if (why && why.length > MAX_SUBJECT_LENGTH)
    throw new BusError("too_large", "The reason is longer than 1,000 characters. Say it in a few words.");
  const wanted = new Map(places.map((place) => [place.path, place]));
  let outcome: { holds: Hold[]; conflicts: Conflict[] } = { holds: [], conflicts: [] };
  changeHolds(bus, (holds) => {
    outcome = { holds: [], conflicts: findConflicts(bus, name, [...wanted.values()], holds) };
    if (outcome.conflicts.length > 0) return undefined;
    const renewed = new Map(
      holds.filter(({ holder, path }) => holder === name && wanted.has(path)).map((hold) => [hold.path, hold]),
    );
    const [now, expires_at] = [new Date().toISOString(), new Date(Date.now() + ttlMs).toISOString()];
    outcome.holds = [...wanted.values()].map((place) => {
      const earlier = renewed.get(place.path);
      return {
        ...place,
        holder: name,
        why: why ?? earlier?.why ?? "",
        created_at: earlier?.created_at ?? now,
        expires_at,
      };
    });
    return [...holds.filter((hold) => renewed.get(hold.path) !== hold), ...outcome.holds];
  });
  if (outcome.holds.length > 0) logEvents(bus, [{ op: "hold", name, paths: [...wanted.keys()].slice(0, 20) }]);
  return outcome;
}

export function heldError(conflicts: readonly Conflict[]): BusError {
  const more = conflicts.length > 5 ? ` And ${conflicts.length - 5} more.` : "";
  const holders = holdersOf(conflicts).join(" or ");
  return new BusError(
    "held",
    `${conflicts.slice(0, 5).map(describeConflict).join(" ")}${more} Nothing was taken. Ask ${holders} to release it, wait, or work elsewhere.`,
  );
}

/** Ends the holds of `name` on these places or within these folders, or with no places all of them. */
export function release(bus: Bus, name: string, places: readonly Place[]): Hold[] {
  if (places.length === 0) return releaseHolds(bus, name);
  const covers = (place: Place, hold: Hold): boolean =>
    place.path === hold.path ||
    (place.kind === "folder"
      ? hold.path.startsWith(place.path === "." ? "" : `${place.path}/`)
      : place.kind === "glob" && hold.kind === "file" && overlaps(place, hold));
  return releaseHolds(bus, name, (own) => {
    const stray = places.find((place) => !own.some((hold) => covers(place, hold)));
    if (!stray) return own.filter((hold) => places.some((place) => covers(place, hold)));
    const hint = didYouMean(
      stray.path,
      own.map(({ path }) => path),
    );
    throw new BusError(
      "not_held",
      `${name} has no hold on ${quote(stray.path)}, so nothing was released.${hint} See what is held with: agent-bus holds`,
    );
  });
}
