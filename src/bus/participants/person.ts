import { isOurs } from "../../disk/lock.ts";
import { dueBroadcasts, pullBroadcasts, readCursors } from "../groups/broadcasts.ts";
import { type Group, isMember } from "../groups/groups.ts";
import { type Bus, participantPath } from "../layout.ts";
import { Claims } from "../mail/claims.ts";
import { inboxFiles } from "../mail/mailbox.ts";
import { type Message, readGoodMessage } from "../mail/message.ts";
import type { Unread } from "../mail/unread.ts";
import { findParticipant, isPersonsAddress, kindOf } from "./participants.ts";

/** How much of a backlog one call looks at. */
const BATCH = 100;

/** Whether a person goes by this name. That is only a claim on the bus: sessions/person-vouchers.ts proves a message. */
export function isPerson(bus: Bus, typed: string): boolean {
  const name = findParticipant(bus, typed);
  return name === undefined ? isPersonsAddress(bus, typed) : kindOf(bus, name) === "person";
}

/** The newest of the inbox and the next from each group, at a cost that no backlog of broadcasts raises. */
export function someUnread(bus: Bus, name: string, groups: readonly Group[]): Unread[] {
  const unread = inboxFiles(bus, name)
    .sort()
    .slice(-5 * BATCH)
    .map((file) => ({ file, path: participantPath(bus, name, "inbox", file) }));
  const cursors = readCursors(bus, name);
  for (const group of groups.filter((group) => isMember(group, name))) {
    let [found, seen] = [0, 0];
    for (const { file, path } of dueBroadcasts(bus, name, group, cursors)) {
      if (file) unread.push({ file, path });
      // The person's own broadcasts lie between the unread ones, and must not use up the batch.
      if ((file && ++found >= BATCH) || ++seen >= 10 * BATCH) break;
    }
  }
  return unread;
}

/** Marks a batch of a person's mail read, and gives how many. An agent's mail is left alone. */
export function markRead(
  bus: Bus,
  name: string,
  group: Group | undefined,
  wanted: (message: Message, file: string) => boolean,
): number {
  if (!isPerson(bus, name)) return 0;
  if (group) pullBroadcasts(bus, name, [group], undefined, BATCH);
  const claims = new Claims(bus, name);
  let count = 0;
  try {
    for (const { file, path } of someUnread(bus, name, [])) {
      const message = readGoodMessage(path);
      if (message && wanted(message, file) && isOurs(claims.take(file, message))) count++;
    }
  } finally {
    claims.close("all");
  }
  return count;
}
