import type { Bus } from "../layout.ts";
import { logEvents } from "../log.ts";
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
  logEvents(bus, [{ op: "send", id, kind, from, to: addressOf(to), subject, in_reply_to: in_reply_to ?? undefined }]);
}
