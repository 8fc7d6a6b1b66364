import { hasFolder } from "../../disk/disk.ts";
import { readText } from "../../disk/read.ts";
import { resultOrError } from "../../errors.ts";
import { listNames, pathOf } from "../../system/files.ts";
import { type Bus, busPath, groupPath, isMessageFile, participantPath } from "../layout.ts";
import { namedFolders, sameName } from "../participants/names.ts";
import { allParticipants } from "../participants/participants.ts";
import { firstIdAt } from "./ids.ts";
import { type Message, parseMessage } from "./message.ts";

export interface SearchOptions {
  from?: string | undefined;
  /** Only messages from the last so many milliseconds. */
  sinceMs?: number | undefined;
  limit?: number | undefined;
}

/** Messages whose subject or body contains `text` in any letter case, newest first. There is no index to go stale. */
export function searchMessages(bus: Bus, text: string, { from, sinceMs, limit = 20 }: SearchOptions = {}): Message[] {
  const found: Message[] = [];
  for (const message of messagesWith(bus, [text], sinceMs === undefined ? "" : firstIdAt(Date.now() - sinceMs))) {
    if (from === undefined || sameName(message.from, from)) found.push(message);
    if (found.length >= limit) break;
  }
  return found;
}

/** Newest first, the messages that contain every one of `terms`, among the ids from `earliest` to just before `before`. */
export function* messagesWith(bus: Bus, terms: readonly string[], earliest = "", before?: string): Generator<Message> {
  const wanted = terms.map((term) => term.toLowerCase());
  // Text that JSON stores as it is can be ruled out without parsing, unless a writer chose \u escapes.
  const storedAsIs = wanted.filter((term) => !term.includes("/") && JSON.stringify(term).length === term.length + 2);
  const hasAll = (some: readonly string[], ...texts: string[]): boolean => {
    const folded = texts.map((text) => text.toLowerCase());
    return some.every((term) => folded.some((text) => text.includes(term)));
  };
  const folders = messageFolders(bus, earliest);
  for (const file of [...folders.keys()].sort().reverse()) {
    if (before !== undefined && file >= before) continue;
    const folder = folders.get(file) as string;
    const message = resultOrError(() => {
      // An unread message may have been archived since the listing.
      const stored = readText(pathOf(folder, file)) ?? readText(pathOf(folder, "..", "archive", file));
      if (stored === undefined || (!hasAll(storedAsIs, stored) && !stored.includes("\\u"))) return undefined;
      return parseMessage(stored, file);
    });
    if (message && !(message instanceof Error) && hasAll(wanted, message.subject, message.body)) yield message;
  }
}

/** One folder for each message file, however many mailboxes have it. */
function messageFolders(bus: Bus, earliest: string): Map<string, string> {
  const folders = new Map<string, string>();
  for (const folder of [
    ...allParticipants(bus).flatMap((name) => [
      participantPath(bus, name, "inbox"),
      participantPath(bus, name, "archive"),
    ]),
    ...namedFolders(busPath(bus, "groups"), "group.json").map((name) => groupPath(bus, name, "broadcast")),
  ]) {
    if (resultOrError(() => hasFolder(bus.disk, folder)) !== true) continue;
    for (const file of listNames(folder)) if (file >= earliest && isMessageFile(file)) folders.set(file, folder);
  }
  return folders;
}
