import { isAttended } from "../agents/wake/due.ts";
import { addressOf, type Message } from "../bus/message.ts";
import { isOnline, type SessionInfo, sessionInfo } from "../bus/presence.ts";
import { leavesSite } from "../bus/send.ts";
import { isRemote } from "../bus/sites.ts";
import { boundRecipients } from "../bus/wake-flags.ts";
import { orProblem } from "../errors.ts";
import type { Context } from "./operation.ts";
import { describeRelaying, whyNotRelayed } from "./remote-reach.ts";

/** A message as its sender gets it back. `delivery` says in a sentence how it will reach its recipient. */
export type Sent = Message & { delivery: string };

/** The step after every send. */
export function reach(message: Message, context: Context): Sent | Promise<Sent> {
  // A model has just written the body, and would pay to read it again.
  const sent = {
    ...message,
    ...(context.face === "mcp" && { body: "" }),
    delivery: describeDelivery(message, context),
  };
  // A group at another site has yet to pass the message on, even to its members here.
  if (isRemote(addressOf(message.to))) return sent;
  const sleepers = boundRecipients(context.bus(), message).filter((name) => !isAttended(context.bus(), name));
  return sleepers.length > 0 ? wake(sent, sleepers, context) : sent;
}

/** The message is delivered by now, so a wake that cannot be started must not make the send look failed. */
async function wake(sent: Sent, names: readonly string[], context: Context): Promise<Sent> {
  const { wakeFor } = await import("../agents/wake/launch.ts");
  const outcome = orProblem(() => wakeFor(context.bus(), sent, names, context.permission?.()));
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
  if (session) return describeSession(to.direct, session);
  if (isOnline(context.bus(), to.direct)) return `${to.direct} is online.`;
  return `${to.direct} is not running; the message is waiting in its inbox.`;
}

function describeSession(name: string, { status, cannot_wake }: SessionInfo): string {
  if (status === "busy") return `${name} is working, and will be shown it after its current step.`;
  if (!cannot_wake) return `${name} is ${status ?? "online"}, and is being woken.`;
  return `${name} is ${status ?? "online"}, and will see it on its next turn: ${cannot_wake}.`;
}
