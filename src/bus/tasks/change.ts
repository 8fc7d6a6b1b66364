import { withLock } from "../../disk/lock.ts";
import { bestEffort } from "../../errors.ts";
import type { Bus } from "../layout.ts";
import { logEvents } from "../log.ts";
import type { Message } from "../mail/message.ts";
import { flagPerson } from "../participants/person-flag.ts";
import { type TaskBus, TaskList } from "./list.ts";
import { composeNotices } from "./notices.ts";
import { flagMailDue, sendOwedMail } from "./owed-mail.ts";
import { indexOfTask, merge, readTaskFiles, type Stored, writeStored } from "./store.ts";
import type { Taker, TaskRecord } from "./task.ts";
import { NewTexts } from "./texts.ts";

/** Who makes a change, and so whom its mail is from. */
export type Actor = Pick<Taker, "name" | "hops">;

/** The tasks, while one process alone may change them. Nothing is stored until the change is complete. */
export class TaskChange extends TaskList {
  readonly texts = new NewTexts();
  /** By number: each changed task as it was before, or undefined for a new one. */
  readonly before = new Map<number, TaskRecord | undefined>();
  lastNumber: number;
  lastId: number;
  /** The result or reason that came with this change, for its mail. */
  said: string | undefined;
  /** Moves the ended tasks aside now. */
  compact = false;

  constructor(on: TaskBus, stored: Stored) {
    super(on, stored);
    this.lastNumber = stored.file.last_number;
    this.lastId = stored.file.last_id;
  }

  put(record: TaskRecord): TaskRecord {
    const earlier = this.byNumber(record.number);
    if (!this.before.has(record.number)) this.before.set(record.number, earlier);
    this.records.splice(indexOfTask(this.records, record.number), earlier ? 1 : 0, record);
    return record;
  }

  changed(): TaskRecord[] {
    return [...this.before.keys()].flatMap((number) => this.byNumber(number) ?? []);
  }
}

/**
 * Stores all that `edit` does, with the mail that it calls for, or nothing if it throws. `edit` may run again.
 * The function that it returns makes the result, and may read the new texts.
 */
export function changeTasks<T>(on: TaskBus, actor: Actor, edit: (change: TaskChange) => () => T): T {
  const { bus } = on;
  // Fills the cache of the base, so that the slow part of reading happens outside the lock.
  readTaskFiles(bus);
  return withLock(bus.disk, "tasks", (owner) => {
    const stored = readTaskFiles(bus);
    const unsent = sendOwedMail(bus, owner, stored.file.mail);
    const change = new TaskChange(on, stored);
    const makeResult = edit(change);
    const mail: Message[] = [...unsent, ...composeNotices(change, actor)];
    change.texts.save(bus, owner);
    // Made first, since nothing may fail once the change is stored.
    const result = makeResult();
    if (change.before.size === 0 && !change.compact) return result;
    if (mail.length > 0) flagMailDue(bus);
    const file = {
      base: stored.file.base,
      last_number: change.lastNumber,
      last_id: change.lastId,
      mail: mail.length > 0 ? mail : undefined,
      tasks: merge(stored.file.tasks, change.changed()),
    };
    writeStored(bus, owner, { file, base: stored.base }, change.compact);
    logChange(bus, change);
    if (change.changed().some(({ state }) => state === "failed")) flagPerson(bus);
    if (mail.length > 0) bestEffort(() => sendOwedMail(bus, owner, mail));
    return result;
  });
}

const MOST_LOGGED = 20;

function logChange(bus: Bus, change: TaskChange): void {
  const events = change.changed().flatMap((record) => {
    const [before, last] = [change.before.get(record.number), record.history?.at(-1)];
    if (before && last === before.history?.at(-1)) return [];
    const { id, title } = record;
    return { op: "task", task: id, change: last?.event ?? "added", name: last?.by ?? record.author, title };
  });
  logEvents(bus, events.slice(0, MOST_LOGGED));
}
