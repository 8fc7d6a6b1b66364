import { rmdirSync } from "node:fs";
import { basename } from "node:path";
import { bestEffort, explain, resultOrError } from "../../errors.ts";
import { pathOf } from "../../system/files.ts";
import { numberedIds } from "../groups/cleaners.ts";
import { answerPath, busPath, isMessageFile, participantPath } from "../layout.ts";
import { allParticipants, findParticipant } from "../participants/participants.ts";
import { isRemote, readRelayStatus } from "../sites/sites.ts";
import type { Sweep } from "../upkeep/sweep.ts";
import { findMessage } from "./history.ts";
import { findId, timeOfId } from "./ids.ts";
import { isArchived, isInInbox } from "./mailbox.ts";
import { addressOf, expiryOf, type Message, readGoodMessage } from "./message.ts";
import { askEntries } from "./open-asks.ts";

/** An answer stays this long whatever the cut-off, to refuse a second one that is already on its way. */
const ANSWER_GRACE_MS = 60_000;
/** Removes old read messages. An archived id is what stops a repeat, so each goes only after all that could bring it back. */
export function cleanMessages(sweep: Sweep): number {
  const { bus } = sweep;
  const asks = cleanAnswered(sweep);
  // Listed before the broadcasts are, so that none of these can have a number that we miss.
  const archives = new Map<string, string[]>();
  sweep.each(allParticipants(bus), (name) => {
    archives.set(name, oldFiles(sweep, participantPath(bus, name, "archive")));
    return 0;
  });
  // This takes a lock, which a full disk refuses. Direct messages can go all the same, and make room.
  const numbered = resultOrError(() => numberedIds(sweep));
  if (numbered instanceof Error) sweep.problems.add(explain(numbered).message);
  const isNumbered = ({ id, to }: Message): boolean => (numbered instanceof Error ? "group" in to : numbered.has(id));
  const { unsettled = [], unsettled_from } = readRelayStatus(bus);
  // The server sends a message again until a relay has told it that it was read.
  const mayReturn = ({ id, from, to }: Message): boolean =>
    (unsettled.includes(id) || (unsettled_from !== undefined && id >= unsettled_from)) &&
    (isRemote(from) || isRemote(addressOf(to)));
  const others = sweep.each(archives, ([name, files]) => {
    const spent = files.filter((file) => {
      const path = participantPath(bus, name, "archive", file);
      const message = sweep.has(path) ? readGoodMessage(path) : undefined;
      if (!message || isNumbered(message) || mayReturn(message)) return false;
      return isClosed(sweep, message) && !isInInbox(bus, name, file);
    });
    for (const { id, expiry, path } of askEntries(bus, name))
      if (hasLapsed(sweep, id, expiry) && !isInInbox(bus, name, `${id}.json`)) sweep.remove(path);
    sweep.flushRemovals(participantPath(bus, name, "inbox"));
    for (const file of spent) sweep.remove(participantPath(bus, name, "archive", file));
    return spent.length;
  });
  if (!sweep.dryRun) sweep.each(sweep.list(busPath(bus, "replies")), (parent) => cleanReplies(sweep, parent));
  return asks + others;
}

function oldFiles(sweep: Sweep, folder: string): string[] {
  return sweep.list(folder).filter((file) => isMessageFile(file) && timeOfId(file) < sweep.before);
}

function hasLapsed(sweep: Sweep, askId: string, expiry: number): boolean {
  return expiry <= Date.now() && timeOfId(askId) < sweep.before && !sweep.has(answerPath(sweep.bus, askId));
}

function isClosed(sweep: Sweep, message: Message): boolean {
  if (message.kind === "ask") return hasLapsed(sweep, message.id, expiryOf(message));
  const askId = message.kind === "answer" && findId(message.in_reply_to ?? "");
  return !askId || !sweep.has(answerPath(sweep.bus, askId));
}

/** Removes each ask whose answer is old and read, then the file that refuses a second answer. */
function cleanAnswered(sweep: Sweep): number {
  const { bus } = sweep;
  const before = Math.min(sweep.before, Date.now() - ANSWER_GRACE_MS);
  const closed = new Map<string, string>();
  for (const file of oldFiles(sweep, busPath(bus, "answers"))) {
    const answer = readGoodMessage(busPath(bus, "answers", file));
    const answerer = answer && findParticipant(bus, answer.from);
    if (!answer || !answerer || timeOfId(answer.id) >= before || isInInbox(bus, answerer, file)) continue;
    const asker = findParticipant(bus, addressOf(answer.to));
    if (asker && isArchived(bus, asker, `${answer.id}.json`)) closed.set(file, answerer);
  }
  if (closed.size === 0) return 0;
  for (const name of allParticipants(bus))
    for (const { id, path } of askEntries(bus, name)) if (closed.has(`${id}.json`)) sweep.remove(path);
  const asks = [...closed]
    .map(([file, answerer]) => participantPath(bus, answerer, "archive", file))
    .filter((path) => sweep.has(path));
  for (const path of asks) sweep.remove(path);
  sweep.flushRemovals();
  for (const file of closed.keys()) sweep.remove(busPath(bus, "answers", file));
  sweep.flushRemovals();
  return asks.length;
}

/** These are links to messages that were counted already. */
function cleanReplies(sweep: Sweep, parent: string): number {
  const { bus } = sweep;
  if (findId(parent) !== parent) return 0;
  const folder = busPath(bus, "replies", parent);
  for (const file of oldFiles(sweep, folder))
    if (!findMessage(bus, basename(file, ".json"))) sweep.remove(pathOf(folder, file));
  // Fails while a reply is left in it.
  if (!findMessage(bus, parent)) bestEffort(() => rmdirSync(folder));
  return 0;
}
