/**
 * The library. Every function takes the bus's root folder first, and throws BusError for a mistake in its input.
 * All are synchronous, apart from those that wait.
 */

import { resolve } from "node:path";
import * as answers from "./bus/answers.ts";
import * as boards from "./bus/board.ts";
import * as groupChanges from "./bus/group-changes.ts";
import { type GroupInfo, groupInfo } from "./bus/groups.ts";
import { readersOf, requireMessage, threadOf } from "./bus/history.ts";
import * as holding from "./bus/holds/holding.ts";
import { type Place, placeOf } from "./bus/holds/place.ts";
import { type Hold, showState } from "./bus/holds/store.ts";
import { type Bus, busPath } from "./bus/layout.ts";
import { type LogEvent, latestEvents } from "./bus/log.ts";
import type { Draft, Message } from "./bus/message.ts";
import { pendingAsks } from "./bus/open-asks.ts";
import { join, leave, requireParticipant, requireSpeaker } from "./bus/participants.ts";
import { openReading } from "./bus/reading.ts";
import { createBus, findBus, openBus } from "./bus/root.ts";
import { type Roster, readRoster } from "./bus/roster.ts";
import { type SearchOptions, searchMessages } from "./bus/search.ts";
import * as sending from "./bus/send.ts";
import * as states from "./bus/state.ts";
import { watchMail } from "./bus/watching.ts";
import { exists } from "./disk/read.ts";
import { isTable } from "./disk/text.ts";
import type { WaitOptions } from "./disk/watch.ts";
import { BusError } from "./errors.ts";

export type { Board, BoardEntry } from "./bus/board.ts";
export type { Artifact, Draft, Kind, Message, Recipient } from "./bus/message.ts";
export type { Participant } from "./bus/roster.ts";
export type { Phase, State, StateItem, StatePatch } from "./bus/state.ts";
export type { GroupInfo as Group, Hold, LogEvent, Roster, SearchOptions, WaitOptions };
export { BusError };

export interface CollectOptions {
  limit?: number;
  /** Only look; leave the mail unread. */
  keep?: boolean;
}

export interface Collected {
  /** Oldest first. */
  messages: Message[];
  /** Asks that can no longer be answered. */
  expired: Message[];
  remaining: number;
  /** Files that could not be read, and what became of them. */
  problems: string[];
}

let lastOpened: { key: string; bus: Bus } | undefined;

function open(root: string): Bus {
  const folder = resolve(checkText(root, "The root"));
  const key = `${process.env.AGENT_BUS_FSYNC} ${folder}`;
  if (lastOpened?.key !== key || !exists(busPath(lastOpened.bus, "format.json")))
    lastOpened = { key, bus: openBus(folder) };
  return lastOpened.bus;
}

function openAs(root: string, name: string): [Bus, string] {
  const bus = open(root);
  return [bus, requireSpeaker(bus, checkName(name))];
}

// Plain JavaScript has no types to stop a value that would be stored, and then could not be read.
function checkText(value: string, what: string): string {
  if (typeof value === "string") return value;
  throw new BusError("invalid_input", `${what} must be a string. See docs/library.md for each function's arguments.`);
}

const checkName = (name: string): string => checkText(name, "The participant's name");
const checkGroup = (group: string): string => checkText(group, "The group's name");
const checkId = (id: string): string => checkText(id, "The message's id");

function placesOf(bus: Bus, paths: string[]): Place[] {
  if (!Array.isArray(paths)) throw new BusError("invalid_input", 'The paths must be a list, such as ["db/"].');
  return paths.map((path) => placeOf(bus, bus.root, checkText(path, "Each path")));
}

function checkDraft<T extends Partial<Draft>>(draft: T): T {
  if (isTable(draft) && isTable(draft.meta ?? {})) return draft;
  throw new BusError("invalid_input", "The message must be an object such as {subject, body}, and so must its meta.");
}

/** Makes a bus in `folder`, or opens the one that is there, and gives its root. */
export function initBus(folder: string, options: { name?: string } = {}): string {
  return createBus(resolve(checkText(folder, "The folder")), options.name).bus.root;
}

/** The root that the command line would use from `folder`. */
export function findRoot(folder: string = process.cwd()): string | undefined {
  return findBus(undefined, folder)?.root;
}

/** Joins `name`, or brings it back. Safe to repeat. */
export function ensureParticipant(root: string, name: string, options: { role?: string } = {}): states.State {
  const bus = open(root);
  return states.readState(bus, join(bus, checkName(name), options).name);
}

/** Marks `name` as gone. Its mail is kept. */
export function leaveBus(root: string, name: string): void {
  leave(open(root), checkName(name));
}

/** `to` is a name or `#group`. */
export function sendAnnounce(root: string, from: string, to: string, draft: Draft): Message {
  return sending.announce(...openAs(root, from), checkText(to, "The recipient"), checkDraft(draft));
}

/** The ask can be answered for `ttlHours`, 24 by default. */
export function sendAsk(root: string, from: string, to: string, draft: Draft & { ttlHours?: number }): Message {
  if ("ttlMs" in checkDraft(draft)) throw new BusError("invalid_input", "An ask takes ttlHours, not ttlMs.");
  return sending.ask(
    ...openAs(root, from),
    checkText(to, "The recipient"),
    draft,
    draft.ttlHours === undefined ? undefined : Math.round(draft.ttlHours * 3_600_000),
  );
}

export function sendAnswer(root: string, from: string, askId: string, draft: Omit<Draft, "replyTo">): Message {
  return answers.answer(...openAs(root, from), checkId(askId), checkDraft(draft));
}

export function sendDelivery(
  root: string,
  from: string,
  to: string,
  draft: Partial<Draft> & { file: string },
): Message {
  const file = resolve(checkText(checkDraft(draft).file, "The file's path"));
  return sending.deliver(...openAs(root, from), checkText(to, "The recipient"), file, draft);
}

/** Takes the unread mail, and marks it read as it returns. */
export function collect(root: string, name: string, options?: CollectOptions): Collected;
/** Marks the mail read only once `handle` has returned, or its promise has resolved. */
export function collect<T>(root: string, name: string, handle: (mail: Collected) => T, options?: CollectOptions): T;
export function collect(
  root: string,
  name: string,
  first?: CollectOptions | ((mail: Collected) => unknown),
  second?: CollectOptions,
): unknown {
  const [handle, options] = typeof first === "function" ? [first, second] : [(mail: Collected) => mail, first];
  const reading = openReading(...openAs(root, name), options);
  const succeed = (value: unknown): unknown => {
    reading.close("all");
    return value;
  };
  const fail = (error: unknown): never => {
    reading.close("none");
    throw error;
  };
  try {
    const result = handle({
      messages: [...reading.messages()],
      expired: [...reading.expired()],
      remaining: reading.remaining,
      problems: reading.problems,
    });
    return result instanceof Promise ? result.then(succeed, fail) : succeed(result);
  } catch (error) {
    return fail(error);
  }
}

/** The answer, marked read; or undefined when the time runs out or the ask expires. Rejects when aborted. */
export async function waitForAnswer(
  root: string,
  name: string,
  askId: string,
  options: WaitOptions = {},
): Promise<Message | undefined> {
  const [bus, me] = openAs(root, name);
  const ask = answers.requireAsk(bus, checkId(askId), me);
  const answer = await answers.waitForAnswer(bus, ask, options);
  if (answer) answers.claimAnswer(bus, me, ask.id, answer).close("all");
  return answer;
}

/** Hands over each message as it comes, until aborted. One whose handler fails stays unread, and the watch rejects. */
export async function watch(
  root: string,
  name: string,
  handle: (message: Message) => unknown,
  options: { keep?: boolean; signal?: AbortSignal } = {},
): Promise<void> {
  await watchMail(...openAs(root, name), handle, options);
}

export function pending(root: string, name: string): { to_me: Message[]; from_me: Message[] } {
  return pendingAsks(...openAs(root, name));
}

export function show(root: string, id: string): { message: Message; thread: Message[]; read_by: string[] } {
  const bus = open(root);
  const message = requireMessage(bus, checkId(id));
  return { message, thread: threadOf(bus, message), read_by: readersOf(bus, message) };
}

export function search(root: string, text: string, options?: SearchOptions): Message[] {
  return searchMessages(open(root), checkText(text, "The text to find"), options);
}

export function readLog(root: string, limit = 20): LogEvent[] {
  return latestEvents(open(root), limit).events;
}

export function list(root: string): Roster {
  return readRoster(open(root));
}

export function readState(root: string, name: string): states.State {
  const bus = open(root);
  const stored = requireParticipant(bus, checkName(name));
  return showState(bus, states.readState(bus, stored));
}

export function patchState(root: string, name: string, patch: states.StatePatch): states.State {
  return states.updateState(...openAs(root, name), patch);
}

export function createGroup(root: string, group: string, options: { purpose?: string } = {}): GroupInfo {
  checkText(options.purpose ?? "", "The purpose");
  return groupInfo(groupChanges.createGroup(open(root), checkGroup(group), options.purpose));
}

export function addMember(root: string, group: string, ...names: string[]): GroupInfo {
  return groupInfo(groupChanges.addMembers(open(root), checkGroup(group), names.map(checkName)));
}

export function removeMember(root: string, group: string, ...names: string[]): GroupInfo {
  return groupInfo(groupChanges.removeMembers(open(root), checkGroup(group), names.map(checkName)));
}

export function renameGroup(root: string, group: string, newName: string): GroupInfo {
  return groupInfo(groupChanges.renameGroup(open(root), checkGroup(group), checkGroup(newName)));
}

export function deleteGroup(root: string, group: string): GroupInfo {
  return groupInfo(groupChanges.deleteGroup(open(root), checkGroup(group)));
}

export function readBoard(root: string, group: string): boards.Board {
  return boards.readBoard(open(root), checkGroup(group));
}

export function appendBoard(
  root: string,
  group: string,
  entry: { from: string; text: string; kind?: string },
): boards.BoardEntry {
  const [bus, from] = openAs(root, entry?.from);
  return boards.writeBoard(bus, checkGroup(group), from, checkText(entry.text, "The entry's text"), entry.kind).entry;
}

/** Takes all the files, folders or globs, which are relative to the root, or throws `held` and takes none. */
export function hold(
  root: string,
  name: string,
  paths: string[],
  options: { ttlMs?: number; why?: string } = {},
): Hold[] {
  const [bus, me] = openAs(root, name);
  const { holds, conflicts } = holding.tryHold(bus, me, placesOf(bus, paths), options);
  if (conflicts.length > 0) throw holding.heldError(conflicts);
  return holds;
}

/** Ends the holds on these paths, or all of them, and gives them. */
export function release(root: string, name: string, paths: string[] = []): Hold[] {
  const [bus, me] = openAs(root, name);
  return holding.release(bus, me, placesOf(bus, paths));
}
