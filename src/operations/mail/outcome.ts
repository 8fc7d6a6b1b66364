import type { Bus } from "../../bus/layout.ts";
import { addressOf, type Draft, type Message } from "../../bus/mail/message.ts";
import { leavesSite } from "../../bus/mail/send.ts";
import { boundRecipients } from "../../bus/mail/wake-flags.ts";
import { draftFrom, type Speaker } from "../../bus/participants/speaker.ts";
import { isRemote } from "../../bus/sites/sites.ts";
import { resultOrError } from "../../errors.ts";
import { awaitReceipt, expectsRing } from "../../sessions/doorbell/receipt.ts";
import { isOnline, type SessionInfo, sessionInfo } from "../../sessions/presence.ts";
import { readSeat } from "../../sessions/seats/seats.ts";
import { isAttended } from "../../wake/due.ts";
import type { Context } from "../operation.ts";
import { describeRelaying, whyNotRelayed } from "./relay-outcome.ts";

/** A message as its sender gets it back. `delivery` says in a sentence how it will reach its recipient. */
export type Sent = Message & { delivery?: string };

/** A model has just written the body, and would pay to read it again. */
export async function withoutBody(sending: unknown): Promise<object> {
  return { ...((await sending) as Sent), body: "" };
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
  const sent = { ...message, delivery: describeDelivery(message, context) };

  // A group at another site has yet to pass the message on, even to its members here.
  if (isRemote(addressOf(message.to))) return sent;
  const sleepers = boundRecipients(context.bus(), message).filter((name) => !isAttended(context.bus(), name));
  if (sleepers.length > 0) return wake(sent, sleepers, context);
  const { to } = message;
  return "direct" in to && expectsRing(context.bus(), to.direct) ? afterRing(sent, to.direct, context) : sent;
}

async function afterRing(sent: Sent, name: string, context: Context): Promise<Sent> {
  const outcome = await awaitReceipt(context.bus(), name, sent).catch(() => "unread");
  return { ...sent, delivery: outcome === "read" ? `${name} has read it.` : describeDelivery(sent, context) };
}

/** The message is delivered by now, so a wake that cannot be started must not make the send look failed. */
async function wake(sent: Sent, names: readonly string[], context: Context): Promise<Sent> {
  const { wakeFor } = await import("../../wake/launch.ts");
  const outcome = resultOrError(() => wakeFor(context.bus(), sent, names, context.me().permission));
  const news = outcome instanceof Error ? `${names.join(", ")} cannot be woken. ${outcome.message}` : outcome;
  const isWholeStory = "direct" in sent.to && news !== "" && !(outcome instanceof Error);
  return { ...sent, delivery: isWholeStory ? news : `${sent.delivery} ${news}`.trim() };
}

function describeDelivery({ to }: Message, context: Context): string {
  const address = "group" in to ? to.group : to.direct;
  if (isRemote(address)) return describeRelaying(context.bus(), address);
  if ("group" in to) {
    const reason = leavesSite(context.bus(), to) && whyNotRelayed(context.bus());
    return `It is waiting for each of the other members.${reason ? ` For those at other sites it stays on this disk, since ${reason}.` : ""}`;
  }
  const session = sessionInfo(context.bus(), to.direct);
  if (session) return describeSession(to.direct, session, readSeat(context.bus(), to.direct)?.ring === "accepted");
  if (isOnline(context.bus(), to.direct)) return `${to.direct} is online.`;
  return `${to.direct} is not running; the message is waiting in its inbox.`;
}

function describeSession(name: string, { status, cannot_wake }: SessionInfo, isRung: boolean): string {
  if (status === "busy") return `${name} is working, and will be shown it after its current step.`;
  if (!cannot_wake)
    return `${name} is ${status ?? "online"}, and ${isRung ? "is being woken" : "its host has yet to accept the ring"}.`;
  return `${name} is ${status ?? "online"}, and will see it on its next turn: ${cannot_wake}.`;
}
