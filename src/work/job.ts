// A job is one task on its way through `work`. Its file lies in the private store and is written before each step,
// so that the next `work` goes on from that step, and nothing on the bus can say that a check has passed.

import type { Bus } from "../bus/layout.ts";
import type { TaskRecord } from "../bus/tasks/task.ts";
import { removeFile } from "../disk/disk.ts";
import { replace } from "../disk/publish.ts";
import { sha256 } from "../hash.ts";
import type { Worktree } from "../runs/run.ts";
import { readStored, type Store } from "../runs/store.ts";
import { listNames, pathOf } from "../system/files.ts";

export type Step = "setup" | "run" | "commit" | "land" | "review" | "end";

export interface JobRecord {
  readonly v: 1;
  readonly key: string;
  readonly root: string;
  readonly task: string;
  readonly branch?: string | undefined;
  /** The latest `work` to have had it, and how to start that again with its check and its reviewer. */
  readonly work?: { readonly token: string; readonly command: string; readonly folder: string } | undefined;
  readonly step: Step;
  readonly attempt: number;
  readonly worktree?: Worktree | undefined;
  readonly agent?: string | undefined;
  /** The latest run to have ended a turn on the task. */
  readonly run?: string | undefined;
  /** The turn that this step has started, or is just about to. */
  readonly turn?: { readonly run: string; readonly number: number } | undefined;
  /** For the next prompt: what was wrong with the changes, and how the last turn ended if it did not complete. */
  readonly feedback?: string | undefined;
  readonly interruption?: string | undefined;
  /** The worktree's files as a commit on its own branch, and as one commit on top of the work branch's history. */
  readonly commits?: { readonly own: string; readonly squashed: string } | undefined;
  /** The files that those commits leave out and that are someone's work, and words for all that they leave out. */
  readonly leftOut?: { readonly work: readonly string[]; readonly text: string } | undefined;
  /** A tip of the work branch that is still to be merged into the worktree. */
  readonly bringIn?: string | undefined;
  /** The files in which the agent was asked to resolve conflicts. */
  readonly conflicts?: readonly string[] | undefined;
  /** The tree and the command of the latest check that passed. */
  readonly passed?: string | undefined;
  /** For the person: the latest review, and how the latest check went. */
  readonly review?: string | undefined;
  readonly check?: { readonly command: string; readonly passed: boolean; readonly output: string } | undefined;
  readonly isApproved?: boolean | undefined;
  readonly failedReviews?: number | undefined;
  /** At the end: why it failed, or else the commit of the work branch that has its changes. */
  readonly failure?: string | undefined;
  readonly landed?: string | undefined;
  /** It had nothing to add to the work branch. */
  readonly isEmpty?: boolean | undefined;
}

const jobsFolder = ({ dir }: Store): string => pathOf(dir, "work", "jobs");

/** Names a task for good. Its id may be used again, and a task that was reopened is to be done anew. */
export function keyOf(bus: Bus, { number, added_at, history }: TaskRecord): string {
  const reopened = history?.findLast(({ event }) => event === "reopened")?.at;
  return sha256(JSON.stringify([bus.root, number, added_at, reopened]), 20);
}

export class Job {
  record: JobRecord;
  readonly path: string;
  private readonly store: Store;

  constructor(store: Store, record: JobRecord) {
    this.store = store;
    this.record = record;
    this.path = pathOf(jobsFolder(store), `${record.key}.json`);
  }

  save(change: Partial<JobRecord>): void {
    const record = { ...this.record, ...change };
    replace(this.store, this.path, `${JSON.stringify(record)}\n`);
    this.record = record;
  }

  /** For a change that is made again if it is lost. It is stored with the next `save`. */
  note(change: Partial<JobRecord>): void {
    this.record = { ...this.record, ...change };
  }

  remove(): void {
    removeFile(this.path);
  }
}

export function readJob(store: Store, key: string): Job | undefined {
  const record = readStored<JobRecord>(pathOf(jobsFolder(store), `${key}.json`));
  return record && new Job(store, record);
}

export function jobsOf(store: Store, bus: Bus): Job[] {
  return listNames(jobsFolder(store))
    .flatMap((file) => readJob(store, file.replace(/\.json$/, "")) ?? [])
    .filter(({ record }) => record.root === bus.root);
}
