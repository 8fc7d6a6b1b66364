// What we send in a participant's name: the final text of its run, or why there is none.

import type { Bus } from "../bus/layout.ts";
import { eventsBackward } from "../bus/log.ts";
import { answer } from "../bus/mail/answers.ts";
import { addressOf, isExpired, type Message } from "../bus/mail/message.ts";
import { isAnswered } from "../bus/mail/open-asks.ts";
import { announce } from "../bus/mail/send.ts";
import { fold } from "../bus/participants/names.ts";
import { bestEffort } from "../errors.ts";
import { shorten } from "../text.ts";

export type Notice = "failed" | "limit" | "unanswered";

/** Where a reply to it goes. */
export function replyAddress({ from, to }: Message): string {
  return "group" in to ? addressOf(to) : from;
}

/** Each open ask, and the latest other message of each conversation that has no such ask. */
function needingReplies(bus: Bus, messages: readonly Message[]): Message[] {
  const asks = messages.filter((each) => each.kind === "ask" && !isAnswered(bus, each.id) && !isExpired(each));
  const latest = new Map(messages.filter(({ kind }) => kind !== "ask").map((each) => [replyAddress(each), each]));
  for (const ask of asks) latest.delete(replyAddress(ask));
  return [...asks, ...latest.values()];
}

/** Tells the senders of these messages why no reply is coming. An ask stays open, and a notice wakes nobody. */
export function notify(bus: Bus, name: string, messages: readonly Message[], notice: Notice, text: string): void {
  for (const message of needingReplies(bus, messages)) {
    const draft = { ...asDraft(text), replyTo: message.id, meta: { notice } };
    bestEffort(() => announce(bus, name, replyAddress(message), draft));
  }
}

/** Sends `text` to those whom `name` has not replied to by itself since the time `since`. */
export function replyWith(
  bus: Bus,
  name: string,
  messages: readonly Message[],
  text: string,
  since: number,
  meta: Record<string, unknown>,
): void {
  const reached = addressesReached(bus, name, since);
  const draft = { ...asDraft(text), meta };
  // An answer ends its exchange, and so does the result of a run.
  const open = messages.filter((message) => message.kind !== "answer" && message.meta?.status === undefined);
  for (const message of needingReplies(bus, open)) {
    const to = replyAddress(message);
    if (message.kind === "ask") bestEffort(() => answer(bus, name, message.id, draft));
    else if (!reached.has(fold(to))) bestEffort(() => announce(bus, name, to, { ...draft, replyTo: message.id }));
  }
}

function asDraft(text: string): { subject: string; body: string } {
  const body = text.trim();
  return { subject: shorten(body.split("\n", 1)[0] ?? "", 100), body };
}

function addressesReached(bus: Bus, name: string, since: number): Set<string> {
  const reached = new Set<string>();
  for (const { event } of eventsBackward(bus)) {
    // Writers take the time before they append, so the log is in order only roughly.
    if (Date.parse(event.at) < since - 5_000) break;
    const isOurs = event.op === "send" && event.from === name && Date.parse(event.at) >= since;
    if (isOurs && event.kind !== "ask") reached.add(fold(String(event.to)));
  }
  return reached;
}
