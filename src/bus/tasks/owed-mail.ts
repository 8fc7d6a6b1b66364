// The mail that a change calls for is stored with that change, and sent after it. A process that is killed in between
// leaves the flag `mail-due`, and the next one sends the mail. Its ids are fixed, so nobody gets it twice.

import { flush, removeFile } from "../../disk/disk.ts";
import { withLock } from "../../disk/lock.ts";
import type { Owner } from "../../disk/owner.ts";
import { append } from "../../disk/publish.ts";
import { bestEffort, resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { type Bus, participantPath } from "../layout.ts";
import { afterSend } from "../mail/after-send.ts";
import { isInInbox } from "../mail/mailbox.ts";
import { type Message, parseMessage, readGoodMessage } from "../mail/message.ts";
import { storeDirect } from "../mail/send.ts";
import { findParticipant } from "../participants/participants.ts";
import { quarantine } from "../quarantine.ts";
import { flushList, readTaskFiles, tasksPath } from "./store.ts";

export function isMailDue(bus: Bus): boolean {
  return exists(tasksPath(bus, "mail-due"));
}

export function flagMailDue(bus: Bus): void {
  append(bus.disk, tasksPath(bus, "mail-due"), "");
  flushList(bus);
}

/** Call under the lock, with the mail of the stored list. Gives what could not be sent, which stays owed. */
export function sendOwedMail(bus: Bus, owner: Owner, mail: readonly Message[] = []): readonly Message[] {
  if (!isMailDue(bus)) return [];
  // Nobody may be told of a change that a power cut could still undo.
  if (resultOrError(() => flushList(bus)) instanceof Error) return mail;
  const unsent = mail.filter((message) => resultOrError(() => sendOnce(bus, message)) instanceof Error);
  if (unsent.length === 0) bestEffort(() => owner.unlessFenced(tasksPath(bus, "mail-due"), removeFile));
  return unsent;
}

function sendOnce(bus: Bus, stored: Message): void {
  const message = resultOrError(() => parseMessage(JSON.stringify(stored), "the task list"));
  const to = message instanceof Error || "group" in message.to ? undefined : findParticipant(bus, message.to.direct);
  if (message instanceof Error || !to) return;
  const file = `${message.id}.json`;
  if (isInInbox(bus, to, file)) {
    // An earlier sender got this far, and may have flushed nothing and woken nobody.
    const path = participantPath(bus, to, "inbox", file);
    if (readGoodMessage(path)) {
      flush(bus.disk, path, participantPath(bus, to, "inbox"));
      afterSend(bus, message);
      return;
    }
    quarantine(bus, to, path);
  }
  if (storeDirect(bus, message, to)) afterSend(bus, message);
}

/** Sends what a killed process still owed. Costs one look when there is nothing. */
export function sendDueTaskMail(bus: Bus): void {
  if (isMailDue(bus))
    bestEffort(() => withLock(bus.disk, "tasks", (owner) => sendOwedMail(bus, owner, readTaskFiles(bus).file.mail)));
}
