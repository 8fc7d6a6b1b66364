// When a session is told of a message: once as a preview, once by a longer turn, once by doorbell.

import type { Bus } from "../bus/layout.ts";
import type { Message } from "../bus/mail/message.ts";
import { peek, summariseUnread, type Unread } from "../bus/mail/unread.ts";
import { flagPerson } from "../bus/participants/person-flag.ts";
import { isPaused } from "../runs/pause.ts";
import { hasReachedTurnLimit, takeTurn } from "../runs/turn-limits.ts";
import { type Seat, updateSeat } from "./seats/seats.ts";
import { readerOf } from "./speaker.ts";

export type NoticeKind = "shown" | "continued" | "rung";

export interface NewMail {
  /** The oldest few. In a large backlog, the oldest of its newest part. */
  readonly messages: Message[];
  readonly more: number;
  /** Its notice holds all that is unread in full, so the model need not call recv. */
  readonly isWhole?: boolean;
}

type Filter = (message: Message) => boolean;

const PREVIEWS = 4;

/** The unread mail of which the session was told in none of these ways. */
export function unnotified(seat: Seat, unread: readonly Unread[], ways: readonly NoticeKind[]): Unread[] {
  if (unread.length === 0) return [];
  const told = new Set(ways.flatMap((way) => seat[way]));
  return unread.filter(({ file }) => !told.has(file));
}

/**
 * Records that the session is being told of its new mail, and gives that mail. Of two hooks at once, one gets it.
 * Undefined when none of it `counts`, when mail has taken all the turns that it may, or during a pause.
 */
export function takeUnnotifiedMail(
  bus: Bus,
  seat: Seat,
  way: NoticeKind,
  alreadyTold: readonly NoticeKind[] = [],
  counts: Filter = () => true,
): NewMail | undefined {
  const ways = [way, ...alreadyTold];
  const first = summariseUnread(bus, readerOf(bus, seat.name));
  if (unnotified(seat, first.newest, ways).length === 0) return undefined;
  // Left unmarked, so that it rings once the pause ends.
  if (way !== "shown" && isPaused(bus.root)) return undefined;
  let news: NewMail | undefined;
  let isAtLimit = false;
  updateSeat(bus, seat, (current) => {
    // Another hook may have told of later mail than we saw. Otherwise a large inbox is not listed twice.
    const isSame = current.name === seat.name && ways.every((way) => current[way].join() === seat[way].join());
    const summary = isSame ? first : summariseUnread(bus, readerOf(bus, current.name));
    const fresh = unnotified(current, summary.newest, ways);
    news = firstFew(bus, current.name, fresh, counts);
    if (news && news.more > 0 && summary.hasOlder) news = { ...news, more: summary.count - news.messages.length };
    const files = summary.newest.map(({ file }) => file);
    if (way === "shown") return { shown: files };
    if (!news) return { [way]: files };
    const { isAllowed, count } = takeTurn(bus.root, current);
    // Mail that the limit blocks is marked too, so that a loop which has died is not revived.
    if (!isAllowed) news = undefined;
    isAtLimit = hasReachedTurnLimit(bus.root, { ...current, ...count });
    return { [way]: files, ...count, ...(news && way === "continued" && { shown: files }) };
  });
  if (isAtLimit) flagPerson(bus);
  return news;
}

function firstFew(bus: Bus, name: string, fresh: readonly Unread[], counts: Filter): NewMail | undefined {
  const messages: Message[] = [];
  for (const message of peek(bus, name, fresh))
    if (counts(message) && messages.push(message) === PREVIEWS) return { messages, more: fresh.length - PREVIEWS };
  return messages.length > 0 ? { messages, more: 0 } : undefined;
}
