import { orProblem } from "./edited-file.ts";
import { type GroupInfo, groupInfo, readGroups } from "./groups.ts";
import { type Hold, readHolds, withHolds } from "./holds/store.ts";
import type { Bus } from "./layout.ts";
import { listParticipants } from "./participants.ts";
import { isOnline } from "./presence.ts";
import { readState, type State } from "./state.ts";
import { countUnread } from "./unread.ts";

/** A participant whose state cannot be read has `problem` in its place. */
export type Participant = (State | { name: string; problem: string }) & { unread: number; online: boolean };

export interface Roster {
  participants: Participant[];
  groups: GroupInfo[];
  holds: Hold[];
  /** Why any group or hold is missing from the lists. */
  problems?: string[];
}

export function readRoster(bus: Bus): Roster {
  const { groups, problems } = readGroups(bus);
  const stored = orProblem(() => readHolds(bus));
  if (stored instanceof Error) problems.push(stored.message);
  const holds = stored instanceof Error ? [] : stored;
  const participants = listParticipants(bus).map((name): Participant => {
    const state = orProblem(() => withHolds(readState(bus, name), holds));
    const unread = orProblem(() => countUnread(bus, name, groups));
    const online = isOnline(bus, name);
    if (unread instanceof Error) return { name, problem: unread.message, unread: 0, online };
    return { ...(state instanceof Error ? { name, problem: state.message } : state), unread, online };
  });
  return { participants, groups: groups.map(groupInfo), holds, ...(problems.length > 0 && { problems }) };
}
