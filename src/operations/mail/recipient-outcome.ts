import { wasTaken } from "../../bus/mail/mailbox.ts";
import { isPerson } from "../../bus/participants/person.ts";
import { activityOf } from "../../sessions/activity.ts";
import { presenceOf } from "../../sessions/presence.ts";
import { readSeat } from "../../sessions/seats/seats.ts";
import type { Context } from "../operation.ts";

/** How direct mail will reach a participant of this site. It names the same activity as `list`. */
export function describeRecipient(name: string, id: string, context: Context): string {
  const bus = context.bus();
  const presence = presenceOf(bus, name);
  const { activity, waiting } = activityOf(bus, name, presence);
  const { online, session } = presence;
  if (!session && isPerson(bus, name))
    return `${name} is a person, and may take a while; the message is waiting in their inbox.`;
  if (waiting) {
    // A model would take "you" for itself.
    const whose = context.caller() === "person" ? "" : " (the person)";
    return `${name} is ${activity}${whose}: ${waiting.text}. The message is waiting in its inbox.`;
  }
  // A command that was waiting for mail may have taken it and ended by now.
  if (activity !== "working" && !online && wasTaken(bus, name, id)) return `${name} has received it.`;
  if (activity === "asleep" || activity === "gone")
    return `${name} is ${activity}: it is not running; the message is waiting in its inbox.`;
  if (!session) return `${name} is ${activity}${online ? ", and online" : ""}.`;
  if (session.status === "busy") return `${name} is ${activity}, and will be shown it after its current step.`;
  if (session.cannot_wake) return `${name} is ${activity}, and will see it on its next turn: ${session.cannot_wake}.`;
  // A sender does not wait for the ring, so this one is for earlier mail, and the turn that it starts sees both.
  const isRung = readSeat(bus, name)?.ring === "accepted";
  return `${name} is ${activity}, and ${isRung ? "is being woken" : "its doorbell will be tried now"}.`;
}
