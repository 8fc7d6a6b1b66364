import * as v from "valibot";
import { type Group, groupInfo, readGroups } from "../../../bus/groups/groups.ts";
import { type Bus, RUN_ID } from "../../../bus/layout.ts";
import { findId } from "../../../bus/mail/ids.ts";
import { readGoodMessage } from "../../../bus/mail/message.ts";
import { pendingAsks } from "../../../bus/mail/open-asks.ts";
import { hasFlag, isWaking } from "../../../bus/mail/wake-flags.ts";
import { sameName } from "../../../bus/participants/names.ts";
import { findParticipant, kindOf, listParticipants } from "../../../bus/participants/participants.ts";
import { isPerson, someUnread } from "../../../bus/participants/person.ts";
import { readState } from "../../../bus/participants/state.ts";
import { resultOrError } from "../../../errors.ts";
import { callerMay } from "../../../operations/participants/who-may.ts";
import { activityOf, type Activity as Doing } from "../../../sessions/activity.ts";
import { presenceOf } from "../../../sessions/presence.ts";
import { readRoster } from "../../../sessions/roster.ts";
import { type Activity, idAt } from "../activity.ts";
import { defineRoute } from "./route.ts";
import { groupWith, shown } from "./shown.ts";

/** What the log does not record, such as who is online, shows within this time. */
const QUIET_MS = 1_000;
const LATEST_CONVERSATIONS = 20;

export interface Member {
  name: string;
  /** It is an agent of this site, and no run. */
  canBeWoken: boolean;
  online: boolean;
  /** As `list` gives it. A person has none. */
  activity: Doing | undefined;
  /** A run that its mail started is going. */
  waking: boolean;
  /** Mail may start one. */
  wakes: boolean;
  now: string;
}

function memberOf(bus: Bus, name: string): Member {
  const state = resultOrError(() => readState(bus, name));
  const presence = presenceOf(bus, name);
  return {
    name,
    canBeWoken: kindOf(bus, name) === "agent",
    online: presence.online,
    activity: activityOf(bus, name, presence).activity,
    waking: isWaking(bus, name),
    wakes: hasFlag(bus, "bound", name),
    now: state instanceof Error ? "" : state.now,
  };
}

/** The person's unread mail from one `#group` or sender. */
export interface Unread {
  address: string;
  count: number;
  oldest: string;
}

/** A long backlog is counted only in part. */
function unreadByAddress(bus: Bus, name: string, groups: readonly Group[], activity: Activity): Unread[] {
  const all = new Map<string, Unread>();
  const count = (address: string, id: string): void => {
    const { count = 0, oldest = id } = all.get(address) ?? {};
    all.set(address, { address, count: count + 1, oldest: id < oldest ? id : oldest });
  };
  for (const { file, path } of someUnread(bus, name, groups)) {
    const group = groupWith(bus, groups, file);
    const message = group ? undefined : readGoodMessage(path);
    if (group) count(`#${group.name}`, findId(file) ?? file);
    if (!message || "group" in message.to) continue;
    activity.adopt(message);
    count(findParticipant(bus, message.from) ?? message.from, message.id);
  }
  return [...all.values()];
}

/** What every view needs. It counts nobody's mail but the person's. */
export const overview = defineRoute({
  input: v.strictObject({ conversations: v.optional(v.number(), LATEST_CONVERSATIONS) }),
  run({ conversations }, context) {
    const [bus, me] = [context.bus(), context.me().name];
    const { groups, problems } = readGroups(bus);
    const unread = unreadByAddress(bus, me, groups, context.activity);
    const names = listParticipants(bus);
    const latest = context.activity
      .allPairs()
      .map((pair) => ({
        others: pair.names.filter((name) => !sameName(name, me)).sort(),
        last: idAt(pair, pair.later.length) ?? "",
      }))
      .sort((a, b) => (a.last < b.last ? 1 : -1))
      .map(({ others }) => others);
    const pairs = latest.filter((others) => others.length === 2);
    // What someone wrote before leaving must stay in reach. An ended run has its own page for that.
    const gone = latest
      .flatMap((others) => (others.length === 1 ? others : []))
      .filter((name) => !names.includes(name) && !RUN_ID.test(name));
    const senders = unread.map(({ address }) => address).filter((address) => !address.startsWith("#"));
    return {
      bus: { name: bus.name, root: bus.root },
      me,
      person: isPerson(bus, me),
      /** False in a panel that an agent started, which may not approve, resume or change settings. */
      mayDecide: callerMay(context, "approve"),
      members: names.map((name) => memberOf(bus, name)),
      groups: groups.map((group) => ({ ...groupInfo(group), id: group.id })),
      contacts: [...new Set([...names.filter((name) => name !== me), ...senders, ...gone.slice(0, conversations)])],
      pairs: pairs.slice(0, conversations),
      /** What to pass to see more of them, when there are more. */
      moreConversations: Math.max(pairs.length, gone.length) > conversations ? 2 * conversations : undefined,
      unread,
      asks: pendingAsks(bus, me).to_me.map(({ id, from, subject }) => ({ id, from, subject })),
      problems,
    };
  },
});

export const people = defineRoute({ input: v.strictObject({}), run: (_, context) => readRoster(context.bus()) });

/** Everyone's open asks, oldest first. */
export const asks = defineRoute({
  input: v.strictObject({}),
  run(_, context) {
    const bus = context.bus();
    // From both ends, since either party may have left.
    const ends = listParticipants(bus).flatMap((name) => Object.values(pendingAsks(bus, name)).flat());
    const open = [...new Map(ends.map((ask) => [ask.id, ask])).values()];
    return { asks: open.sort((a, b) => (a.id < b.id ? -1 : 1)).map((ask) => shown(bus, ask)) };
  },
});

/** Returns when something may have changed since `revision`. */
export const changes = defineRoute({
  input: v.strictObject({ revision: v.number() }),
  async run({ revision }, { activity }) {
    await activity.changedSince(revision, QUIET_MS);
    return { revision: activity.revision };
  },
});
