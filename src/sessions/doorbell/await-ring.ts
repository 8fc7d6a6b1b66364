import { setTimeout as sleep } from "node:timers/promises";
import { type Bus, participantPath } from "../../bus/layout.ts";
import type { Message } from "../../bus/mail/message.ts";
import { mailFolders, summariseUnread } from "../../bus/mail/unread.ts";
import { callsFor } from "../../bus/mail/wake-flags.ts";
import { waitFor } from "../../disk/watch.ts";
import { resultOrError } from "../../errors.ts";
import { isPaused } from "../../runs/pause.ts";
import { doorbellText } from "../model-texts.ts";
import { type NoticeKind, takeUnnotifiedMail, unnotified } from "../new-mail.ts";
import { isLive } from "../presence.ts";
import { refreshSeat, type Seat } from "../seats/seats.ts";
import { readerOf } from "../speaker.ts";

/** Lets a burst share one ring, and a reader that is already waiting take the mail first. */
const RING_DELAY_MS = 100;
/** A busy session will soon run a hook, but one that was interrupted looks busy too, and runs none. */
const BUSY_RING_DELAY_MS = 1_500;
/** A session waits for hours, and one process may serve hundreds. Mail itself is seen at once, by its change. */
const POLL_MS = 5_000;
/** The end of what blocks a ring, such as a tool call, may change no file. */
const BLOCKED_POLL_MS = 1_000;

interface RingOptions {
  readonly signal?: AbortSignal;
  /** Whether the session can be rung just now. */
  mayRing?(seat: Seat): boolean;
  readonly sleeps?: boolean | undefined;
}

/** Waits until the session should be rung, and gives the text for it. Undefined once the seat is no longer its. */
export async function awaitRing(bus: Bus, taken: Seat, options: RingOptions = {}): Promise<string | undefined> {
  const { signal, sleeps, mayRing = () => true } = options;
  let seat = taken;
  let isBlocked = false;
  const pollMs = (): number => (isBlocked ? BLOCKED_POLL_MS : POLL_MS);
  const alreadyTold = (): NoticeKind[] => (seat.status === "busy" ? ["continued", "shown"] : ["continued"]);
  const look = (): "due" | "gone" | undefined => {
    const current = refreshSeat(bus, seat);
    if (!current || !isLive(bus, current)) return "gone";
    seat = current;
    isBlocked = !mayRing(seat) || isPaused(bus.root);
    if (isBlocked) return undefined;
    const unread = resultOrError(() => summariseUnread(bus, readerOf(bus, seat.name)).newest);
    return unread instanceof Error || unnotified(seat, unread, ["rung", ...alreadyTold()]).length === 0
      ? undefined
      : "due";
  };
  const counts = (message: Message): boolean =>
    message.meta?.wake !== false && (!sleeps || "direct" in message.to || callsFor(message, seat.name));
  const folders = (): string[] => [participantPath(bus, seat.name), ...mailFolders(bus, seat.name)];
  while ((await waitFor(folders, look, { signal, pollMs })) === "due") {
    await sleep(seat.status === "busy" ? BUSY_RING_DELAY_MS : RING_DELAY_MS, undefined, { signal });
    const news = look() === "due" && takeUnnotifiedMail(bus, seat, "rung", alreadyTold(), counts);
    if (news) return doorbellText(seat, news.messages.at(-1)?.id);
  }
  return undefined;
}
