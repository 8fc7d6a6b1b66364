import { isInTree, removeFile } from "../../disk/disk.ts";
import { publish } from "../../disk/publish.ts";
import { formatJson } from "../../disk/text.ts";
import { type WaitOptions, waitFor } from "../../disk/watch.ts";
import { BusError, bestEffort } from "../../errors.ts";
import { answerPath, type Bus, busPath, participantPath } from "../layout.ts";
import { sameName } from "../participants/names.ts";
import { findParticipant } from "../participants/participants.ts";
import { afterSend } from "./after-send.ts";
import { Claims } from "./claims.ts";
import { requireMessage } from "./history.ts";
import { dropIfRead, isArchived, isInInbox, type Marking } from "./mailbox.ts";
import { addressOf, compose, type Draft, expiryOf, isExpired, type Message, readMessage } from "./message.ts";
import { askEntryPath, deliverAnswer, hasDamagedAnswer, isAnswered, repairAnswer } from "./open-asks.ts";

export function requireAsk(bus: Bus, typedId: string, near?: string): Message {
  const ask = requireMessage(bus, typedId, near);
  if (ask.kind === "ask") return ask;
  throw new BusError(
    "not_an_ask",
    `${ask.id} is not an ask, so it has no answer. To reply to it, send a message with --reply-to ${ask.id}`,
  );
}

/** Gives the one answer to an ask addressed to `from`, and marks that ask read. */
export function answer(
  bus: Bus,
  from: string,
  typedId: string,
  draft: Omit<Draft, "replyTo">,
  marking?: Marking,
): Message {
  const ask = requireAsk(bus, typedId, from);
  const instead = `To say more, send ${ask.from} a message with --reply-to ${ask.id}`;
  if (!sameName(addressOf(ask.to), from)) {
    const cure = sameName(ask.from, from) ? `It is your own ask. For its answer: agent-bus wait ${ask.id}` : instead;
    throw new BusError("not_recipient", `Only ${addressOf(ask.to)} can answer ${ask.id}, and you are ${from}. ${cure}`);
  }
  if (!isAnswered(bus, ask.id) && isExpired(ask))
    throw new BusError(
      "ask_expired",
      `The ask ${ask.id} expired at ${new Date(expiryOf(ask)).toISOString()}. ${instead}`,
    );
  const to = { direct: findParticipant(bus, ask.from) ?? ask.from };
  const message = compose({ kind: "answer", from, to }, { ...draft, replyTo: ask.id });
  if (!storeAnswer(bus, ask, message, marking))
    throw new BusError("already_answered", `The ask ${ask.id} has its answer already. ${instead}`);
  return message;
}

/** Writes a finished answer, whose names are the stored spellings. False when the ask has one. */
export function storeAnswer(bus: Bus, ask: Message, message: Message, marking?: Marking): boolean {
  // An ask from a script need not come from a participant; its answer then lies in answers/ alone.
  const asker = findParticipant(bus, ask.from);
  const file = `${message.id}.json`;
  if (hasDamagedAnswer(bus, ask.id)) repairAnswer(bus, ask.id);
  let [stored, delivered] = [false, false];
  publish(bus.disk, formatJson(message), (place) => {
    stored = place(answerPath(bus, ask.id));
    if (!stored || !asker) return;
    // If this fails, the asker's entry stays, and its next recv fetches the answer.
    bestEffort(() => {
      if (place(participantPath(bus, asker, "inbox", file))) dropIfRead(bus, asker, file);
      delivered = true;
    });
  });
  if (!stored) return false;
  afterSend(bus, message);
  bestEffort(() => {
    const parties = delivered || !asker ? [asker ?? message.from, message.from] : [];
    for (const entry of parties.map((name) => askEntryPath(bus, name, ask)))
      if (isInTree(bus.disk, entry)) removeFile(entry);
    claimOne(bus, message.from, ask, marking).close("all");
  });
  return true;
}

/** Claims a message if it is still unread. */
export function claimOne(bus: Bus, name: string, message: Message, marking?: Marking): Claims {
  const claims = new Claims(bus, name, marking);
  const file = `${message.id}.json`;
  try {
    if (isInInbox(bus, name, file)) claims.take(file, message);
    return claims;
  } catch (error) {
    claims.close("none");
    throw error;
  }
}

/** Takes an answer from its asker's inbox, if it is still unread. Close the result once the answer is written out. */
export function claimAnswer(bus: Bus, name: string, askId: string, message: Message, marking?: Marking): Claims {
  const file = `${message.id}.json`;
  const isAsker = sameName(addressOf(message.to), name);
  if (isAsker && !isInInbox(bus, name, file) && !isArchived(bus, name, file)) deliverAnswer(bus, name, askId, message);
  return claimOne(bus, name, message, marking);
}

export function readAnswer(bus: Bus, askId: string): Message | undefined {
  const path = answerPath(bus, askId);
  return isInTree(bus.disk, path) ? readMessage(path) : undefined;
}

/**
 * Waits until the ask is answered or expires, the time runs out, or `interrupt` returns true.
 * Withdraws and consumes nothing.
 */
export async function waitForAnswer(
  bus: Bus,
  ask: Message,
  wait: WaitOptions,
  interrupt?: () => boolean,
): Promise<Message | undefined> {
  const asker = findParticipant(bus, ask.from);
  const folders = [asker ? participantPath(bus, asker, "inbox") : busPath(bus, "answers")];
  const timeoutMs = Math.min(wait.timeoutMs ?? Number.POSITIVE_INFINITY, expiryOf(ask) - Date.now());
  const look = (): Message | null | undefined => readAnswer(bus, ask.id) ?? (interrupt?.() ? null : undefined);
  return (await waitFor(() => folders, look, { ...wait, timeoutMs })) ?? undefined;
}
