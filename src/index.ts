/**
 * The library. Every function takes the bus's root folder first, and throws BusError for a mistake in its input.
 * All are synchronous, apart from those that wait.
 */

import { resolve } from "node:path";
import { type Board, type BoardEntry, wholeBoard } from "./bus/groups/board.ts";
import type { GroupInfo } from "./bus/groups/groups.ts";
import type { Hold } from "./bus/holds/store.ts";
import type { LogEvent } from "./bus/log.ts";
import type { Written } from "./bus/mail/claims.ts";
import type { Draft, Message } from "./bus/mail/message.ts";
import type { SearchOptions } from "./bus/mail/search.ts";
import type { State, StatePatch } from "./bus/participants/state.ts";
import { createBus, findBus } from "./config/which-bus.ts";
import { isObject } from "./disk/text.ts";
import type { WaitOptions } from "./disk/watch.ts";
import { BusError } from "./errors.ts";
import { asParticipant, checkText, onBus, perform } from "./faces/library/context.ts";
import { log } from "./operations/bus/log.ts";
import { board } from "./operations/groups/board.ts";
import * as groups from "./operations/groups/group.ts";
import * as holds from "./operations/holds/holds.ts";
import { answer, ask } from "./operations/mail/ask.ts";
import { pending as listPending } from "./operations/mail/pending.ts";
import { recv } from "./operations/mail/recv.ts";
import { search as searchMail } from "./operations/mail/search.ts";
import { deliver, send } from "./operations/mail/send.ts";
import { show as showMessage } from "./operations/mail/show.ts";
import { wait } from "./operations/mail/wait.ts";
import { watch as watchMail } from "./operations/mail/watch.ts";
import type { Context } from "./operations/operation.ts";
import { list as listRoster } from "./operations/participants/list.ts";
import { join, leave } from "./operations/participants/membership.ts";
import { state } from "./operations/participants/state.ts";
import type { Roster } from "./sessions/roster.ts";

export type { Artifact, Kind, Recipient } from "./bus/mail/message.ts";
export type { Phase, StateItem } from "./bus/participants/state.ts";
export type { TaskDraft } from "./bus/tasks/adding.ts";
export type { TakenTask, Task, TaskEvent, TaskInput, TaskStatus } from "./bus/tasks/task.ts";
export * from "./faces/library/tasks.ts";
export type { Participant } from "./sessions/roster.ts";
export type {
  Board,
  BoardEntry,
  Draft,
  GroupInfo as Group,
  Hold,
  LogEvent,
  Message,
  Roster,
  SearchOptions,
  State,
  StatePatch,
  WaitOptions,
};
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

function fieldsOf(draft: Partial<Draft>): object {
  if (isObject(draft)) return { subject: draft.subject, body: draft.body, reply_to: draft.replyTo, meta: draft.meta };
  throw new BusError("invalid_input", "The message must be an object such as {subject, body}.");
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
export function ensureParticipant(root: string, name: string, options: { role?: string } = {}): State {
  return readState(root, perform(join, onBus(root), { name, role: options.role }).name);
}

/** Marks `name` as gone. Its mail is kept. */
export function leaveBus(root: string, name: string): void {
  perform(leave, onBus(root), { name: checkText(name, "The participant's name") });
}

/** `to` is a name or `#group`. */
export function sendAnnounce(root: string, from: string, to: string, draft: Draft): Message {
  return perform(send, asParticipant(root, from), { to, ...fieldsOf(draft) });
}

/** The ask can be answered for `ttlHours`, 24 by default. */
export function sendAsk(root: string, from: string, to: string, draft: Draft & { ttlHours?: number }): Message {
  const fields = fieldsOf(draft);
  if ("ttlMs" in draft) throw new BusError("invalid_input", "An ask takes ttlHours, not ttlMs.");
  const ttl = draft.ttlHours === undefined ? undefined : Math.round(draft.ttlHours * 3_600_000);
  return perform(ask, asParticipant(root, from), { to, ...fields }, { ttl }) as Message;
}

export function sendAnswer(root: string, from: string, askId: string, draft: Omit<Draft, "replyTo">): Message {
  return perform(answer, asParticipant(root, from), { id: askId, ...fieldsOf(draft), reply_to: undefined });
}

export function sendDelivery(
  root: string,
  from: string,
  to: string,
  draft: Partial<Draft> & { file: string },
): Message {
  return perform(
    deliver,
    { ...asParticipant(root, from), cwd: process.cwd() },
    { to, ...fieldsOf(draft), file: draft.file },
  );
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
  let finish: ((written: Written) => void) | undefined;
  const context: Context = {
    ...asParticipant(root, name),
    afterOutput(given) {
      finish = given;
    },
  };
  const mail = perform(recv, context, {}, { keep: options?.keep, limit: options?.limit });
  const succeed = (value: unknown): unknown => {
    finish?.("all");
    return value;
  };
  const fail = (error: unknown): never => {
    finish?.("none");
    throw error;
  };
  try {
    const [messages, expired] = [[...mail.messages], [...mail.expired]];
    const result = handle({ messages, expired, remaining: mail.remaining, problems: mail.problems ?? [] });
    const isThenable = typeof (result as PromiseLike<unknown> | undefined)?.then === "function";
    return isThenable ? Promise.resolve(result).then(succeed, fail) : succeed(result);
  } catch (error) {
    return fail(error);
  }
}

/** The answer, marked read; or undefined when the time runs out or the ask expires. Rejects when aborted. */
export async function waitForAnswer(
  root: string,
  name: string,
  askId: string,
  { timeoutMs = Number.POSITIVE_INFINITY, signal }: WaitOptions = {},
): Promise<Message | undefined> {
  const input = { id: checkText(askId, "The ask's id"), timeout: timeoutMs };
  return (await wait.run(input, { ...asParticipant(root, name), signal })).answer ?? undefined;
}

/** Hands over each message as it comes, and resolves once aborted. When `handle` fails, that message stays unread and the watch rejects. */
export async function watch(
  root: string,
  name: string,
  handle: (message: Message) => unknown,
  { keep, signal = new AbortController().signal }: { keep?: boolean; signal?: AbortSignal } = {},
): Promise<void> {
  await watchMail.run(
    { keep },
    { ...asParticipant(root, name), signal, emit: (message) => handle(message as Message) },
  );
}

export function pending(root: string, name: string): { to_me: Message[]; from_me: Message[] } {
  return perform(listPending, asParticipant(root, name), {});
}

export function show(root: string, id: string): { message: Message; thread: Message[]; read_by: string[] } {
  return perform(showMessage, onBus(root), { id });
}

export function search(root: string, text: string, { from, sinceMs, limit }: SearchOptions = {}): Message[] {
  return perform(searchMail, onBus(root), { text, from }, { since: sinceMs, limit }).messages;
}

export function readLog(root: string, limit?: number): LogEvent[] {
  return perform(log, onBus(root), {}, { limit }).events;
}

export function list(root: string): Roster {
  return perform(listRoster, onBus(root), {});
}

export function readState(root: string, name: string): State {
  return perform(state, onBus(root), { name: checkText(name, "The participant's name") });
}

export function patchState(root: string, name: string, patch: StatePatch): State {
  // A program's lists may contain objects, which a command line cannot give. The operation checks the state that results.
  return perform(state, asParticipant(root, name), {}, { ...(patch as object), name: undefined });
}

export function createGroup(root: string, group: string, options: { purpose?: string } = {}): GroupInfo {
  return perform(groups.create, onBus(root), { group, purpose: options.purpose });
}

export function addMember(root: string, group: string, ...names: string[]): GroupInfo {
  return names.length > 0
    ? perform(groups.add, onBus(root), { group, names })
    : perform(groups.show, onBus(root), { group });
}

export function removeMember(root: string, group: string, ...names: string[]): GroupInfo {
  return names.length > 0
    ? perform(groups.rm, onBus(root), { group, names })
    : perform(groups.show, onBus(root), { group });
}

export function renameGroup(root: string, group: string, newName: string): GroupInfo {
  return perform(groups.rename, onBus(root), { group, to: newName });
}

export function deleteGroup(root: string, group: string): GroupInfo {
  return perform(groups.remove, onBus(root), { group });
}

/** With no group, the bus's own board. */
export function readBoard(root: string, group?: string): Board {
  return wholeBoard(perform(board, onBus(root), { group }));
}

export function appendBoard(
  root: string,
  group: string | undefined,
  entry: { from: string; text: string; kind?: string },
): BoardEntry {
  const context = asParticipant(root, entry?.from);
  const message = checkText(entry.text, "The entry's text");
  return wholeBoard(perform(board, context, { group, message, kind: entry.kind })).entries[0] as BoardEntry;
}

/** Takes all the files, folders or globs, which are relative to the root, or throws `held` and takes none. */
export function hold(
  root: string,
  name: string,
  paths: string[],
  options: { ttlMs?: number; why?: string } = {},
): Hold[] {
  const context = asParticipant(root, name);
  if (Array.isArray(paths) && paths.length === 0) return [];
  return perform(holds.hold, context, { paths, why: options.why }, { ttl: options.ttlMs }).holds;
}

/** Ends the holds on these paths, or all of them, and gives them. */
export function release(root: string, name: string, paths: string[] = []): Hold[] {
  const context = asParticipant(root, name);
  const before = perform(holds.holds, context, {}).holds.filter(({ holder }) => holder === context.me().name);
  const { released } = perform(holds.release, context, { paths });
  return before.filter(({ path }) => released.includes(path));
}
