import { groupsOf } from "../bus/groups/groups.ts";
import { type Bus, participantPath } from "../bus/layout.ts";
import { findId } from "../bus/mail/ids.ts";
import type { Message } from "../bus/mail/message.ts";
import { gatherUnread, listUnread, peek } from "../bus/mail/unread.ts";
import { callsFor } from "../bus/mail/wake-flags.ts";
import { isRemote } from "../bus/sites/sites.ts";
import { listFolder, removeFile } from "../disk/disk.ts";
import type { Store } from "../runs/store.ts";
import { shorten } from "../text.ts";
import type { Binding } from "./bindings.ts";
import { type SenderLimits, senderLimitsOf } from "./sender-limits.ts";

/** Of one body, in a prompt. The agent can `show` the rest. */
const MAX_BODY_CHARS = 12_000;

/** An unread message, with its body cut. It has an origin when it calls for a wake. */
export interface Waiting {
  readonly message: Message;
  readonly isCut: boolean;
  readonly origin: SenderLimits | undefined;
}

/** The unread mail that a woken run may be given, oldest first. */
export function readWaiting(store: Store, bus: Bus, { name, remote }: Binding): Waiting[] {
  const waiting: Waiting[] = [];
  for (const whole of peek(bus, name, gatherUnread(bus, name, groupsOf(bus, name).groups))) {
    if (isRemote(whole.from) && !remote) continue;
    const origin = callsFor(whole, name) ? senderLimitsOf(store, bus, name, whole) : undefined;
    // WakeAttempt a whole group is for people, and not for the agents that they woke.
    const calls = origin && callsFor(whole, name, origin.hops === 0);
    const message = { ...whole, body: shorten(whole.body, MAX_BODY_CHARS) };
    waiting.push({ message, isCut: message.body !== whole.body, origin: calls ? origin : undefined });
  }
  return waiting;
}

export function unreadIds(bus: Bus, name: string): Set<string> {
  return new Set(listUnread(bus, name).flatMap(({ file }) => findId(file) ?? []));
}

const takenFiles = (bus: Bus, name: string): string[] => listFolder(bus.disk, participantPath(bus, name, "taken"));

/** The mail that a woken run took for itself, beyond its prompt, oldest first. */
export function takenIds(bus: Bus, name: string): string[] {
  return takenFiles(bus, name)
    .flatMap((file) => findId(file) ?? [])
    .sort();
}

export function forgetTaken(bus: Bus, name: string): void {
  for (const file of takenFiles(bus, name)) removeFile(participantPath(bus, name, "taken", file));
}
