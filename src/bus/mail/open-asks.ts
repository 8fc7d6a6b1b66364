import { ensureFolder, flush, flushStored, hasFolder, isInTree, removeFile } from "../../disk/disk.ts";
import { link } from "../../disk/link.ts";
import { withLock } from "../../disk/lock.ts";
import { replace } from "../../disk/publish.ts";
import { DamagedFile } from "../../disk/read.ts";
import { formatJson } from "../../disk/text.ts";
import { resultOrError } from "../../errors.ts";
import { exists, listNames } from "../../system/files.ts";
import { answerPath, type Bus, participantPath } from "../layout.ts";
import { sameName } from "../participants/names.ts";
import { allParticipants, findParticipant } from "../participants/participants.ts";
import { keepCopy, quarantine } from "../quarantine.ts";
import { isArchived, isInInbox, mailboxMessages, placeInInbox } from "./mailbox.ts";
import { expiryOf, type Message, readGoodMessage, readMessage } from "./message.ts";

/** An entry of `asks/`, where each party keeps a link to every ask that is not settled, named `ID.EXPIRY`. */
export interface AskEntry {
  readonly id: string;
  readonly expiry: number;
  readonly path: string;
}

export function askEntries(bus: Bus, name: string): AskEntry[] {
  const folder = participantPath(bus, name, "asks");
  if (!exists(folder) || !hasFolder(bus.disk, folder)) return [];
  return listNames(folder)
    .sort()
    .flatMap((file) => {
      const [, id, expiry] = /^(\d{8}T\d{6}Z-[0-9a-f]{8})\.(\d+)$/.exec(file) ?? [];
      return id ? [{ id, expiry: Number(expiry), path: participantPath(bus, name, "asks", file) }] : [];
    });
}

export function askEntryPath(bus: Bus, name: string, ask: Message): string {
  return participantPath(bus, name, "asks", `${ask.id}.${expiryOf(ask)}`);
}

/** Adds the entries that an ask from another writer lacks. */
export function indexAsk(bus: Bus, ask: Message, source: string): void {
  for (const party of [ask.from, "direct" in ask.to ? ask.to.direct : ask.from]) {
    const name = findParticipant(bus, party);
    if (!name || exists(askEntryPath(bus, name, ask))) continue;
    const folder = ensureFolder(bus.disk, participantPath(bus, name, "asks"));
    link(bus.disk, source, askEntryPath(bus, name, ask));
    flush(bus.disk, folder);
  }
}

/** An answer that a power cut tore was never acknowledged, and leaves its ask open. */
export function isAnswered(bus: Bus, askId: string): boolean {
  return isInTree(bus.disk, answerPath(bus, askId)) && !hasDamagedAnswer(bus, askId);
}

export function hasDamagedAnswer(bus: Bus, askId: string): boolean {
  return resultOrError(() => readMessage(answerPath(bus, askId))) instanceof DamagedFile;
}

/** Sets a damaged answer aside, and puts the asker's copy in its place if that one is whole. */
export function repairAnswer(bus: Bus, askId: string): void {
  withLock(bus.disk, "answers", (owner) => {
    if (!hasDamagedAnswer(bus, askId)) return;
    const path = answerPath(bus, askId);
    for (const name of allParticipants(bus))
      for (const copy of mailboxMessages(bus, name, askId.slice(0, 16))) {
        owner.renew();
        if (copy.kind !== "answer" || copy.in_reply_to !== askId) continue;
        keepCopy(bus, "answers", path);
        return replace(bus.disk, path, formatJson(copy), owner.stage());
      }
    quarantine(bus, "answers", path);
  });
}

/** Open asks, read or not, oldest first. */
export function pendingAsks(bus: Bus, name: string): { to_me: Message[]; from_me: Message[] } {
  const open = askEntries(bus, name)
    .filter(({ id, expiry }) => expiry > Date.now() && !isAnswered(bus, id))
    .flatMap(({ path }) => readGoodMessage(path) ?? [])
    .filter((ask) => wasDelivered(bus, ask));
  return {
    to_me: open.filter(({ to }) => "direct" in to && sameName(to.direct, name)),
    from_me: open.filter(({ from }) => sameName(from, name)),
  };
}

/** A sender that died between its links left entries for an ask that nobody got. */
function wasDelivered(bus: Bus, { id, to }: Message): boolean {
  const name = "direct" in to && findParticipant(bus, to.direct);
  return !!name && (isInInbox(bus, name, `${id}.json`) || isArchived(bus, name, `${id}.json`));
}

/** Drops the entries of answered and expired asks, first delivering any answer whose sender died between its links. */
export function closeEndedAsks(bus: Bus, name: string): void {
  for (const { id, expiry, path } of askEntries(bus, name)) {
    if (isAnswered(bus, id)) {
      const answer = readGoodMessage(answerPath(bus, id));
      if (!answer) continue;
      // Its sender may not have flushed it yet, and the entry is all that would keep the ask open without it.
      flushStored(bus.disk, answerPath(bus, id));
      if ("direct" in answer.to && sameName(answer.to.direct, name)) deliverAnswer(bus, name, id, answer);
      removeFile(path);
    } else if (expiry <= Date.now() && !isInInbox(bus, name, `${id}.json`)) removeFile(path);
  }
}

export function deliverAnswer(bus: Bus, asker: string, askId: string, answer: Message): void {
  const inbox = ensureFolder(bus.disk, participantPath(bus, asker, "inbox"));
  placeInInbox(bus, asker, answerPath(bus, askId), `${answer.id}.json`);
  flush(bus.disk, inbox);
}

/** The open asks to `name` that it has not read, among those whose id is `wanted`. */
export function unreadAsks(bus: Bus, name: string, wanted: (id: string) => boolean): Message[] {
  return askEntries(bus, name)
    .filter(
      ({ id, expiry }) =>
        wanted(id) && expiry > Date.now() && isInInbox(bus, name, `${id}.json`) && !isAnswered(bus, id),
    )
    .flatMap(({ path }) => readGoodMessage(path) ?? []);
}
