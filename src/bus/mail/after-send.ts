import { bestEffort } from "../../errors.ts";
import { type Bus, RUN_ID } from "../layout.ts";
import { logEvents } from "../log.ts";
import { kindOf } from "../participants/participants.ts";
import { flagPerson } from "../participants/person-flag.ts";
import { addressOf, type Message } from "./message.ts";
import { flagRecipients, recordOwnReply } from "./wake-flags.ts";

/**
 * The one step after a message is stored, whoever sent it. It only leaves files on the bus, since the sender may be
 * in a sandbox: the next process that can start programs acts on them.
 */
export function afterSend(bus: Bus, message: Message): void {
  const { id, kind, from, to, subject, in_reply_to } = message;
  flagRecipients(bus, message);
  recordOwnReply(bus, message);
  // A run's ask needs the person too, if whoever it asks is away.
  bestEffort(() => kind === "ask" && (RUN_ID.test(from) || kindOf(bus, addressOf(to)) === "person") && flagPerson(bus));
  logEvents(bus, [{ op: "send", id, kind, from, to: addressOf(to), subject, in_reply_to: in_reply_to ?? undefined }]);
}
