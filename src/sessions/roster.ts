import { type Group, type GroupInfo, groupInfo, readGroups } from "../bus/groups/groups.ts";
import { type Hold, readHolds, withHolds } from "../bus/holds/store.ts";
import { type Bus, participantPath } from "../bus/layout.ts";
import { countUnread } from "../bus/mail/unread.ts";
import { fold, isAddress } from "../bus/participants/names.ts";
import { hasLeft, listParticipants } from "../bus/participants/participants.ts";
import { readState, type State } from "../bus/participants/state.ts";
import { resultOrError } from "../errors.ts";
import { exists } from "../system/files.ts";
import { type Activity, activityOf, type Waiting } from "./activity.ts";
import { endDeadSessions } from "./ending.ts";
import { presenceOf, type SessionInfo } from "./presence.ts";
import { likelyNames } from "./seats/seats.ts";

/** A participant whose state cannot be read has `problem` in its place. */
export type Participant = (State | { name: string; problem: string }) & {
  /** For one at another site: what has not left this disk yet. */
  unread: number;
  online: boolean;
  /** Absent for a person. */
  activity?: Activity;
  waiting?: Waiting;
  /** Its live host session, if it has one. */
  session?: SessionInfo | undefined;
  /** For one at another site: whether that site is in touch now, and when it last was. */
  linked?: boolean;
  seen_at?: string | null;
};

export interface Roster {
  participants: Participant[];
  groups: GroupInfo[];
  holds: Hold[];
  /** Why any group or hold is missing from the lists. */
  problems?: string[];
}

export interface Present {
  readonly name: string;
  readonly presence: ReturnType<typeof presenceOf>;
}

/** Also ends the sessions of these names that have died. */
function lookAt(bus: Bus, names: readonly string[]): Present[] {
  const everyone = names.map((name) => ({ name, presence: presenceOf(bus, name) }));
  endDeadSessions(
    bus,
    everyone.flatMap(({ name, presence }) => (presence.session ? [] : name)),
  );
  return everyone;
}

/** Who is on the bus, for a greeting. Of a large team it gives those with a session and a few more. */
export function someParticipants(bus: Bus): { present: Present[]; isEveryone: boolean } {
  const { names, isEveryone } = likelyNames(bus);
  const isListed = (name: string): boolean =>
    isAddress(name) && exists(participantPath(bus, name, "state.json")) && !hasLeft(bus, name);
  return { present: lookAt(bus, names.filter(isListed).sort()), isEveryone };
}

function byKey<T>(items: readonly T[], keysOf: (item: T) => Iterable<string>): (key: string) => T[] {
  const index = new Map<string, T[]>();
  for (const item of items) for (const key of keysOf(item)) index.get(key)?.push(item) ?? index.set(key, [item]);
  return (key) => index.get(key) ?? [];
}

export function readRoster(
  bus: Bus,
  count: (bus: Bus, name: string, groups: readonly Group[]) => number = countUnread,
): Roster {
  const { groups, problems } = readGroups(bus);
  const everyone = lookAt(bus, listParticipants(bus));
  const stored = resultOrError(() => readHolds(bus));
  if (stored instanceof Error) problems.push(stored.message);
  const holds = stored instanceof Error ? [] : stored;
  const groupsWith = byKey(groups, ({ members }) => new Set(members.map(fold)));
  const heldBy = byKey(holds, ({ holder }) => [holder]);
  const participants = everyone.map(({ name, presence: seen }): Participant => {
    const doing = resultOrError(() => activityOf(bus, name, seen));
    const presence = doing instanceof Error ? seen : { ...seen, ...doing };
    const state = resultOrError(() => withHolds(readState(bus, name), heldBy(name)));
    const unread = resultOrError(() => count(bus, name, groupsWith(fold(name))));
    if (unread instanceof Error) return { name, problem: unread.message, unread: 0, ...presence };
    return { ...(state instanceof Error ? { name, problem: state.message } : state), unread, ...presence };
  });
  return { participants, groups: groups.map(groupInfo), holds, ...(problems.length > 0 && { problems }) };
}
