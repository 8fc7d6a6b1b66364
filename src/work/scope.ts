// Which tasks are this `work`'s to take.
import { resolve } from "node:path";
import { type Bus, folderOnBus } from "../bus/layout.ts";
import { projectOf } from "../bus/participants/workspace.ts";
import type { TaskList } from "../bus/tasks/list.ts";
import type { TaskRecord } from "../bus/tasks/task.ts";
import type { Store } from "../runs/store.ts";
import { findCheckout } from "../system/git/checkout.ts";
import { isWithin } from "../system/paths.ts";
import { keyOf, readJob } from "./job.ts";
import type { WorkOrder } from "./order.ts";
import { limitsOfTask } from "./task-limits.ts";

export class Scope {
  private readonly bus: Bus;
  private readonly store: Store;
  private readonly order: WorkOrder;
  private readonly workspaces = new Map<string, boolean>();
  private readonly latecomers = new Map<number, boolean>();

  constructor(bus: Bus, store: Store, order: WorkOrder) {
    this.bus = bus;
    this.store = store;
    this.order = order;
    this.workspaces.set(folderOnBus(bus, projectOf(order.source)), true);
  }

  /** Undefined for a task of its own. */
  whyLeft(record: TaskRecord, list: TaskList): string | undefined {
    if (record.for !== undefined) return `it is for ${record.for}`;
    if (!this.isOfThisProject(record)) return `it belongs to ${resolve(this.bus.root, record.workspace)}`;
    if (record.number > this.order.lastTask && !this.isFromStarter(record, list))
      return `${record.author} added it after this work began`;
    const job = list.workOf(record) && readJob(this.store, keyOf(this.bus, record));
    if (job && job.record.branch !== this.order.branch)
      return `it was begun with ${job.record.branch ? `--branch ${job.record.branch}` : "--in-place"}`;
    return undefined;
  }

  /** A folder of the bus's own project that is in no repository has no tasks apart from the others. */
  isOfThisProject({ workspace }: TaskRecord): boolean {
    const known = this.workspaces.get(workspace);
    if (known !== undefined) return known;
    const { root } = this.bus;
    const folder = resolve(root, workspace);
    const isOurs =
      !this.bus.isHome && isWithin(this.order.source, root) && isWithin(folder, root) && !findCheckout(folder);
    this.workspaces.set(workspace, isOurs);
    return isOurs;
  }

  /** Anyone can write any name on the bus, so only a voucher counts. */
  private isFromStarter(record: TaskRecord, list: TaskList): boolean {
    const known = this.latecomers.get(record.number);
    if (known !== undefined) return known;
    const { kind, isVouched } = limitsOfTask(this.bus, list.view(record));
    const { starter, depth } = this.order;
    const isOurs = isVouched && (kind === "person" || (record.author === starter && (kind !== "run" || depth > 1)));
    this.latecomers.set(record.number, isOurs);
    return isOurs;
  }
}
