import * as v from "valibot";
import { type Group, groupInfo, readGroups } from "../../../bus/groups/groups.ts";
import { type Bus, groupPath } from "../../../bus/layout.ts";
import { readGoodMessage } from "../../../bus/mail/message.ts";
import { pendingAsks } from "../../../bus/mail/open-asks.ts";
import { hasFlag, isWaking } from "../../../bus/mail/wake-flags.ts";
import { sameName } from "../../../bus/participants/names.ts";
import { findParticipant, listParticipants } from "../../../bus/participants/participants.ts";
import { isPerson, someUnread } from "../../../bus/participants/person.ts";
import { type Phase, readState } from "../../../bus/participants/state.ts";
import { resultOrError } from "../../../errors.ts";
import { presenceOf } from "../../../sessions/presence.ts";
import { readRoster } from "../../../sessions/roster.ts";
import { exists } from "../../../system/files.ts";
import { type Activity, idAt } from "../activity.ts";
import { shown } from "./conversation.ts";
import { defineRoute } from "./route.ts";

/** What the log does not record, such as who is online, shows within this time. */
const QUIET_MS = 1_000;
const LATEST_PAIRS = 20;

export interface Member {
  name: string;
  online: boolean;
  /** A run that its mail started is going. */
  waking: boolean;
  /** Mail may start one. */
  wakes: boolean;
  phase: Phase;
  now: string;
}

function memberOf(bus: Bus, name: string): Member {
  const state = resultOrError(() => readState(bus, name));
  const { phase, now } = state instanceof Error ? ({ phase: "idle", now: "" } as const) : state;
  const { online, session } = presenceOf(bus, name);
  const isBusy = phase === "idle" && session?.status === "busy";
  return {
    name,
    online,
    waking: isWaking(bus, name),
    wakes: hasFlag(bus, "bound", name),
    phase: isBusy ? "working" : phase,
    now,
  };
}

/** By `#group` or sender. A long backlog is counted only in part. */
function unreadCounts(bus: Bus, name: string, groups: readonly Group[], activity: Activity): [string, number][] {
  const counts = new Map<string, number>();
  const count = (place: string): unknown => counts.set(place, (counts.get(place) ?? 0) + 1);
  for (const { file, path } of someUnread(bus, name, groups)) {
    // Found by the file, since the group may have been renamed since.
    const group = groups.find((group) => exists(groupPath(bus, group.name, "broadcast", file)));
    const message = group ? undefined : readGoodMessage(path);
    if (group) count(`#${group.name}`);
    if (!message || "group" in message.to) continue;
    activity.adopt(message);
    count(findParticipant(bus, message.from) ?? message.from);
  }
  return [...counts];
}

/** What every view needs. It counts nobody's mail but the person's. */
export const overview = defineRoute({
  input: v.strictObject({}),
  run(_, context) {
    const [bus, me] = [context.bus(), context.me().name];
    const { groups, problems } = readGroups(bus);
    const unread = unreadCounts(bus, me, groups, context.activity);
    const pairs = context.activity
      .allPairs()
      .map((pair) => ({
        names: pair.names.filter((name) => !sameName(name, me)).sort(),
        last: idAt(pair, pair.later.length) ?? "",
      }))
      .sort((a, b) => (a.last < b.last ? 1 : -1));
    const latest = (size: number): string[][] =>
      pairs
        .map(({ names }) => names)
        .filter((names) => names.length === size)
        .slice(0, LATEST_PAIRS);
    const names = listParticipants(bus);
    const senders = unread.map(([place]) => place).filter((place) => !place.startsWith("#"));
    return {
      bus: { name: bus.name, root: bus.root },
      me,
      person: isPerson(bus, me),
      members: names.map((name) => memberOf(bus, name)),
      groups: groups.map(groupInfo),
      // A run leaves the bus when it ends, and what it wrote must stay in reach.
      contacts: [...new Set([...names.filter((name) => name !== me), ...senders, ...latest(1).flat()])],
      pairs: latest(2),
      unread,
      asks: pendingAsks(bus, me).to_me.length,
      problems,
    };
  },
});

/** As `list`, but a long backlog is counted only in part, since the page asks again and again. */
export const people = defineRoute({
  input: v.strictObject({}),
  run: (_, context) => readRoster(context.bus(), (bus, name, groups) => someUnread(bus, name, groups).length),
});

/** Everyone's open asks, oldest first. */
export const asks = defineRoute({
  input: v.strictObject({}),
  run(_, context) {
    const bus = context.bus();
    const open = listParticipants(bus).flatMap((name) => pendingAsks(bus, name).to_me);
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
