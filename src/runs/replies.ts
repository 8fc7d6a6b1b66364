// What we send in a participant's name: the final text of its run, or why there is none.

import { type Bus, participantPath } from "../bus/layout.ts";
import { requireAsk, storeAnswer } from "../bus/mail/answers.ts";
import { newId } from "../bus/mail/ids.ts";
import { addressOf, compose, isExpired, type Message, readMessage } from "../bus/mail/message.ts";
import { isAnswered } from "../bus/mail/open-asks.ts";
import { resolveRecipient, store } from "../bus/mail/send.ts";
import { flagRecipients, hasRepliedTo } from "../bus/mail/wake-flags.ts";
import { findParticipant } from "../bus/participants/participants.ts";
import { quarantine } from "../bus/quarantine.ts";
import { removeFile } from "../disk/disk.ts";
import { replace } from "../disk/publish.ts";
import { DamagedFile } from "../disk/read.ts";
import type { ErrorCode } from "../error-codes.ts";
import { type BusError, explain, resultOrError } from "../errors.ts";
import { exists, listNames, pathOf } from "../system/files.ts";
import { shorten } from "../text.ts";
import { readStored, type Store } from "./store.ts";

export type Notice = "failed" | "limit" | "unanswered";

interface Reply {
  /** Chosen before it is sent, so that sending it again after a crash delivers nothing twice. */
  readonly id: string;
  readonly to: string;
  readonly replyTo?: string | undefined;
  readonly isAnswer?: boolean | undefined;
}

/** One text, and everyone who is still to get it. */
export interface Outgoing {
  readonly subject?: string | undefined;
  readonly text: string;
  readonly meta: Record<string, unknown>;
  readonly replies: readonly Reply[];
}

/** Where a reply to it goes. */
export function replyAddress({ from, to }: Message): string {
  return "group" in to ? addressOf(to) : from;
}

/** Each open ask, and the latest other message of each conversation that has no such ask. */
function needingReplies(bus: Bus, messages: readonly Message[]): Message[] {
  const asks = messages.filter((each) => each.kind === "ask" && !isAnswered(bus, each.id));
  const latest = new Map(messages.filter(({ kind }) => kind !== "ask").map((each) => [replyAddress(each), each]));
  for (const ask of asks) latest.delete(replyAddress(ask));
  return [...asks, ...latest.values()];
}

const replyTo = (message: Message): Reply => ({ id: newId(), to: replyAddress(message), replyTo: message.id });

/** Tells the senders of these messages why no reply is coming. An ask stays open. */
export function planNotices(
  bus: Bus,
  messages: readonly Message[],
  notice: Notice,
  text: string,
  meta: Record<string, unknown> = {},
): Outgoing {
  return { text, meta: { ...meta, notice }, replies: needingReplies(bus, messages).map(replyTo) };
}

/** Gives a woken run's final text to those whom it has not replied to by itself. */
export function planReplies(
  bus: Bus,
  name: string,
  messages: readonly Message[],
  text: string,
  meta: Record<string, unknown>,
): Outgoing {
  // An answer ends its exchange, and so do the result of a run and a notice.
  const open = messages.filter(
    ({ kind, meta }) => kind !== "answer" && meta?.status === undefined && meta?.notice === undefined,
  );
  const replies = needingReplies(bus, open)
    .filter((message) => message.kind === "ask" || !hasRepliedTo(bus, name, replyAddress(message)))
    .map((message) => ({ ...replyTo(message), isAnswer: message.kind === "ask" }));
  return { text, meta, replies };
}

/** Failures of the disk, which may pass. Any other is a refusal, such as a recipient that has left. */
const MAY_PASS: readonly ErrorCode[] = ["io", "locked", "unsafe_path", "internal"];

interface Sending {
  /** What must be tried again, and the first reason. */
  readonly unsent: Outgoing[];
  readonly failure: BusError | undefined;
  /** Why some replies can never be delivered. */
  readonly refusals: string[];
  /** The texts that did not reach everyone, for either reason. */
  readonly undelivered: ReadonlySet<Outgoing>;
}

/** Sends all that can be sent as `from`. Safe to repeat. */
export function sendOutgoing(bus: Bus, from: string, all: readonly Outgoing[]): Sending {
  const refusals: string[] = [];
  const undelivered = new Set<Outgoing>();
  let failure: BusError | undefined;
  const mustRepeat = (outgoing: Outgoing, reply: Reply): boolean => {
    const thrown = resultOrError(() => sendReply(bus, from, outgoing, reply));
    const error = thrown && explain(thrown);
    if (!error || error.code === "unflushed") return false;
    undelivered.add(outgoing);
    if (MAY_PASS.includes(error.code)) failure ??= error;
    else refusals.push(`What ${from} had to say to ${reply.to} was not delivered. ${error.message}`);
    return MAY_PASS.includes(error.code);
  };
  const unsent = all
    .map((outgoing) => ({ ...outgoing, replies: outgoing.replies.filter((reply) => mustRepeat(outgoing, reply)) }))
    .filter(({ replies }) => replies.length > 0);
  return { unsent, failure, refusals, undelivered };
}

/** Half a message, left by a power cut during an earlier try, would pass for the one that we are sending. */
function setAsideIfTorn(bus: Bus, reader: string, id: string): void {
  const path = participantPath(bus, reader, "inbox", `${id}.json`);
  if (resultOrError(() => readMessage(path)) instanceof DamagedFile) quarantine(bus, reader, path);
}

function sendReply(bus: Bus, from: string, { subject, text, meta }: Outgoing, reply: Reply): undefined {
  const body = text.trim();
  const draft = { subject: subject ?? shorten(body.split("\n", 1)[0] ?? "", 100), body, replyTo: reply.replyTo, meta };
  const ask = reply.isAnswer ? requireAsk(bus, reply.replyTo ?? "", from) : undefined;
  // The answer to an ask that expired during the run still reaches its asker, as a note.
  const isAnswer = ask !== undefined && (!isExpired(ask) || isAnswered(bus, ask.id));
  const to = isAnswer ? { direct: findParticipant(bus, reply.to) ?? reply.to } : resolveRecipient(bus, reply.to);
  const message = { ...compose({ kind: isAnswer ? "answer" : "announce", from, to }, draft), id: reply.id };
  if ("direct" in to) setAsideIfTorn(bus, to.direct, reply.id);
  // Whoever stored it before us may have died before it flagged the wakes.
  if (!(isAnswer ? storeAnswer(bus, ask, message) : store(bus, message))) flagRecipients(bus, message);
}

/** What a run has yet to send on the bus at `root`. A woken run's own is in its ledger, and this is then empty. */
interface Unsent {
  readonly v: 1;
  readonly root: string;
  readonly outgoing: readonly Outgoing[];
}

const unsentPath = (store: Store, ...id: string[]): string => pathOf(store.dir, "unsent", ...id);

/** Whether the run's answer has yet to reach the bus, so that `gc` must keep the run. */
export function hasUnsentReply(store: Store, id: string): boolean {
  const root = readUnsent(store, id)?.root;
  return root !== undefined && exists(root);
}

export function runsWithUnsentReplies(store: Store): string[] {
  return listNames(unsentPath(store));
}

export function readUnsent(store: Store, id: string): Unsent | undefined {
  return exists(unsentPath(store, id)) ? readStored<Unsent>(unsentPath(store, id)) : undefined;
}

export function saveUnsent(store: Store, id: string, root: string, outgoing: readonly Outgoing[]): void {
  replace(store, unsentPath(store, id), JSON.stringify({ v: 1, root, outgoing } satisfies Unsent));
}

export function clearUnsent(store: Store, id: string): void {
  if (exists(unsentPath(store, id))) removeFile(unsentPath(store, id));
}
