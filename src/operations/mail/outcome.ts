import { readGroup } from "../../bus/groups/groups.ts";
import type { Bus } from "../../bus/layout.ts";
import { addressOf, type Draft, type Message } from "../../bus/mail/message.ts";
import { leavesSite } from "../../bus/mail/send.ts";
import { boundRecipients, callsFor } from "../../bus/mail/wake-flags.ts";
import { draftFrom, type Speaker } from "../../bus/participants/speaker.ts";
import { isRemote } from "../../bus/sites/sites.ts";
import { bestEffort, explain } from "../../errors.ts";
import { hasReachedTurnLimit, resetTurns, turnsInARow } from "../../runs/turn-limits.ts";
import { readSeat, updateSeat } from "../../sessions/seats/seats.ts";
import { isAttended } from "../../wake/due.ts";
import type { Context } from "../operation.ts";
import { callerMay } from "../participants/who-may.ts";
import { describeRecipient } from "./recipient-outcome.ts";
import { describeRelaying, whyNotRelayed } from "./relay-outcome.ts";

/** A message as its sender gets it back. `delivery` says in a sentence how it will reach its recipient. */
export type Sent = Message & { delivery?: string };

/** What a model does not know yet of a message that it has just written. */
export async function receiptOf(sending: unknown): Promise<object> {
  const { id, to, artifact, delivery } = (await sending) as Sent;
  return { id, to, artifact, delivery };
}

/** Every send of every face goes through here: `store` writes the message, and then its wakes are started. */
export function sendAs<T extends Partial<Draft>>(
  context: Context,
  draft: T,
  store: (bus: Bus, me: Speaker, draft: T) => Message,
): Sent | Promise<Sent> {
  const me = context.me();
  const message = store(context.bus(), me, draftFrom(me, draft));
  if (!context.startsWakes) return message;
  // A group at another site has yet to pass the message on, even to its members here.
  const isLocal = !isRemote(addressOf(message.to));
  if (isLocal) bestEffort(() => restartTurnCounts(message, context));
  const sent = { ...message, delivery: describeDelivery(message, context) };
  const bound = isLocal ? boundRecipients(context.bus(), message) : [];
  return bound.length > 0 ? wake(sent, bound, context) : sent;
}

/** Mail from the person counts as a prompt. Only the sending process can tell, since a file can claim any sender. */
function restartTurnCounts({ id, to }: Message, context: Context): void {
  const bus = context.bus();
  for (const name of "direct" in to ? [to.direct] : (readGroup(bus, to.group)?.members ?? [])) {
    const seat = readSeat(bus, name);
    if (!seat || turnsInARow(bus.root, seat) === 0) continue;
    if (context.me().kind !== "person" || !callerMay(context, "speak-as-person")) return;
    updateSeat(bus, seat, (current) => {
      // Since this message was stored, a hook may have met the turn limit and marked it as told. That mark must go.
      const skipped = hasReachedTurnLimit(bus.root, current) && `${id}.json`;
      const without = (files: string[]): string[] => files.filter((file) => file !== skipped);
      return { continued: without(current.continued), rung: without(current.rung), ...resetTurns(bus.root, current) };
    });
  }
}

/** The message is delivered by now, so a wake that cannot be started must not make the send look failed. */
async function wake(sent: Sent, names: readonly string[], context: Context): Promise<Sent> {
  const { wakeFor } = await import("../../wake/launch.ts");
  try {
    const news = await wakeFor(context.bus(), sent, names, context.me().permission);
    return { ...sent, delivery: "direct" in sent.to && news ? news : `${sent.delivery} ${news}`.trim() };
  } catch (error) {
    const called = names.filter((name) => callsFor(sent, name) && !isAttended(context.bus(), name));
    if (called.length === 0) return sent;
    return { ...sent, delivery: `${sent.delivery} ${called.join(", ")} cannot be woken. ${explain(error).message}` };
  }
}

function describeDelivery({ id, to }: Message, context: Context): string {
  const address = "group" in to ? to.group : to.direct;
  if (isRemote(address)) return describeRelaying(context.bus(), address);
  if ("group" in to) {
    const reason = leavesSite(context.bus(), to) && whyNotRelayed(context.bus());
    return `It is waiting for each of the other members.${reason ? ` For those at other sites it stays on this disk, since ${reason}.` : ""}`;
  }
  return describeRecipient(to.direct, id, context);
}
