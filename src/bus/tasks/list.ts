import { ownerStatus } from "../../disk/owner.ts";
import { unlessDamaged } from "../../disk/read.ts";
import { BusError, resultOrError } from "../../errors.ts";
import { didYouMean, peerWord, quote } from "../../text.ts";
import type { Bus } from "../layout.ts";
import { fold, sameName } from "../participants/names.ts";
import { readState } from "../participants/state.ts";
import { endedFiles, readEnded, readEndedById, readEndedFile } from "./ended.ts";
import { indexOfTask, merge, readTaskFiles, type Stored, tasksPath } from "./store.ts";
import {
  isClosed,
  type TakenTask,
  type Task,
  type TaskEvent,
  type TaskLink,
  type TaskOwner,
  type TaskRecord,
  type TaskStatus,
  withEvent,
} from "./task.ts";
import { readStoredText, type StoredText } from "./texts.ts";

/** A bus, and a way to tell which of its sessions and runs live, which the bus alone does not know. */
export interface TaskBus {
  readonly bus: Bus;
  /** The name that this session or run has now. Undefined once it has ended. */
  liveName(owner: TaskOwner): string | undefined;
  /** On the home bus, where each project has ids of its own: the project of whoever looks, and its name. */
  readonly scope?: { readonly workspace: string; readonly name?: string | undefined } | undefined;
}

export function readTasks(on: TaskBus): TaskList {
  return new TaskList(on, readTaskFiles(on.bus));
}

/** Any change to a task shows in these folders. An owner's crash or expiry does not, so look each second too. */
export function taskFolders(bus: Bus): string[] {
  return [tasksPath(bus)];
}

/** The tasks at one moment. */
export class TaskList {
  readonly bus: Bus;
  /** Oldest first: every open or failed task, and a few that have ended and not yet moved aside. */
  readonly records: TaskRecord[];
  private readonly on: TaskBus;
  private readonly liveNames = new Map<string, string | undefined>();
  private readonly now = Date.now();

  constructor(on: TaskBus, { base, file }: Stored) {
    this.on = on;
    this.bus = on.bus;
    this.records = merge(base, file.tasks);
  }

  /** The task of that number, unless it has moved aside. */
  byNumber(number: number): TaskRecord | undefined {
    const record = this.records[indexOfTask(this.records, number)];
    return record?.number === number ? record : undefined;
  }

  /** Undefined once gc has removed it. */
  follow(link: TaskLink): TaskRecord | undefined {
    return this.byNumber(link.number) ?? readEnded(this.bus, link);
  }

  /** The latest task with that id. `ID#NUMBER` means one task, whichever project or plan has used its id since. */
  find(typed: string): TaskRecord | undefined {
    const [, id = typed.trim(), number] = /^(.+)#(\d+)$/.exec(typed.trim()) ?? [];
    const numbered = number && this.follow({ id, number: Number(number) });
    if (number) return numbered && sameName(numbered.id, id) ? numbered : undefined;
    const { scope } = this.on;
    if (!this.bus.isHome) {
      const listed = this.records.find((record) => record.id === id && !isClosed(record));
      return listed ?? this.withId(id).at(-1) ?? readEndedById(this.bus, id);
    }
    const namesakes = this.withId(id);
    const open = namesakes.filter((record) => !isClosed(record));
    if (!scope && open.length > 1) throw inOtherProjects(id, open);
    if (!scope) return open[0] ?? namesakes.at(-1) ?? readEndedById(this.bus, id);
    const { name, workspace } = scope;
    const isHere = (record: TaskRecord): boolean => record.workspace === workspace;
    const isTheirs = (record: TaskRecord): boolean => name !== undefined && record.for === name;
    return (
      open.find((record) => isTheirs(record) && this.ownerOf(record) === name) ??
      open.find(isHere) ??
      open.find(isTheirs) ??
      namesakes.findLast((record) => isHere(record) || isTheirs(record)) ??
      readEndedById(this.bus, id, workspace)
    );
  }

  private withId(id: string): TaskRecord[] {
    const folded = fold(id);
    return this.records.filter((record) => fold(record.id) === folded);
  }

  require(typed: string): TaskRecord {
    const record = this.find(typed);
    if (record) return record;
    const elsewhere = this.withId(typed.trim());
    if (elsewhere.length > 0) throw inOtherProjects(typed, elsewhere);
    const hint = didYouMean(
      typed,
      this.records.map(({ id }) => id),
    );
    throw new BusError("unknown_task", `No task ${quote(typed)}.${hint} See them with: agent-bus task ls --all`);
  }

  /** Who has this open task now. A task that `work` took stays taken, even while no `work` runs. */
  ownerOf({ owner, state }: TaskRecord): string | undefined {
    if (!owner || state !== "open" || (owner.until && !(Date.parse(owner.until) > this.now))) return undefined;
    if (owner.tenure.by === "work" || owner.tenure.by === "script") return owner.name;
    const key = JSON.stringify([owner.name, owner.tenure]);
    if (!this.liveNames.has(key)) this.liveNames.set(key, this.on.liveName(owner));
    return this.liveNames.get(key);
  }

  /** Whether `work` has this task, and if so whether that `work` still runs. */
  workOf({ owner, state }: TaskRecord): "running" | "stopped" | undefined {
    if (state !== "open" || owner?.tenure.by !== "work") return undefined;
    return ownerStatus(this.bus.disk, owner.tenure.token) === "dead" ? "stopped" : "running";
  }

  isBlocking({ number }: TaskLink): boolean {
    const earlier = this.byNumber(number);
    return earlier !== undefined && !isClosed(earlier);
  }

  statusOf(record: TaskRecord): TaskStatus {
    if (record.state !== "open") return record.state;
    if (record.owner && this.ownerOf(record)) return "taken";
    return record.after?.some((link) => this.isBlocking(link)) ? "waiting" : "ready";
  }

  /** The record with the loss of its owner written down, if it has lost one. What that owner was doing becomes a note. */
  withLoss(record: TaskRecord): TaskRecord {
    const { owner } = record;
    if (!owner || record.state !== "open" || this.ownerOf(record)) return record;
    const ownerless = { ...record, owner: undefined };
    if (record.history?.at(-1)?.event === "lost") return ownerless;
    return withEvent(ownerless, "lost", owner.name, lastDoing(this.bus, owner));
  }

  /** With `brief`, a long body, result or note is given as empty, which spares reading it. */
  view(stored: TaskRecord, brief = false): Task {
    const record = stored.owner ? this.withLoss(stored) : stored;
    const { after, owner, history } = record;
    const isOpen = record.state === "open";
    return {
      id: record.id,
      title: record.title,
      body: record.body === undefined ? "" : this.text(record.body, brief),
      after: after ? after.map(({ id }) => id) : [],
      for: record.for ?? null,
      status: this.statusOf(record),
      owner: owner ? (this.ownerOf(record) ?? owner.name) : null,
      attempts: record.attempts ?? 0,
      result: record.result === undefined ? null : this.text(record.result, brief),
      waits_for: after && isOpen ? after.filter((link) => this.isBlocking(link)).map(({ id }) => id) : [],
      notes: history ? this.notes(history, brief) : [],
      author: record.author,
      kind: record.kind,
      permission: record.permission,
      hops: record.hops,
      voucher: record.voucher,
      workspace: record.workspace,
      added_at: record.added_at,
      number: record.number,
      expires_at: isOpen ? owner?.until : undefined,
      work: record.work,
    };
  }

  viewWithInputs(record: TaskRecord): TakenTask {
    const inputs = (record.after ?? []).map((link) => {
      const earlier = this.follow(link);
      const result = earlier?.state === "done" && earlier.result !== undefined ? this.text(earlier.result) : null;
      return { id: link.id, title: earlier?.title ?? "", result };
    });
    return { ...this.view(record), inputs };
  }

  historyOf(record: TaskRecord): TaskEvent[] {
    const later = (this.withLoss(record).history ?? []).map(({ text, ...entry }) =>
      text === undefined ? entry : { ...entry, text: this.text(text) },
    );
    return [{ at: record.added_at, event: "added", by: record.author }, ...later];
  }

  /** Every task that gc has not removed, oldest first. Costs a reading of all history. */
  withEnded(): TaskRecord[] {
    const all = new Map<number, TaskRecord>();
    for (const path of endedFiles(this.bus)) {
      const record = unlessDamaged(() => readEndedFile(this.bus, path));
      // A task that was reopened and has ended again leaves an outdated copy in `earlier/`, which is read last.
      if (record && !all.has(record.number)) all.set(record.number, record);
    }
    for (const record of this.records) all.set(record.number, record);
    return [...all.values()].sort((a, b) => a.number - b.number);
  }

  /** A text that has been lost says so in its place, so that it blocks neither its task nor the list. */
  text(text: StoredText, brief = false): string {
    if (typeof text === "string") return text;
    if (brief) return "";
    return unlessDamaged(() => readStoredText(this.bus, text)) ?? "[This text is lost. See: agent-bus doctor]";
  }

  /** The reason for an earlier failure, or for reopening, is worth as much to the next owner as a note. */
  private notes(history: readonly TaskEvent<StoredText>[], brief: boolean): string[] {
    const ending = history.at(-1);
    return history.flatMap((entry) =>
      entry.text === undefined || (entry === ending && ["done", "failed"].includes(entry.event))
        ? []
        : [this.text(entry.text, brief)],
    );
  }
}

function inOtherProjects(id: string, records: readonly TaskRecord[]): BusError {
  const places = [...new Set(records.map(({ workspace }) => peerWord(workspace)))].slice(0, 5).join(" and to ");
  return new BusError("unknown_task", `Task ${quote(id)} belongs to ${places}. Use it from there.`);
}

/** What an owner's state says that it is doing, if it has said so since it took the task. */
function lastDoing(bus: Bus, { name, since }: TaskOwner): string | undefined {
  const state = resultOrError(() => readState(bus, name));
  return state instanceof Error || state.updated_at < since ? undefined : state.now.slice(0, 1_000) || undefined;
}

/** For a status line: reads no ended task. */
export function summariseTasks(on: TaskBus): {
  counts: Record<"waiting" | "ready" | "taken" | "failed", number>;
  failed: { id: string; number: number; title: string; why: string; by: string; since: string }[];
  /** Those that a stopped `work` has, and that only the next `work` goes on with. `work` is that one's token. */
  abandoned: { id: string; since: string; workspace: string | undefined; work: string }[];
} {
  const list = readTasks(on);
  const summary: ReturnType<typeof summariseTasks> = {
    counts: { waiting: 0, ready: 0, taken: 0, failed: 0 },
    failed: [],
    abandoned: [],
  };
  for (const record of list.records) {
    const status = list.statusOf(record);
    if (status === "done" || status === "cancelled") continue;
    summary.counts[status]++;
    const { id, number, title, owner, workspace } = record;
    if (owner?.tenure.by === "work" && list.workOf(record) === "stopped")
      summary.abandoned.push({ id, since: owner.since, workspace, work: owner.tenure.token });
    if (status !== "failed") continue;
    const { at = record.added_at, by = record.author } = record.history?.at(-1) ?? {};
    summary.failed.push({ id, number, title, why: list.text(record.result ?? ""), by, since: at });
  }
  return summary;
}
