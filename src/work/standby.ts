// A `work` that is killed can neither stop its check nor tell anyone. A second process waits to do both.
import type { ChildProcess } from "node:child_process";
import { readFileSync } from "node:fs";
import { leaseStatus } from "../disk/lease.ts";
import { ordersOfThisProcess, recordBackgroundProcess } from "../runs/background-processes.ts";
import { spawnBackground } from "../runs/spawn-internal.ts";
import type { Store } from "../runs/store.ts";
import { Descendants } from "../runs/supervisor/descendants.ts";
import { sleepSync } from "../sleep.ts";
import { type ProcessId, thisProcess } from "../system/processes/identity.ts";
import type { WorkOrder } from "./order.ts";

/** What is to be done if the `work` dies now. They go by file, since Bun reports a write to a pipe before it is made. */
interface Duties {
  readonly work: ProcessId;
  /** The process groups of its commands. */
  readonly commands: readonly number[];
  readonly reportTo?: Pick<WorkOrder, "root" | "starter" | "hops"> | undefined;
}

export class Standby {
  private readonly store: Store;
  private readonly root: string;
  private duties: Duties = { work: thisProcess(), commands: [] };
  private child: ChildProcess | undefined;

  constructor(store: Store, root: string) {
    this.store = store;
    this.root = root;
  }

  /** Gives the function to call when the command has ended. */
  watchCommand(pid: number): () => void {
    this.update({ commands: [...this.duties.commands, pid] });
    return () => this.update({ commands: this.duties.commands.filter((other) => other !== pid) });
  }

  reportDeathTo({ root, starter, hops }: WorkOrder): void {
    this.update({ reportTo: { root, starter, hops } });
  }

  dismiss(): void {
    this.child?.kill("SIGKILL");
  }

  private update(change: Partial<Duties>): void {
    this.duties = { ...this.duties, ...change };
    this.child ??= spawnBackground("work-standby", this.store, this.root);
    // The work goes on without a standby that has died, whose pid may be another's by now.
    const { pid, exitCode, signalCode } = this.child;
    if (pid !== undefined && exitCode === null && signalCode === null)
      recordBackgroundProcess(this.store, pid, this.duties);
  }
}

/** Blocks until the `work` dies, and kills its commands. Gives whom to tell, if anyone. */
export function standBy(store: Store): Duties["reportTo"] {
  readFileSync(0);
  const duties = ordersOfThisProcess(store) as Duties | undefined;
  if (!duties) return undefined;
  const descendants = new Descendants(store, "none", duties.work);
  for (const pid of duties.commands) descendants.adopt(pid);
  descendants.kill();
  // A dying process closes its pipes a moment before it is seen to be dead, and until then it needs nobody.
  const closedAt = Date.now();
  while (leaseStatus(duties.work, closedAt) !== "dead") sleepSync(10);
  return duties.reportTo;
}
