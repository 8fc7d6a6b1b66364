import { isInTree, listFolder, removeFile } from "../../disk/disk.ts";
import { link } from "../../disk/link.ts";
import { lockOwner } from "../../disk/lock.ts";
import { readText, unlessDamaged } from "../../disk/read.ts";
import { exists } from "../../system/files.ts";
import { type Bus, isMessageFile, participantPath, wakerPath } from "../layout.ts";
import { findId } from "./ids.ts";
import { type Message, readGoodMessage } from "./message.ts";

/**
 * How mail that was written out is marked read. A woken run may yet fail, so it only notes what it took in `taken/`,
 * and its waker archives that once the run completes.
 */
export type Marking = "archive" | "leave-to-waker";

export interface Reader {
  readonly name: string;
  readonly marking: Marking;
}

export function inboxFiles(bus: Bus, name: string): string[] {
  return listFolder(bus.disk, participantPath(bus, name, "inbox")).filter(isMessageFile);
}

/** A woken run got this message in its prompt, or took it since. It is still unread, but not new to that run. */
export function isSeenByRun(bus: Bus, { name, marking }: Reader, file: string): boolean {
  if (marking === "archive") return false;
  if (exists(participantPath(bus, name, "taken", file))) return true;
  const claim = participantPath(bus, name, "claims", file.slice(0, -".json".length));
  const waker = exists(claim) ? lockOwner(bus.disk, wakerPath(bus, name)) : undefined;
  return waker !== undefined && lockOwner(bus.disk, claim)?.pid === waker.pid;
}

/** The inbox files of which `isSeenByRun` holds, at a cost that the rest of the inbox does not raise. */
export function filesSeenByRun(bus: Bus, reader: Reader): string[] {
  if (reader.marking === "archive") return [];
  const list = (folder: string): string[] => listFolder(bus.disk, participantPath(bus, reader.name, folder));
  return [...list("taken"), ...list("claims").map((id) => `${id}.json`)].filter(
    (file) => isInInbox(bus, reader.name, file) && isSeenByRun(bus, reader, file),
  );
}

export function isInInbox(bus: Bus, name: string, file: string): boolean {
  return exists(participantPath(bus, name, "inbox", file));
}

export function isArchived(bus: Bus, name: string, file: string): boolean {
  return exists(participantPath(bus, name, "archive", file));
}

/** Whether a reader has claimed or read a message. In this order, since a claim ends after the message is archived. */
export function wasTaken(bus: Bus, name: string, id: string): boolean {
  return exists(participantPath(bus, name, "claims", id)) || isArchived(bus, name, `${id}.json`);
}

/** Mail only ever moves from inbox to archive, so looking in that order cannot miss it. */
function mailboxPaths(bus: Bus, name: string, file: string): string[] {
  return [participantPath(bus, name, "inbox", file), participantPath(bus, name, "archive", file)];
}

/** The text of a mailbox file, read or unread; empty when it is not text. */
export function findInMailbox(bus: Bus, name: string, file: string): string | undefined {
  for (const path of mailboxPaths(bus, name, file)) {
    const text = isInTree(bus.disk, path) ? unlessDamaged(() => readText(path) ?? null) : null;
    if (text !== null) return text ?? "";
  }
  return undefined;
}

export function readFromMailbox(bus: Bus, name: string, id: string, read = readGoodMessage): Message | undefined {
  for (const path of mailboxPaths(bus, name, `${id}.json`)) {
    const message = isInTree(bus.disk, path) ? read(path) : undefined;
    if (message) return message;
  }
  return undefined;
}

/** The messages, read or unread, whose ids sort from `earliest` on. Costs a listing of all history. */
export function* mailboxMessages(bus: Bus, name: string, earliest: string): Generator<Message> {
  for (const box of ["inbox", "archive"])
    for (const file of listFolder(bus.disk, participantPath(bus, name, box))) {
      const id = file >= earliest && findId(file);
      const message = id && readFromMailbox(bus, name, id);
      if (message) yield message;
    }
}

/** Links a message that several processes may try to deliver. The inbox folder must have been ensured. */
export function placeInInbox(bus: Bus, name: string, source: string, file: string): void {
  if (link(bus.disk, source, participantPath(bus, name, "inbox", file))) dropIfRead(bus, name, file);
}

/** Another process may have delivered this message, and its reader archived it, just before we linked it again. */
export function dropIfRead(bus: Bus, name: string, file: string): void {
  if (isArchived(bus, name, file)) removeFile(participantPath(bus, name, "inbox", file));
}
