import { orProblem } from "./edited-file.ts";
import { type GroupInfo, groupInfo, readGroups } from "./groups.ts";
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
  /** Why any group is missing from the list. */
  problems?: string[];
}

export function readRoster(bus: Bus): Roster {
  const { groups, problems } = readGroups(bus);
  const participants = listParticipants(bus).map((name): Participant => {
    const state = orProblem(() => readState(bus, name));
    const unread = orProblem(() => countUnread(bus, name, groups));
    const online = isOnline(bus, name);
    if (unread instanceof Error) return { name, problem: unread.message, unread: 0, online };
    return { ...(state instanceof Error ? { name, problem: state.message } : state), unread, online };
  });
  return { participants, groups: groups.map(groupInfo), ...(problems.length > 0 && { problems }) };
}
