import { explain, systemCode } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { dueBroadcasts, pullBroadcasts, readCursors } from "../groups/broadcasts.ts";
import { type Group, groupsOf, isMember } from "../groups/groups.ts";
import { membershipFolder } from "../groups/memberships.ts";
import { type Bus, busPath, groupPath, participantPath } from "../layout.ts";
import { inboxFiles, isArchived, isSeenByRun, type Reader } from "./mailbox.ts";
import { isExpired, type Message, readGoodMessage } from "./message.ts";
import { askEntries, closeEndedAsks } from "./open-asks.ts";

/** Where one unread message lies, and its name in the mailbox. */
export interface Unread {
  readonly file: string;
  readonly path: string;
}

/** A folder that cannot be entered is told of in `problems`, and blocks no other mail. */
function noteIfClosed(problems: string[], visit: () => void): void {
  try {
    visit();
  } catch (error) {
    const { code, message } = explain(error);
    if (code !== "unsafe_path" && !["EACCES", "EPERM"].includes(systemCode(error) ?? "")) throw error;
    if (!problems.includes(message)) problems.push(message);
  }
}

/** What is unread, oldest first, wherever it lies. Writes nothing. */
export function listUnread(
  bus: Bus,
  name: string,
  groups: readonly Group[] = groupsOf(bus, name).groups,
  problems: string[] = [],
): Unread[] {
  const paths = new Map<string, string>();
  const mine = groups.filter((group) => isMember(group, name));
  const cursors = mine.length > 0 ? readCursors(bus, name) : new Map();
  for (const group of mine)
    noteIfClosed(problems, () => {
      for (const { file, path } of dueBroadcasts(bus, name, group, cursors)) if (file) paths.set(file, path);
    });
  for (const file of inboxFiles(bus, name)) paths.set(file, participantPath(bus, name, "inbox", file));
  return [...paths.keys()].sort().map((file) => ({ file, path: paths.get(file) as string }));
}

/** Brings everything that is due into the inbox, and lists it oldest first. */
export function gatherUnread(bus: Bus, name: string, groups: readonly Group[], problems: string[] = []): Unread[] {
  const pull = (groups: readonly Group[]): void => {
    for (const group of groups) noteIfClosed(problems, () => pullBroadcasts(bus, name, [group]));
  };
  noteIfClosed(problems, () => closeEndedAsks(bus, name));
  pull(groups);
  const highest = inboxFiles(bus, name).sort().at(-1);
  if (!highest) return [];
  // A listing is no snapshot, and may show a message yet miss an earlier one. A second has all up to the first's end.
  pull(groupsOf(bus, name).groups);
  return inboxFiles(bus, name)
    .filter((file) => file <= highest)
    .sort()
    .map((file) => ({ file, path: participantPath(bus, name, "inbox", file) }));
}

/** Unread messages that still matter, oldest first, each read only when asked for. Consumes nothing. */
export function* peek(bus: Bus, name: string, unread: readonly Unread[] = listUnread(bus, name)): Generator<Message> {
  for (const { file, path } of unread) {
    const message = readGoodMessage(path);
    if (message && !isExpired(message) && !isArchived(bus, name, file)) yield message;
  }
}

/** Counts by file names alone, leaving out expired asks. */
export function countUnread(bus: Bus, name: string, groups?: readonly Group[]): number {
  return countListed(bus, name, listUnread(bus, name, groups));
}

/** As `countUnread`, for a caller that has the list already. */
export function countListed(bus: Bus, name: string, unread: readonly Unread[]): number {
  if (unread.length === 0) return 0;
  const expired = new Set(
    askEntries(bus, name).flatMap(({ id, expiry }) => (expiry <= Date.now() ? `${id}.json` : [])),
  );
  return unread.filter(({ file }) => !expired.has(file)).length;
}

/** The folders in which mail for `name` appears, for a Watcher. */
export function mailFolders(bus: Bus, name: string): string[] {
  const orders = groupsOf(bus, name).groups.flatMap((group) =>
    isMember(group, name) ? groupPath(bus, group.name, "order") : [],
  );
  // The first of these that exists changes when `name` is added to a group.
  const entries = [membershipFolder(bus, name), busPath(bus, "members")].find(exists) ?? bus.disk.dir;
  return [participantPath(bus, name, "inbox"), entries, ...orders];
}

/** As `listUnread`, without what a woken run has already. */
export function listUnreadFor(bus: Bus, reader: Reader): Unread[] {
  return listUnread(bus, reader.name).filter(({ file }) => !isSeenByRun(bus, reader, file));
}
