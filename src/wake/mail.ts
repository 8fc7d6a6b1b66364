import { groupsOf } from "../bus/groups/groups.ts";
import { type Bus, participantPath } from "../bus/layout.ts";
import { Claims } from "../bus/mail/claims.ts";
import { findId } from "../bus/mail/ids.ts";
import { isInInbox, readFromMailbox } from "../bus/mail/mailbox.ts";
import type { Message } from "../bus/mail/message.ts";
import { readMessage } from "../bus/mail/message.ts";
import { gatherUnread, peek } from "../bus/mail/unread.ts";
import { callsFor } from "../bus/mail/wake-flags.ts";
import { isRemote } from "../bus/sites/sites.ts";
import { listFolder, removeFile } from "../disk/disk.ts";
import { RENEW_MS } from "../disk/lease.ts";
import { append } from "../disk/publish.ts";
import { unlessDamaged } from "../disk/read.ts";
import { sleepSync } from "../sleep.ts";
import { shorten } from "../text.ts";
import type { Binding } from "./bindings.ts";
import type { Sleeper } from "./ledger.ts";
import { type SenderLimits, senderLimitsFor } from "./sender-limits.ts";

/** Of one body, in a prompt. The agent can `show` the rest. */
const MAX_BODY_CHARS = 12_000;

/** An unread message, with its body cut. */
export interface WaitingMail {
  readonly message: Message;
  readonly isCut: boolean;
  /** Whether it calls for a wake. Other mail only gives context. */
  readonly calls: boolean;
  readonly sender: SenderLimits;
}

/** The unread mail that a woken run may be given, oldest first. */
export function readWaiting({ store, bus, name, ledger }: Sleeper, { remote }: Binding): WaitingMail[] {
  const withdrawn = new Set(ledger.withdrawn);
  const limitsOf = senderLimitsFor(store, bus, name);
  const waiting: WaitingMail[] = [];
  for (const whole of peek(bus, name, gatherUnread(bus, name, groupsOf(bus, name).groups))) {
    if ((isRemote(whole.from) && !remote) || withdrawn.has(whole.id)) continue;
    const sender = limitsOf(whole);
    // Waking a whole group is for people, and not for the agents that they woke.
    const calls = callsFor(whole, name, sender.hops === 0);
    const message = { ...whole, body: shorten(whole.body, MAX_BODY_CHARS) };
    waiting.push({ message, isCut: message.body !== whole.body, calls, sender });
  }
  return waiting;
}

export const idsOf = (messages: readonly Message[]): string[] => messages.map(({ id }) => id);

/** `earlier` and the ids of `messages`, as far as they are unread, so that a list in the ledger stays short. */
export function stillUnread(
  { bus, name }: Sleeper,
  earlier: readonly string[] = [],
  messages: readonly Message[] = [],
) {
  return [...new Set([...earlier, ...idsOf(messages)])].filter((id) => isInInbox(bus, name, `${id}.json`));
}

const takenFiles = (bus: Bus, name: string): string[] => listFolder(bus.disk, participantPath(bus, name, "taken"));

/** The mail that a woken run has had, in its prompt or from its own `recv`, oldest first. */
export function takenIds(bus: Bus, name: string): string[] {
  return takenFiles(bus, name)
    .flatMap((file) => findId(file) ?? [])
    .sort();
}

/** Makes these the only messages that a woken run's `recv` passes over. */
export function setTaken(bus: Bus, name: string, ids: readonly string[]): void {
  for (const file of takenFiles(bus, name)) removeFile(participantPath(bus, name, "taken", file));
  for (const id of ids) append(bus.disk, participantPath(bus, name, "taken", `${id}.json`), "");
}

/** Those of these messages that are still in the mailbox, read or not. */
export function readMail({ bus, name }: Sleeper, ids: readonly string[]): Message[] {
  return ids.flatMap((id) => readFromMailbox(bus, name, id, readUnlessDamaged) ?? []);
}

/** As `readMail`, and claims those that are unread. */
export function claimMail(sleeper: Sleeper, claims: Claims, ids: readonly string[]): Message[] {
  const messages = readMail(sleeper, ids);
  for (const message of messages) claims.take(`${message.id}.json`, message);
  return messages;
}

/** Waits a little for mail that is claimed: where only leases tell of a dead waker, its claims outlast its lock. */
export function markMailRead(sleeper: Sleeper, ids: readonly string[]): void {
  const claims = new Claims(sleeper.bus, sleeper.name);
  const lapsedBy = Date.now() + RENEW_MS + 500;
  try {
    for (const message of readMail(sleeper, ids))
      while (["alive", "leased"].includes(claims.take(`${message.id}.json`, message)) && Date.now() < lapsedBy)
        sleepSync(50);
    claims.markRead();
  } finally {
    claims.close("some");
  }
}

/** A read that fails must throw, or mail that is owed a reply would be taken for gone. */
function readUnlessDamaged(path: string): Message | undefined {
  return unlessDamaged(() => readMessage(path));
}
