import { BusError } from "../../errors.ts";
import type { Permission } from "../../permission.ts";
import { didYouMean, quote } from "../../text.ts";
import { checkBody, isLongerThanSubject } from "../mail/message.ts";
import { checkName, fold } from "../participants/names.ts";
import { type ParticipantKind, requireParticipant } from "../participants/participants.ts";
import { requireLocal, withoutOwnSite } from "../sites/sites.ts";
import { type Actor, changeTasks, type TaskChange } from "./change.ts";
import { readEndedById } from "./ended.ts";
import type { TaskBus } from "./list.ts";
import { isClosed, MAX_AFTER, MAX_OPEN_TASKS, type Task, type TaskLink, type TaskRecord } from "./task.ts";

/** What the author of a task writes. */
export interface TaskDraft {
  title: string;
  body?: string | undefined;
  id?: string | undefined;
  /** The ids of the tasks that must be done first. */
  after?: readonly string[] | undefined;
  /** The only participant that may take it. */
  for?: string | undefined;
}

export interface Author extends Actor {
  readonly kind: ParticipantKind;
  readonly permission?: Permission | undefined;
  /** The repository or folder that it works in, from the bus's root. */
  readonly workspace: string;
  /** The name under which the private store vouches for these tasks. */
  readonly voucher?: string | undefined;
  /** Called before anyone else can see the tasks. */
  vouch?(tasks: readonly Task[]): void;
}

/** Adds all of them, or none. They may come in any order. */
export function addTasks(on: TaskBus, author: Author, given: readonly TaskDraft[]): Task[] {
  if (given.length > MAX_OPEN_TASKS) throw tooMany(given.length);
  const takers = new Map<string, string>();
  const drafts = given.map((draft) => checkDraft(on, draft, takers));
  const { name, kind, permission, voucher, workspace } = author;
  return changeTasks(on, author, (change) => {
    const open = change.records.filter((record) => !isClosed(record));
    if (open.length + drafts.length > MAX_OPEN_TASKS) throw tooMany(open.length + drafts.length);
    // On the home bus, each project has ids of its own.
    const project = on.bus.isHome ? workspace : undefined;
    const ours =
      project === undefined ? change.records : change.records.filter((record) => record.workspace === project);
    const listed = new Map(ours.map((record) => [fold(record.id), record]));
    // A reopened task counts over a later one with its id that has ended.
    for (const record of ours) if (record.history && !isClosed(record)) listed.set(fold(record.id), record);
    const links = assignIds(change, drafts, listed);
    const added = new Map(links.map((link) => [fold(link.id), link]));
    const common = { state: "open", author: name, kind, permission, hops: author.hops || undefined } as const;
    const added_at = new Date().toISOString();
    const records = drafts.map((draft, index): TaskRecord => {
      const link = links[index] as TaskLink;
      const after = draft.after?.map(
        (id) =>
          added.get(fold(id)) ??
          earlierTask(listed.get(fold(id)) ?? readEndedById(on.bus, id, project), id, draft, [ours, links]),
      );
      const body = change.texts.add(draft.body);
      return { ...link, title: draft.title, body, after, for: draft.for, ...common, voucher, workspace, added_at };
    });
    refuseCycle(records);
    for (const record of records) change.put(record);
    const tasks = records.map((record, index) => ({ ...change.view(record, true), body: drafts[index]?.body ?? "" }));
    author.vouch?.(tasks);
    return () => tasks;
  });
}

function tooMany(count: number): BusError {
  return new BusError(
    "too_large",
    `That would make ${count} open tasks, and the limit is 10,000. Nothing was added. Finish or cancel some first.`,
  );
}

function checkDraft({ bus }: TaskBus, draft: TaskDraft, takers: Map<string, string>): TaskDraft {
  const title = draft.title.trim();
  const id = draft.id === undefined ? undefined : checkName(draft.id.trim(), "task");
  const which = `task ${quote(id ?? title)}`;
  // An ended task is stored as `FOLDED_ID.json`, and a file's name has at most 255 bytes.
  if (id && Buffer.byteLength(fold(id)) > 250)
    throw new BusError("invalid_name", `The id of ${which} is too long for a file's name. Choose a shorter one.`);
  if (!title)
    throw new BusError("invalid_input", `The title${id ? ` of ${which}` : ""} is blank. Say what is to be done.`);
  if (isLongerThanSubject(title))
    throw new BusError(
      "too_large",
      `The title of ${which} is longer than 1,000 characters. Put the details in the body.`,
    );
  const after = [...new Map(draft.after?.map((each) => [fold(each.trim()), each.trim()])).values()];
  if (after.length > MAX_AFTER)
    throw new BusError(
      "too_large",
      `The ${which} comes after ${after.length} tasks, and the limit is 100. Put a task in between that comes after some of them.`,
    );
  if (draft.for !== undefined && !takers.has(draft.for)) {
    const local = requireLocal(withoutOwnSite(bus, draft.for.trim()), "give it a task");
    takers.set(draft.for, requireParticipant(bus, local));
  }
  const taker = draft.for === undefined ? undefined : takers.get(draft.for);
  return { id, title, body: checkBody(draft.body ?? ""), after: after.length > 0 ? after : undefined, for: taker };
}

function assignIds(change: TaskChange, drafts: readonly TaskDraft[], listed: Map<string, TaskRecord>): TaskLink[] {
  const given = new Set<string>();
  for (const { id } of drafts) {
    if (id === undefined) continue;
    const other = listed.get(fold(id));
    if (given.has(fold(id)))
      throw new BusError("duplicate_task", `Two tasks have the id ${quote(id)}. Nothing was added. Give each its own.`);
    if (other && !isClosed(other))
      throw new BusError(
        "duplicate_task",
        `There is already a task ${quote(other.id)}, which is ${change.statusOf(other)}. Nothing was added. Choose another id, or cancel that one: agent-bus task cancel ${other.id}`,
      );
    given.add(fold(id));
  }
  // An id that a draft names must not be made up for another draft, which would hide that it is unknown.
  const named = new Set(drafts.flatMap(({ after = [] }) => after.map(fold)));
  const newId = (): string => {
    for (;;) {
      const id = `t${++change.lastId}`;
      if (!given.has(id) && !named.has(id) && !listed.has(id) && !readEndedById(change.bus, id)) return id;
    }
  };
  return drafts.map(({ id }) => ({ id: id ?? newId(), number: ++change.lastNumber }));
}

function earlierTask(
  earlier: TaskRecord | undefined,
  id: string,
  draft: TaskDraft,
  [listed, added]: [readonly TaskLink[], readonly TaskLink[]],
): TaskLink {
  const start = `The task ${quote(draft.id ?? draft.title)} comes after ${quote(id)}`;
  if (!earlier) {
    const known = [...listed, ...(added.length > 1 ? added : [])].map((each) => each.id);
    throw new BusError(
      "unknown_task",
      `${start}, and there is no such task.${didYouMean(id, known)} Nothing was added.`,
    );
  }
  if (earlier.state === "cancelled")
    throw new BusError(
      "task_ended",
      `${start}, which was cancelled. Nothing was added. Leave it out, or reopen it: agent-bus task reopen ${earlier.id}`,
    );
  return { id: earlier.id, number: earlier.number };
}

/** Only new tasks can be in a cycle, since no older one comes after them. Uses no recursion: a chain may be long. */
function refuseCycle(records: readonly TaskRecord[]): void {
  const unvisited = new Map(records.map((record) => [record.number, record]));
  for (const start of records) {
    if (!unvisited.delete(start.number)) continue;
    const path = [{ record: start, next: 0 }];
    const onPath = new Set([start.number]);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const link = top.record.after?.[top.next++];
      if (!link) {
        onPath.delete(top.record.number);
        path.pop();
        continue;
      }
      if (onPath.has(link.number)) {
        const ids = path
          .slice(path.findIndex(({ record }) => record.number === link.number))
          .map(({ record }) => record.id);
        const shown = [...(ids.length > 20 ? [...ids.slice(0, 19), "…"] : ids), link.id].join(" after ");
        throw new BusError(
          "task_cycle",
          `These tasks form a cycle, so none could start: ${shown}. Nothing was added. Remove one of those links.`,
        );
      }
      const record = unvisited.get(link.number);
      if (!record) continue;
      unvisited.delete(link.number);
      onPath.add(link.number);
      path.push({ record, next: 0 });
    }
  }
}
