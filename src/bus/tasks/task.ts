import type { Permission } from "../../permission.ts";
import type { ProcessId } from "../../system/processes/identity.ts";
import type { ParticipantKind } from "../participants/participants.ts";
import type { StoredText } from "./texts.ts";

export const MAX_OPEN_TASKS = 10_000;
export const MAX_AFTER = 100;
const HISTORY_KEPT = 50;

export type TaskStatus = "waiting" | "ready" | "taken" | "done" | "failed" | "cancelled";

/** What is stored. Whether an `open` task is waiting, ready or taken is worked out whenever it is read. */
export type TaskState = "open" | "done" | "failed" | "cancelled";

/** For how long an owner keeps its task. */
export type Tenure =
  | { readonly by: "session"; readonly seat: string; readonly session?: string | undefined }
  | { readonly by: "run"; readonly run: string; readonly supervisor: ProcessId }
  | { readonly by: "script" }
  /** `token` is that of a lock owner, which lives as long as that `work` does. */
  | { readonly by: "work"; readonly token: string };

/** Who takes a task, or ends one. */
export interface Taker {
  /** A stored name. */
  readonly name: string;
  readonly tenure: Tenure;
  /** How many wakes in a row led to it. */
  readonly hops?: number | undefined;
}

export interface TaskOwner extends Omit<Taker, "hops"> {
  readonly since: string;
  readonly until?: string | undefined;
}

export interface TaskEvent<Text = string> {
  readonly at: string;
  /** `lost`: its owner ended, or ran out of time. */
  readonly event: "added" | "taken" | "noted" | "lost" | "done" | "failed" | "cancelled" | "reopened";
  readonly by: string;
  readonly text?: Text | undefined;
}

/** An id may be used again once its task has ended. A number never is. */
export interface TaskLink {
  readonly id: string;
  readonly number: number;
}

/** A task as it is stored. A change makes a new record, since records are shared between readings. */
export interface TaskRecord extends TaskLink {
  readonly title: string;
  readonly body?: StoredText | undefined;
  readonly after?: readonly TaskLink[] | undefined;
  readonly for?: string | undefined;
  readonly state: TaskState;
  readonly author: string;
  readonly kind: ParticipantKind;
  readonly permission?: Permission | undefined;
  readonly hops?: number | undefined;
  readonly voucher?: string | undefined;
  readonly workspace: string;
  readonly added_at: string;
  readonly owner?: TaskOwner | undefined;
  readonly attempts?: number | undefined;
  readonly result?: StoredText | undefined;
  readonly history?: readonly TaskEvent<StoredText>[] | undefined;
  /** The count of attempts at which the one it is for was last told that it is ready. */
  readonly told?: number | undefined;
  /** It was cancelled only because one that it comes after was. */
  readonly cascaded?: boolean | undefined;
  readonly work?: WorkNote | undefined;
}

/** How far `work` has got with a task, for people to read. */
export type WorkNote = Readonly<Record<string, unknown>>;

/** A task as its users see it. */
export interface Task {
  id: string;
  title: string;
  body: string;
  after: string[];
  for: string | null;
  status: TaskStatus;
  /** Who has it, or who finished it or failed at it. */
  owner: string | null;
  attempts: number;
  /** What came of it, or why it failed. */
  result: string | null;
  /** Those in `after` that it still waits for. */
  waits_for: string[];
  /** What its owners have noted, oldest first. */
  notes: string[];
  author: string;
  /** What its author was, as the bus says. Anyone could have written that: `limitsOfTask` says what counts. */
  kind: ParticipantKind;
  permission?: Permission | undefined;
  hops?: number | undefined;
  voucher?: string | undefined;
  /** The repository or folder in which it was added, from the bus's root. */
  workspace: string;
  added_at: string;
  /** Never used for another task on this bus. */
  number: number;
  /** When its owner loses it, if that is a matter of time. */
  expires_at?: string | undefined;
  /** Present once `work` has taken it. */
  work?: WorkNote | undefined;
}

/** What came of a task that another comes after. */
export interface TaskInput {
  id: string;
  title: string;
  result: string | null;
}

export type TakenTask = Task & { inputs: TaskInput[] };

/** A done or cancelled task blocks no other, and moves aside. A failed one stays until someone deals with it. */
export function isClosed({ state }: TaskRecord): boolean {
  return state === "done" || state === "cancelled";
}

export function withEvent(
  record: TaskRecord,
  event: TaskEvent["event"],
  by: string,
  text?: StoredText | undefined,
): TaskRecord {
  const entry = { at: new Date().toISOString(), event, by, text };
  return { ...record, history: [...(record.history ?? []), entry].slice(-HISTORY_KEPT) };
}

/** The texts of a task that lie apart from the list. */
export function textsOf({ body, result, history = [] }: TaskRecord): Exclude<StoredText, string>[] {
  return [body, result, ...history.map(({ text }) => text)].filter((text) => typeof text === "object");
}
