import { basename } from "node:path";
import { removeFile } from "../../disk/disk.ts";
import type { Owner } from "../../disk/owner.ts";
import { type LinkStaged, publish } from "../../disk/publish.ts";
import { formatJson } from "../../disk/text.ts";
import { BusError, bestEffort, resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { passOwnBroadcasts } from "../groups/broadcasts.ts";
import { findGroupName, type Group, readGroup, requireGroup, requireMember, withGroup } from "../groups/groups.ts";
import { indexMembers } from "../groups/memberships.ts";
import { lastNumber, noteNumber } from "../groups/order.ts";
import { noteSender } from "../groups/senders.ts";
import { type Bus, busPath, groupPath, orderPath, participantPath } from "../layout.ts";
import { findParticipant, requireParticipant } from "../participants/participants.ts";
import type { Workspace } from "../participants/workspace.ts";
import { keepForRelay } from "../sites/outgoing-files.ts";
import { isRemote, personAtSite, uncheckedAddress, withoutOwnSite } from "../sites/sites.ts";
import { afterSend } from "./after-send.ts";
import { describeFile } from "./artifacts.ts";
import { requireMessage } from "./history.ts";
import { findId } from "./ids.ts";
import { isArchived } from "./mailbox.ts";
import { addressOf, compose, type Draft, type Envelope, type Message, type Recipient } from "./message.ts";
import { askEntryPath } from "./open-asks.ts";

const DEFAULT_TTL_MS = 24 * 3_600_000;
const MAX_TTL_MS = 100 * 365 * DEFAULT_TTL_MS;
/** A member that only ever sends would otherwise leave its cursor, and the cost of counting its mail, far behind. */
const CATCH_UP_EVERY = 16;

/** Tells `to`, a name or `#group`, something that needs no answer. `from` is a stored name. */
export function announce(bus: Bus, from: string, to: string, draft: Draft): Message {
  return send(bus, { kind: "announce", from, to: resolveRecipient(bus, to) }, draft);
}

export function ask(bus: Bus, from: string, to: string, draft: Draft, ttlMs = DEFAULT_TTL_MS): Message {
  if (to.startsWith("#"))
    throw new BusError(
      "invalid_input",
      "An ask has one answer, so it cannot go to a group. Ask one member, or send to the group.",
    );
  if (!(ttlMs > 0 && ttlMs <= MAX_TTL_MS))
    throw new BusError("invalid_input", "An ask's time to live must be above zero and at most 100 years, such as 24h.");
  return send(bus, { kind: "ask", from, to: resolveRecipient(bus, to), ttlMs }, draft);
}

/** Hands over the file at `path` by reference, with its sha256. */
export function deliver(
  bus: Bus,
  from: string,
  to: string,
  path: string,
  draft: Partial<Draft>,
  workspace?: Workspace,
): Message {
  const recipient = resolveRecipient(bus, to);
  const artifact = describeFile(bus, path, workspace);
  return send(
    bus,
    { kind: "delivery", from, to: recipient, artifact },
    { ...draft, subject: draft.subject ?? basename(path) },
  );
}

export function resolveRecipient(bus: Bus, address: string): Recipient {
  const typed = withoutOwnSite(bus, address);
  if (typed.startsWith("#")) return { group: uncheckedAddress(bus, typed.slice(1)) ?? requireGroup(bus, typed).name };
  const direct = uncheckedAddress(bus, typed) ?? resultOrError(() => requireParticipant(bus, typed));
  if (typeof direct === "string") return { direct };
  const isKnown = findParticipant(bus, typed) !== undefined;
  const person = isKnown ? undefined : personAtSite(bus, typed);
  if (person) return { direct: person };
  const group = isKnown ? undefined : findGroupName(bus, typed);
  if (group)
    throw new BusError(
      "unknown_participant",
      `${group} is a group, not a participant. Address it as '#${group}', with the quotes in a shell.`,
    );
  throw direct;
}

function send(bus: Bus, envelope: Envelope, draft: Draft): Message {
  const replyTo = draft.replyTo === undefined ? undefined : requireMessage(bus, draft.replyTo, envelope.from).id;
  for (;;) {
    const message = compose(envelope, { ...draft, replyTo });
    if (message.artifact && leavesSite(bus, message.to)) keepForRelay(bus, message.id, message.artifact);
    if (store(bus, message)) return message;
  }
}

/** Whether any of the recipients lives at another site. */
export function leavesSite(bus: Bus, to: Recipient): boolean {
  return isRemote(addressOf(to)) || ("group" in to && !!readGroup(bus, to.group)?.members.some(isRemote));
}

/** Writes a finished message, whose names are the stored spellings. False when its id is taken. */
export function store(bus: Bus, message: Message): boolean {
  const { to } = message;
  const stored = "group" in to ? storeBroadcast(bus, message, to.group) : storeDirect(bus, message, to.direct);
  if (stored) afterSend(bus, message);
  return stored;
}

export function storeDirect(bus: Bus, message: Message, to: string): boolean {
  const file = `${message.id}.json`;
  if (isArchived(bus, to, file)) return false;
  let stored = false;
  publish(bus.disk, formatJson(message), (place) => {
    // Indexed first, so that an answer that comes at once finds the entries to remove.
    const parties = message.kind === "ask" ? [message.from, to] : [];
    const entries = parties.map((name) => askEntryPath(bus, name, message)).filter(place);
    stored = place(participantPath(bus, to, "inbox", file));
    if (stored) linkToParent(bus, message, place);
    else entries.forEach(removeFile);
  });
  return stored;
}

function storeBroadcast(bus: Bus, message: Message, name: string): boolean {
  // Of a group that we have yet to hear of, only its own site can tell who is a member.
  if (isRemote(name) && !findGroupName(bus, name)) return storeDirect(bus, message, name);
  return withGroup(bus, name, (group, owner) => {
    requireMember(group, message.from);
    // A group at another site does the sending itself, once the relay has taken the message there.
    if (isRemote(group.name) && !storeDirect(bus, message, group.name)) return false;
    return addToHistory(bus, message, group, owner);
  });
}

/** Gives a broadcast the group's next number. Call under the group's lock. */
export function addToHistory(bus: Bus, message: Message, group: Group, owner: Owner): boolean {
  const path = groupPath(bus, group.name, "broadcast", `${message.id}.json`);
  if (exists(path)) return false;
  indexMembers(bus, group.name, group.members);
  let number = lastNumber(bus, group) + 1;
  const placeAll = (place: LinkStaged): void => {
    // The number comes first: once it has one it is delivered, whatever becomes of this process.
    while (!place(orderPath(bus, group.name, number))) number++;
    noteNumber(bus, group.name, number);
    noteSender(bus, group.name, number, message);
    bestEffort(() => place(path));
    linkToParent(bus, message, place);
  };
  publish(bus.disk, formatJson(message), placeAll, owner.stage());
  if (number % CATCH_UP_EVERY === 0) bestEffort(() => passOwnBroadcasts(bus, message.from, group, () => owner.renew()));
  return true;
}

/** The message is delivered by now, so a thread that cannot be recorded must not make the send look failed. */
function linkToParent(bus: Bus, message: Message, place: LinkStaged): void {
  const parent = findId(message.in_reply_to ?? "");
  if (parent) bestEffort(() => place(busPath(bus, "replies", parent, `${message.id}.json`)));
}
