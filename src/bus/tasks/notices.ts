// The mail that a change to the tasks calls for.

import { lowest } from "../../permission.ts";
import { oneLine, shorten } from "../../text.ts";
import { compose, type Message } from "../mail/message.ts";
import { isAddress, sameName } from "../participants/names.ts";
import type { Actor, TaskChange } from "./change.ts";
import type { TaskRecord } from "./task.ts";

const MOST_NAMED = 20;
/** An owner that keeps ending with its task undone would otherwise be woken for it for ever. */
const MOST_CALLS = 3;

/** Also records on each task that the one it is for has been told. */
export function composeNotices(change: TaskChange, actor: Actor): Message[] {
  return [...tellWhoseTurn(change, actor), ...tellAuthors(change, actor)];
}

function tellWhoseTurn(change: TaskChange, actor: Actor): Message[] {
  const groups = new Map<string, TaskRecord[]>();
  for (const record of change.records.filter((each) => each.for !== undefined)) {
    const { told, attempts = 0 } = record;
    const status = change.statusOf(record);
    if (status === "waiting" && told !== undefined) change.put({ ...record, told: undefined });
    if (status !== "ready" || told === attempts || (told !== undefined && attempts >= MOST_CALLS)) continue;
    change.put({ ...record, told: attempts });
    // Whoever gives itself a task knows of it.
    if (change.before.get(record.number) === undefined && record.for === actor.name) continue;
    const key = `${record.for} ${record.author} ${record.permission}`;
    if (!groups.get(key)?.push(record)) groups.set(key, [record]);
  }
  return [...groups.values()].flatMap((records) => {
    const first = records[0] as TaskRecord;
    const subject =
      records.length === 1
        ? `Task ${first.id} is ready for you: ${titleOf(first)}`
        : `${records.length} tasks are ready for you`;
    const body = `${named(records)}\n\nTake it with the task tool, or with: agent-bus task take ${first.id}`;
    const from = first.author === first.for ? actor.name : first.author;
    return notice(from, first.for ?? "", subject, body, records, actor, lowest(first.permission ?? "full"));
  });
}

function tellAuthors(change: TaskChange, actor: Actor): Message[] {
  const ended = change
    .changed()
    .filter(({ state, number }) => state !== "open" && change.before.get(number)?.state === "open");
  const authors = new Set(ended.map(({ author }) => author));
  return [...authors].flatMap((author) => {
    // Whoever ends its own task knows of it.
    if (sameName(author, actor.name)) return [];
    const own = ended.filter((record) => record.author === author);
    const others = change.records.filter((record) => record.author === author);
    const isLast = !others.some(({ state }) => state === "open");
    const failure = own.find(({ state }) => state === "failed");
    if (!failure && !isLast) return [];
    const last = failure ?? (own[0] as TaskRecord);
    const failed = others.filter(({ state }) => state === "failed");
    const said = change.said === undefined ? "" : `\n\n${shorten(change.said, 2_000)}`;
    const parts = [
      `${last.id} (${titleOf(last)}) ${failure ? "failed" : `is ${last.state}`}.${said}`,
      failure && `Tasks that come after it wait until it is reopened: agent-bus task reopen ${last.id}`,
      isLast && failure && "That was the last of your tasks.",
      isLast && !failure && failed.length > 0 && `These failed:\n${named(failed)}`,
      isLast && "See what came of each with: agent-bus task ls --all",
    ];
    const subject = failure
      ? `Task ${last.id} failed: ${titleOf(last)}`
      : `All your tasks have ended${failed.length > 0 ? `, and ${failed.length} failed` : ""}`;
    return notice(actor.name, author, subject, parts.filter(Boolean).join("\n\n"), own, actor);
  });
}

function notice(
  from: string,
  to: string,
  subject: string,
  body: string,
  about: readonly TaskRecord[],
  actor: Actor,
  permission?: string,
): Message[] {
  if (!isAddress(from) || !isAddress(to)) return [];
  // So that a loop of wakes which goes through tasks ends too.
  const hops = about.reduce((most, record) => Math.max(most, Number(record.hops) || 0), actor.hops ?? 0) || undefined;
  const meta = { tasks: about.slice(0, MOST_NAMED).map(({ id }) => id), hops, permission };
  return [compose({ kind: "announce", from, to: { direct: to } }, { subject, body, meta })];
}

function titleOf({ title }: TaskRecord): string {
  return shorten(oneLine(title), 100);
}

function named(records: readonly TaskRecord[]): string {
  const lines = records.slice(0, MOST_NAMED).map((record) => `- ${record.id}: ${titleOf(record)}`);
  return [...lines, ...(records.length > MOST_NAMED ? [`- and ${records.length - MOST_NAMED} more`] : [])].join("\n");
}
