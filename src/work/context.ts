import type { Bus } from "../bus/layout.ts";
import type { TaskBus } from "../bus/tasks/list.ts";
import type { TakenTask, Taker } from "../bus/tasks/task.ts";
import type { Store } from "../runs/store.ts";
import type { AgentPool } from "./agent-pool.ts";
import type { WorkBranch } from "./branch.ts";
import type { Job } from "./job.ts";
import type { LandingLock } from "./landing-lock.ts";
import type { WorkEvent, WorkOrder } from "./order.ts";
import type { Standby } from "./standby.ts";

/** What the jobs of one `work` share. */
export interface Work {
  readonly order: WorkOrder;
  readonly bus: Bus;
  readonly tasks: TaskBus;
  readonly store: Store;
  readonly taker: Taker;
  readonly branch: WorkBranch | undefined;
  readonly lock: LandingLock;
  readonly pool: AgentPool;
  readonly standby: Standby;
  readonly active: ReadonlySet<Assignment>;
  /** Aborts when no further turn may start. Those under way still end, and their changes land. */
  readonly halted: AbortSignal;
  /** Aborts when every job is to be left where it is. */
  readonly interrupted: AbortSignal;
  /** In place, the folder is prepared once for all tasks. */
  prepared?: Promise<void>;
  /** Throws when the work has been interrupted, or the person has just paused the bus. */
  throwIfStopped(): void;
  tell(event: WorkEvent): void;
}

/** A task that this `work` has. */
export interface Assignment {
  readonly task: TakenTask;
  readonly job: Job;
  /** What it is doing or waiting for, in a few words, and since when. */
  doing: { readonly text: string; readonly since: number };
}

export function setDoing(assignment: Assignment, text: string): void {
  if (assignment.doing.text !== text) assignment.doing = { text, since: Date.now() };
}
