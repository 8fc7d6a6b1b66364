import { explain, systemCode } from "../../errors.ts";
import { PackedList } from "../../packed-list.ts";
import { exists, pathOf } from "../../system/files.ts";
import { dueBroadcasts, pullBroadcasts, readCursors, summariseDue } from "../groups/broadcasts.ts";
import { type Group, groupsOf, isMember } from "../groups/groups.ts";
import { membershipFolder } from "../groups/memberships.ts";
import { type Bus, busPath, groupPath, participantPath } from "../layout.ts";
import { filesSeenByRun, inboxFiles, isArchived, isInInbox, isSeenByRun, type Reader } from "./mailbox.ts";
import { isExpired, type Message, readGoodMessage } from "./message.ts";
import { type AskEntry, askEntries, closeEndedAsks } from "./open-asks.ts";

/** How much of the inbox, and of each group, a summary names. */
const NEWEST = 100;

/** Where one unread message lies, and its name in the mailbox. */
export interface Unread {
  readonly file: string;
  readonly path: string;
}

/** Unread mail, oldest first. It keeps only names, since in a long list the paths would take most of the memory. */
export class UnreadList implements Iterable<Unread> {
  readonly length: number;
  private readonly files: PackedList<string>;
  private readonly pathOf: (file: string) => string;

  constructor(files: string[], pathOf: (file: string) => string) {
    this.length = files.length;
    this.files = new PackedList(files.sort());
    this.pathOf = pathOf;
  }

  filter(keeps: (file: string) => boolean): UnreadList {
    return new UnreadList([...this.files].filter(keeps), this.pathOf);
  }

  *[Symbol.iterator](): Generator<Unread, undefined> {
    for (const file of this.files) yield { file, path: this.pathOf(file) };
  }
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
): UnreadList {
  const paths = new Map<string, string>();
  const mine = groups.filter((group) => isMember(group, name));
  const cursors = mine.length > 0 ? readCursors(bus, name) : new Map();
  for (const group of mine)
    noteIfClosed(problems, () => {
      for (const { file, path } of dueBroadcasts(bus, name, group, cursors)) if (file) paths.set(file, path);
    });
  const files = inboxFiles(bus, name);
  if (paths.size > 0) for (const file of files) paths.delete(file);
  for (const file of paths.keys()) files.push(file);
  const inbox = participantPath(bus, name, "inbox");
  return new UnreadList(files, (file) => paths.get(file) ?? pathOf(inbox, file));
}

/** Brings everything that is due into the inbox, and lists it oldest first. */
export function gatherUnread(bus: Bus, name: string, groups: readonly Group[], problems: string[] = []): UnreadList {
  const pull = (groups: readonly Group[]): void => {
    for (const group of groups) noteIfClosed(problems, () => pullBroadcasts(bus, name, [group]));
  };
  noteIfClosed(problems, () => closeEndedAsks(bus, name));
  pull(groups);
  const [latest] = highest(inboxFiles(bus, name), 1);
  // A listing made while mail arrives may miss an earlier message. A second listing misses none up to `latest`.
  if (latest) pull(groupsOf(bus, name).groups);
  const files = latest ? inboxFiles(bus, name).filter((file) => file <= latest) : [];
  const inbox = participantPath(bus, name, "inbox");
  return new UnreadList(files, (file) => pathOf(inbox, file));
}

/** Unread messages that still matter, oldest first, each read only when asked for. Consumes nothing. */
export function* peek(bus: Bus, name: string, unread: Iterable<Unread>): Generator<Message> {
  for (const { file, path } of unread) {
    const message = readGoodMessage(path);
    if (message && !isExpired(message) && !isArchived(bus, name, file)) yield message;
  }
}

/** What a notice needs to know of the unread mail. */
export interface UnreadSummary {
  /** All of it, but for expired asks. */
  readonly count: number;
  /** The newest of the inbox and of each group, oldest first. */
  readonly newest: Unread[];
  /** Whether there is older mail than that. */
  readonly hasOlder: boolean;
}

/** Costs one listing of the inbox, and opens one message of each group. Leaves out what a woken run has already. */
export function summariseUnread(
  bus: Bus,
  reader: Reader,
  groups: readonly Group[] = groupsOf(bus, reader.name).groups,
  most = NEWEST,
): UnreadSummary {
  const { name } = reader;
  const paths = new Map<string, string>();
  let older = 0;
  const mine = groups.filter((group) => isMember(group, name));
  const cursors = mine.length > 0 ? readCursors(bus, name) : new Map();
  for (const group of mine)
    noteIfClosed([], () => {
      const { count, newest } = summariseDue(bus, name, group, cursors, most);
      for (const { file, path } of newest) paths.set(file, path);
      older += count - newest.length;
    });
  const seen = new Set(filesSeenByRun(bus, reader));
  const listed = inboxFiles(bus, name);
  const files = seen.size > 0 ? listed.filter((file) => !seen.has(file)) : listed;
  for (const file of highest(files, most)) paths.set(file, participantPath(bus, name, "inbox", file));
  older += Math.max(0, files.length - most);
  const isExpiredHere = ({ id, expiry }: AskEntry): boolean =>
    expiry <= Date.now() && !seen.has(`${id}.json`) && isInInbox(bus, name, `${id}.json`);
  const expired = files.length > 0 ? askEntries(bus, name).filter(isExpiredHere).length : 0;
  const newest = [...paths.keys()].sort().map((file) => ({ file, path: paths.get(file) as string }));
  return { count: Math.max(0, older + paths.size - expired), newest, hasOlder: older > 0 };
}

/** The `most` that sort last, without sorting the rest, which would cost more than listing them did. */
function highest(files: readonly string[], most: number): string[] {
  if (most === 0) return [];
  let kept: string[] = [];
  let least = "";
  for (const file of files) {
    if (file <= least || kept.push(file) < 2 * most) continue;
    kept = kept.sort().slice(-most);
    least = kept[0] as string;
  }
  return kept.sort().slice(-most);
}

export function countUnread(bus: Bus, name: string, groups?: readonly Group[]): number {
  return summariseUnread(bus, { name, marking: "archive" }, groups, 0).count;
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

/** `unread` without what a woken run has already. */
export function newToReader(bus: Bus, reader: Reader, unread: UnreadList): UnreadList {
  return reader.marking === "archive" ? unread : unread.filter((file) => !isSeenByRun(bus, reader, file));
}
