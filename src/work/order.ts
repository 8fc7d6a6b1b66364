import type { Permission } from "../permission.ts";
import type { RunRequest } from "../runs/start.ts";

/** A check or prepare command, and the folder of the user's checkout that it is meant for. */
export interface Command {
  readonly text: string;
  readonly folder: string;
}

/** What one `work` is to do, once the policy has passed it. */
export interface WorkOrder {
  readonly v: 1;
  /** The root of its bus. */
  readonly root: string;
  /** The folder that it was started in. Runs work there, or in the same place in a worktree. */
  readonly source: string;
  /** The command that gives this order again, in that folder. */
  readonly command: string;
  /** Absent when the runs work in the folder itself. */
  readonly branch?: string | undefined;
  /** It takes tasks under this name, and its runs send their asks to it. */
  readonly starter: string;
  /** The number of the newest task at its start. */
  readonly lastTask: number;
  readonly agents: readonly string[];
  readonly reviewer?: string | undefined;
  readonly jobs: number;
  /** Whether to keep a slot free, so that a run can wake whom it asks. */
  readonly sparesSlot: boolean;
  readonly attempts: number;
  readonly check?: Command | undefined;
  readonly prepare?: Command | undefined;
  readonly permission: Permission;
  readonly depth: number;
  readonly hops: number;
  /** For every run that does a task. */
  readonly run: Pick<RunRequest, "model" | "timeoutMs" | "maxTokens" | "allow" | "ask">;
}

export interface WorkResult {
  readonly branch: string | null;
  /** The branch had changes that HEAD lacks, and was continued. */
  readonly continued?: true | undefined;
  /** The tasks that this `work` ended. */
  readonly done: string[];
  readonly failed: string[];
  /** Those of `done` that added nothing to the branch. */
  readonly unchanged?: string[] | undefined;
  /** Its tasks that are still to be done. */
  readonly waiting: string[];
  /** Its tasks that another `work`, or someone else, has failed at. */
  readonly failed_before?: string[] | undefined;
  /** The open tasks that are not its to take, and why. */
  readonly left?: { id: string; why: string }[] | undefined;
  /** Why it ended before its tasks did. */
  readonly stopped?: { code: string; message: string } | undefined;
}

export function isAllDone({ failed, waiting, failed_before, stopped }: WorkResult): boolean {
  return failed.length + waiting.length === 0 && !failed_before && !stopped;
}

export interface WorkEvent {
  readonly kind: "started" | "done" | "retry" | "failed" | "note";
  /** Absent for what concerns the whole work. */
  readonly task?: string | undefined;
  readonly text: string;
}
