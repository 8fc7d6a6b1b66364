import { withLock } from "../../disk/lock.ts";
import { readObject } from "../../disk/read.ts";
import { type Bus, busPath, groupPath, orderPath } from "../layout.ts";
import { findId, timeOfId } from "../mail/ids.ts";
import { isInInbox } from "../mail/mailbox.ts";
import { isEndedRun } from "../participants/ended-runs.ts";
import { isAddress, namedFolders } from "../participants/names.ts";
import { findParticipant } from "../participants/participants.ts";
import { isRemote } from "../sites/sites.ts";
import type { Sweep } from "../upkeep/sweep.ts";
import { dueBroadcasts, readCursors } from "./broadcasts.ts";
import { dropMembers } from "./changes.ts";
import { type Group, requireGroup, saveGroup, withGroup } from "./groups.ts";
import { listNumbers } from "./order.ts";

/** Broadcasts cleaned each time that we take the group's lock, which senders wait for. */
const BATCH = 1_000;

export function broadcastId(bus: Bus, group: string, number: number): string | undefined {
  return findId(String(readObject(orderPath(bus, group, number))?.id));
}

/** Removes the old broadcasts that every member has read. */
export function cleanBroadcasts(sweep: Sweep): number {
  const { bus } = sweep;
  return sweep.each(namedFolders(busPath(bus, "groups"), "group.json"), (name) => {
    const numbers = listNumbers(bus, name);
    const { id, members } = requireGroup(bus, name);
    // A run that was killed could not leave by itself.
    const hasEnded = (member: string): boolean => isEndedRun(bus, member);
    if (!sweep.dryRun && !isRemote(name) && members.some(hasEnded))
      withGroup(bus, name, (group, owner) => dropMembers(bus, group, group.members.filter(hasEnded), owner));
    let removed = 0;
    for (let start = 0; removed === start && start < numbers.length; start += BATCH)
      removed += withGroup(bus, name, (group, owner) => {
        const spent = group.id === id ? spentBroadcasts(sweep, group, numbers.slice(start, start + BATCH)) : [];
        const floor = (spent.at(-1)?.number ?? 0) + 1;
        // Raised first, so that no number is used twice.
        if (floor > group.floor && !sweep.dryRun) saveGroup(bus, { ...group, floor }, owner.stage());
        // In this order, since doctor would send a broadcast that has no number again.
        for (const { id } of spent) if (id) sweep.remove(groupPath(bus, name, "broadcast", `${id}.json`), owner);
        sweep.flushRemovals();
        for (const { number } of spent) sweep.remove(orderPath(bus, name, number), owner);
        sweep.flushRemovals();
        return spent.length;
      });
    return removed;
  });
}

function spentBroadcasts(sweep: Sweep, group: Group, numbers: number[]): { number: number; id: string | undefined }[] {
  const { bus } = sweep;
  const members = group.members
    .filter((member) => !isEndedRun(bus, member))
    .map((member) => findParticipant(bus, member) ?? member)
    .filter(isAddress);
  const firstDue = Math.min(...members.map((name) => firstDueNumber(bus, name, group, numbers.at(-1) ?? 0)));
  const spent = [];
  for (const number of numbers) {
    const id = broadcastId(bus, group.name, number);
    if (number >= firstDue) break;
    // One with no id is damaged, and each member has set its copy aside.
    if (id && (timeOfId(id) >= sweep.before || members.some((name) => isInInbox(bus, name, `${id}.json`)))) break;
    spent.push({ number, id });
  }
  return spent;
}

function firstDueNumber(bus: Bus, name: string, group: Group, limit: number): number {
  for (const { number, file } of dueBroadcasts(bus, name, group, readCursors(bus, name)))
    if (file || number > limit) return number;
  return limit + 1;
}

/** The ids that a reader who lost its cursor would be given again. */
export function numberedIds(sweep: Sweep): Set<string | undefined> {
  const { bus } = sweep;
  // This lock keeps a group from being renamed out of sight meanwhile.
  const found = withLock(bus.disk, "groups", (owner) => {
    const ids = new Set<string | undefined>();
    for (const group of sweep.list(busPath(bus, "groups")).filter(isAddress))
      for (const number of listNumbers(bus, group)) {
        owner.renew();
        if (sweep.has(orderPath(bus, group, number))) ids.add(broadcastId(bus, group, number));
      }
    return owner.isFenced() ? undefined : ids;
  });
  return found ?? numberedIds(sweep);
}

export function cleanDeletedGroups(sweep: Sweep): number {
  const old = sweep
    .list(busPath(sweep.bus, "deleted"))
    .filter((name) => Number(/^(\d{13})-/.exec(name)?.[1]) < sweep.before);
  for (const name of old) sweep.remove(busPath(sweep.bus, "deleted", name));
  return old.length;
}
