// Where a letter from another site goes on this disk. Each step is safe to repeat, since any letter may come again.

import { pullBroadcasts } from "../bus/groups/broadcasts.ts";
import { findGroupName, readGroups, requireGroup, requireMember, withGroup } from "../bus/groups/groups.ts";
import { type Bus, participantPath } from "../bus/layout.ts";
import { afterSend } from "../bus/mail/after-send.ts";
import { readAnswer, storeAnswer } from "../bus/mail/answers.ts";
import { findMessage } from "../bus/mail/history.ts";
import { isArchived, isInInbox, readFromMailbox } from "../bus/mail/mailbox.ts";
import { addressOf, compose, type Message } from "../bus/mail/message.ts";
import { deliverAnswer } from "../bus/mail/open-asks.ts";
import { addToHistory, store, storeDirect } from "../bus/mail/send.ts";
import { flagRecipients } from "../bus/mail/wake-flags.ts";
import { isEndedRun } from "../bus/participants/ended-runs.ts";
import { sameName } from "../bus/participants/names.ts";
import { allParticipants, ensurePerson, findParticipant, isPersonsAddress } from "../bus/participants/participants.ts";
import { quarantine } from "../bus/quarantine.ts";
import { nameOf, siteOf } from "../bus/sites/sites.ts";
import { BusError } from "../errors.ts";
import { shorten } from "../text.ts";
import { BadLetter, type OpenedLetter } from "./letter.ts";
import { ensureMirror } from "./mirror.ts";

interface Placed {
  /** The mailboxes that have yet to read it. */
  readonly readers: readonly string[];
  /** Absent when it was here already. */
  readonly stored?: Message;
}

export const NOTHING_TO_READ: Placed = { readers: [] };

/** Completes a message with its parts from the object store. */
type FetchParts = (message: Message) => Promise<Message>;

/** Throws BadLetter for what can never be placed, and a BusError for what cannot be placed yet. */
export function place(bus: Bus, site: string, opened: OpenedLetter, fetchParts: FetchParts): Promise<Placed> {
  const { reader, message } = opened;
  return reader === null ? placePost(bus, message, fetchParts) : placeMail(bus, site, reader, message, fetchParts);
}

async function placeMail(
  bus: Bus,
  site: string,
  typed: string,
  sent: Message,
  fetchParts: FetchParts,
): Promise<Placed> {
  const reader = isPersonsAddress(bus, typed) ? ensurePerson(bus) : findParticipant(bus, typed);
  if (isEndedRun(bus, typed) && !(reader && readFromMailbox(bus, reader, sent.id))) {
    if ("direct" in sent.to && sent.meta?.notice === undefined)
      tellSender(bus, { ...sent, from: ensureMirror(bus, sent.from) }, "That run has ended.");
    return NOTHING_TO_READ;
  }
  if (!reader)
    throw new BusError(
      "unknown_participant",
      `Nobody has joined here as ${typed}. The relay brings it after: agent-bus join ${typed}`,
    );
  const file = `${sent.id}.json`;
  const isOwnPost = siteOf(sent.from) === site;
  const ownPost = isOwnPost ? findOwnPost(bus, sent) : undefined;
  // Another site could forge a post from someone here, so we use our own copy. Without one, the group is the sender.
  const from = isOwnPost ? (ownPost?.from ?? addressOf(sent.to).slice(1)) : ensureMirror(bus, sent.from);
  const existing =
    readFromMailbox(bus, reader, sent.id) ?? (sent.kind === "ask" ? findMessage(bus, sent.id) : undefined);
  if (existing && !isOwnPost && !sameName(existing.from, from)) throw new BadLetter("another message here has its id");
  if (isArchived(bus, reader, file)) return NOTHING_TO_READ;
  if (isInInbox(bus, reader, file)) {
    if (readFromMailbox(bus, reader, sent.id) || isArchived(bus, reader, file)) return { readers: [reader] };
    // Torn by a power cut.
    quarantine(bus, reader, participantPath(bus, reader, "inbox", file));
  }
  const message =
    ownPost ?? (await fetchParts({ ...sent, from, to: "direct" in sent.to ? { direct: reader } : sent.to }));
  return { readers: [reader], stored: storeMail(bus, reader, message) };
}

function findOwnPost(bus: Bus, { id, from, to }: Message): Message | undefined {
  const group = addressOf(to).slice(1);
  const post = readFromMailbox(bus, findGroupName(bus, group) ?? group, id);
  return post && "group" in post.to && sameName(post.from, nameOf(from)) ? post : undefined;
}

function storeMail(bus: Bus, reader: string, message: Message): Message {
  const ask =
    message.kind === "answer" && message.in_reply_to ? findMessage(bus, message.in_reply_to, reader) : undefined;
  if (ask?.kind === "ask" && sameName(ask.from, reader) && sameName(addressOf(ask.to), message.from)) {
    if (storeAnswer(bus, ask, message)) return message;
    if (readAnswer(bus, ask.id)?.id === message.id) {
      // An earlier relay stored the answer, and died before it reached the inbox.
      deliverAnswer(bus, reader, ask.id, message);
      return message;
    }
  }
  // A second answer, or one from whoever was not asked, is only a reply. If the ask is gone, it stays an answer.
  const mail: Message = ask ? { ...message, kind: "announce" } : message;
  const group = "group" in mail.to && findGroupName(bus, mail.to.group);
  // Each member here gets a letter of its own. Only the first goes into the group's history.
  const isNew = !group || withGroup(bus, group, (mirror, owner) => addToHistory(bus, mail, mirror, owner));
  if (storeDirect(bus, mail, reader)) (isNew ? afterSend : flagRecipients)(bus, mail);
  return mail;
}

async function placePost(bus: Bus, sent: Message, fetchParts: FetchParts): Promise<Placed> {
  const from = ensureMirror(bus, sent.from);
  const existing = findMessage(bus, sent.id);
  if (existing && !sameName(existing.from, from)) throw new BadLetter("another message here has its id");
  if (existing) return { readers: unreadBy(bus, sent.id) };
  const group = tellSenderIfRefused(bus, { ...sent, from }, () => {
    const group = requireGroup(bus, addressOf(sent.to));
    requireMember(group, from);
    return group;
  });
  const message = await fetchParts({ ...sent, from, to: { group: group.name } });
  store(bus, message);
  const readers = group.members.flatMap((member) => findParticipant(bus, member) ?? []);
  return { readers: readers.filter((name) => name !== from), stored: message };
}

function unreadBy(bus: Bus, id: string): string[] {
  const { groups } = readGroups(bus);
  return allParticipants(bus).filter((name) => {
    pullBroadcasts(bus, name, groups);
    return isInInbox(bus, name, `${id}.json`);
  });
}

function tellSenderIfRefused<T>(bus: Bus, post: Message, admit: () => T): T {
  try {
    return admit();
  } catch (error) {
    if (error instanceof BusError)
      tellSender(
        bus,
        post,
        "The group is gone, or you are not a member. Your message waits on the server in case that changes.",
      );
    throw error;
  }
}

/** The send succeeded at the sender's site, so only a notice can tell it that the message did not arrive. */
function tellSender(bus: Bus, refused: Message, why: string): void {
  const { from, to, subject } = refused;
  const notice = compose(
    { kind: "announce", from: "relay", to: { direct: from } },
    {
      subject: `Not delivered to ${addressOf(to)}: ${shorten(subject, 100)}`,
      body: why,
      replyTo: refused.id,
      meta: { notice: "failed" },
    },
  );
  // Made from the message's id, so that it gets one notice however often it is tried.
  const id =
    refused.id.slice(0, -5) + (Number.parseInt(refused.id.slice(-5), 16) ^ 0xfffff).toString(16).padStart(5, "0");
  if (!isInInbox(bus, from, `${id}.json`)) storeDirect(bus, { ...notice, id }, from);
}
