import { type Bus, participantPath } from "../../bus/layout.ts";
import { isInInbox } from "../../bus/mail/mailbox.ts";
import type { Message } from "../../bus/mail/message.ts";
import { waitFor } from "../../disk/watch.ts";
import { sessionInfo } from "../presence.ts";
import { readSeat } from "../seats/seats.ts";

const MAX_WAIT_MS = 1_000;

/** Whether a message to `name` is about to start a ring. While a ring is under way, further mail shares it. */
export function expectsRing(bus: Bus, name: string): boolean {
  const session = sessionInfo(bus, name);
  return !!session && session.status !== "busy" && !session.cannot_wake && readSeat(bus, name)?.ring === "none";
}

/** Waits briefly until the host has accepted or refused the ring for `message`, or the message has been read. */
export async function awaitReceipt(bus: Bus, name: string, { id }: Message): Promise<"read" | "unread"> {
  const isRead = (): boolean => !isInInbox(bus, name, `${id}.json`);
  const hasOutcome = (): true | undefined => {
    const session = sessionInfo(bus, name);
    const needsNoRing = !session || session.status === "busy" || !!session.cannot_wake;
    return needsNoRing || readSeat(bus, name)?.ring === "accepted" || isRead() || undefined;
  };
  const folders = [participantPath(bus, name), participantPath(bus, name, "inbox")];
  await waitFor(() => folders, hasOutcome, { timeoutMs: MAX_WAIT_MS });
  return isRead() ? "read" : "unread";
}
