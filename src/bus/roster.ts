import { orProblem } from "../errors.ts";
import { type Group, type GroupInfo, groupInfo, readGroups } from "./groups.ts";
import { type Hold, readHolds, withHolds } from "./holds/store.ts";
import type { Bus } from "./layout.ts";
import { listParticipants } from "./participants.ts";
import { presenceOf, type SessionInfo } from "./presence.ts";
import { readState, type State } from "./state.ts";
import { countUnread } from "./unread.ts";

/** A participant whose state cannot be read has `problem` in its place. */
export type Participant = (State | { name: string; problem: string }) & {
  /** For one at another site: what has not left this disk yet. */
  unread: number;
  online: boolean;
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

export function readRoster(
  bus: Bus,
  count: (bus: Bus, name: string, groups: readonly Group[]) => number = countUnread,
): Roster {
  const { groups, problems } = readGroups(bus);
  const stored = orProblem(() => readHolds(bus));
  if (stored instanceof Error) problems.push(stored.message);
  const holds = stored instanceof Error ? [] : stored;
  const participants = listParticipants(bus).map((name): Participant => {
    const state = orProblem(() => withHolds(readState(bus, name), holds));
    const unread = orProblem(() => count(bus, name, groups));
    const presence = presenceOf(bus, name);
    if (unread instanceof Error) return { name, problem: unread.message, unread: 0, ...presence };
    return { ...(state instanceof Error ? { name, problem: state.message } : state), unread, ...presence };
  });
  return { participants, groups: groups.map(groupInfo), holds, ...(problems.length > 0 && { problems }) };
}
