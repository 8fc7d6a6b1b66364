// A notice that holds a whole message spares the model a call of recv. A note then counts as read once the host's
// transcript proves that the model was sent it. Without that proof it stays unread, and a later notice sends it to recv.
import { groupsOf } from "../bus/groups/groups.ts";
import type { Bus } from "../bus/layout.ts";
import { claimOne } from "../bus/mail/answers.ts";
import type { Message } from "../bus/mail/message.ts";
import { gatherUnread, peek, summariseUnread } from "../bus/mail/unread.ts";
import { waitFor } from "../disk/watch.ts";
import { bestEffort } from "../errors.ts";
import { isRegularFile } from "../system/files.ts";
import type { Host } from "./host.ts";
import { canShowWhole, wholeLine } from "./model-texts.ts";
import type { NewMail } from "./new-mail.ts";
import { type Seat, updateSeat } from "./seats/seats.ts";
import { readerOf } from "./speaker.ts";
import { latestEntries } from "./transcript.ts";

/** A host writes its transcript a moment after the fact. */
const TRANSCRIPT_DELAY_MS = 1_000;
/** Each hook opens the messages that were shown whole and are still unread. */
const MOST_UNREAD = 20;

const fileOf = ({ id }: Message): string => `${id}.json`;
const isAsk = ({ kind }: Message): boolean => kind === "ask";

/**
 * Decides whether the notice of `news` holds all that the model has yet to read, and records that on the seat.
 * `seat` is as it was before `news` was taken.
 */
export function withWholeness(bus: Bus, seat: Seat, news: NewMail): NewMail {
  const { whole = [], shown, transcript } = seat;
  const files = news.messages.map(fileOf);
  // Too much is unread, as we know without listing a large inbox once more.
  const { newest, count } =
    news.more > MOST_UNREAD ? { newest: [], count: news.more } : summariseUnread(bus, readerOf(bus, seat.name));
  // Older mail must be read first, and what was shown before without proof must be taken.
  const isCovered = (file: string): boolean => whole.includes(file) || (files.includes(file) && !shown.includes(file));
  const isWhole =
    count <= MOST_UNREAD &&
    newest.every(({ file }) => isCovered(file)) &&
    canShowWhole(news.messages) &&
    // An answer marks its ask read. Where there is no transcript, only recv can do so for a note.
    (transcript !== undefined || news.messages.every(isAsk));
  if (isWhole || whole.length > 0)
    updateSeat(bus, seat, () => ({ whole: isWhole ? newest.map(({ file }) => file) : [] }));
  return { ...news, isWhole };
}

/** Marks read the notes that the model has provably been sent. At a turn's end it gives up on the others. */
export async function markSeenNotes(bus: Bus, host: Host, seat: Seat, isTurnEnd: boolean): Promise<Seat> {
  const { name, transcript, whole = [] } = seat;
  const reader = readerOf(bus, name);
  const unread = summariseUnread(bus, reader).newest.filter(({ file }) => whole.includes(file));
  const messages = [...peek(bus, name, unread)];
  const notes = messages.filter((message) => !isAsk(message));
  const seen = notes.length > 0 && transcript ? await findSeen(host, transcript, notes, isTurnEnd) : [];

  // What cannot be marked stays unread, and must not keep the hook from its other work.
  bestEffort(() => {
    if (seen.some(({ to }) => "group" in to)) gatherUnread(bus, name, groupsOf(bus, name).groups);
    for (const note of seen) claimOne(bus, name, note, reader.marking).close("all");
  });

  const kept = messages.filter((message) => isAsk(message) || !(isTurnEnd || seen.includes(message))).map(fileOf);
  const dropped = whole.filter((file) => !kept.includes(file));
  if (dropped.length === 0) return seat;
  return updateSeat(bus, seat, (now) => ({ whole: now.whole?.filter((file) => !dropped.includes(file)) })) ?? seat;
}

/** The notes up to the first without proof, so that none is read before an older one. */
async function findSeen(host: Host, transcript: string, notes: Message[], waits: boolean): Promise<Message[]> {
  if (!host.transcriptReader || !isRegularFile(transcript)) return [];
  const hookTextsSeen = await host.transcriptReader();
  let seen: Message[] = [];
  const look = (): true | undefined => {
    const lines = new Set(hookTextsSeen(latestEntries(transcript)).flatMap((text) => text.split("\n")));
    const unproven = notes.findIndex((note) => !lines.has(wholeLine(note)));
    seen = unproven < 0 ? notes : notes.slice(0, unproven);
    return unproven < 0 || undefined;
  };
  await waitFor(() => [], look, { timeoutMs: waits ? TRANSCRIPT_DELAY_MS : 0, pollMs: () => 50 });
  return seen;
}
