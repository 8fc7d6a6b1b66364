// Keeps jobs going until no task is left that this `work` could do.

import type { Bus } from "../bus/layout.ts";
import { folderOnBus } from "../bus/layout.ts";
import { flagPerson } from "../bus/participants/person-flag.ts";
import { projectOf } from "../bus/participants/workspace.ts";
import { readTasks, type TaskList, taskFolders } from "../bus/tasks/list.ts";
import { takeTask } from "../bus/tasks/taking.ts";
import { isClosed, type TaskRecord } from "../bus/tasks/task.ts";
import { Owner } from "../disk/owner.ts";
import { Watcher } from "../disk/watch.ts";
import { BusError, bestEffort, explain } from "../errors.ts";
import { sha256 } from "../hash.ts";
import { isPaused, PAUSED } from "../runs/pause.ts";
import type { Store } from "../runs/store.ts";
import { tasksOn } from "../sessions/task-owners.ts";
import { AgentPool } from "./agent-pool.ts";
import { WorkBranch } from "./branch.ts";
import type { Assignment, Work } from "./context.ts";
import { Job, jobsOf, keyOf, readJob } from "./job.ts";
import { LandingLock } from "./landing-lock.ts";
import type { WorkEvent, WorkOrder, WorkResult } from "./order.ts";
import { abandon, carryOut } from "./pipeline.ts";
import { Scope } from "./scope.ts";
import { Standby } from "./standby.ts";

/** Not SIGHUP, since a handler for that would undo `nohup`. */
const SIGNALS = ["SIGINT", "SIGTERM"] as const;

export class WorkLoop implements Work {
  readonly order: WorkOrder;
  readonly bus: Bus;
  readonly store: Store;
  readonly tasks: Work["tasks"];
  readonly taker: Work["taker"];
  readonly branch: WorkBranch | undefined;
  readonly lock: LandingLock;
  readonly standby: Standby;
  readonly tell: (event: WorkEvent) => void;
  readonly pool = new AgentPool();
  readonly active = new Set<Assignment>();
  private readonly halting = new AbortController();
  private readonly interrupting = new AbortController();
  readonly halted = this.halting.signal;
  readonly interrupted = this.interrupting.signal;
  readonly ended = { done: [] as string[], failed: [] as string[] };
  private readonly unchanged: string[] = [];
  private readonly owner: Owner;
  private readonly scope: Scope;
  /** By number. None is taken twice, or an agent that reopens a failed task could keep the work going for ever. */
  private readonly handled = new Set<number>();
  private napping = new AbortController();

  constructor(bus: Bus, store: Store, order: WorkOrder, tell: (event: WorkEvent) => void) {
    this.order = order;
    this.bus = bus;
    this.store = store;
    this.tell = tell;
    this.tasks = { ...tasksOn(bus), scope: { workspace: folderOnBus(bus, projectOf(order.source)) } };
    this.scope = new Scope(bus, store, order);
    this.branch = order.branch === undefined ? undefined : new WorkBranch(order.source, order.branch);
    this.lock = new LandingLock(store, this.branch?.id ?? sha256(order.source, 16), this.interrupted);
    this.standby = new Standby(store, bus.root);
    this.owner = new Owner(bus.disk).keepRenewing();
    this.taker = { name: order.starter, hops: order.hops, tenure: { by: "work", token: this.owner.token } };
  }

  /** The caller dismisses the standby, once it has passed the result on. */
  async run(): Promise<WorkResult> {
    const onSignal = (): void =>
      this.interrupt(
        new BusError(
          "interrupted",
          "It was interrupted. Runs that had begun go on; to end them too, run: agent-bus stop",
        ),
      );
    for (const name of SIGNALS) process.once(name, onSignal);
    const unmark = this.branch?.markInUse(this.store);
    try {
      const continued = await this.open();
      await this.keepJobsGoing();
      return this.result(continued);
    } finally {
      for (const name of SIGNALS) process.off(name, onSignal);
      this.owner.close();
      bestEffort(() => {
        unmark?.();
        flagPerson(this.bus);
      });
    }
  }

  throwIfStopped(): void {
    if (isPaused(this.bus.root)) this.interrupt(new BusError("paused", PAUSED));
    this.interrupted.throwIfAborted();
  }

  private interrupt(reason: BusError): void {
    this.interrupting.abort(reason);
    this.halt(reason);
  }

  /** The first reason counts. */
  private halt(reason: unknown): void {
    this.halting.abort(explain(reason));
    this.napping.abort();
  }

  /** True when the branch is continued. */
  private async open(): Promise<boolean> {
    const { bus, store, branch } = this;
    // The jobs are read first: a task is taken before its job is written, and ended before its job is removed.
    const jobs = jobsOf(store, bus);
    const list = readTasks(this.tasks);
    const current = new Set(list.records.flatMap((record) => (list.workOf(record) ? keyOf(bus, record) : [])));
    for (const { record } of jobs) {
      const job = current.has(record.key) ? undefined : readJob(store, record.key);
      if (job) await abandon(store, job);
    }
    if (!branch) return false;
    const continued = await this.lock.whileLocked((wasInherited) => {
      if (wasInherited) branch.clearGitLock();
      return branch.open(jobsOf(store, bus).some(({ record }) => record.branch === branch.name));
    });
    if (continued)
      this.tell({ kind: "note", text: `Continuing ${branch.name}, which has changes that are not in HEAD.` });
    if (branch.hasUncommittedChanges())
      this.tell({ kind: "note", text: "Your uncommitted changes are not in the agents' worktrees." });
    return continued;
  }

  private async keepJobsGoing(): Promise<void> {
    const watcher = new Watcher(() => taskFolders(this.bus));
    for (;;) {
      try {
        this.throwIfStopped();
        while (!this.halted.aborted && this.active.size < this.order.jobs && this.startJob());
        if (this.active.size === 0 && (this.halted.aborted || !this.expectsMore())) break;
      } catch (error) {
        this.halt(error);
        if (this.active.size === 0) break;
      }
      this.napping = new AbortController();
      await watcher.sleep(undefined, this.napping.signal);
    }
    watcher.close();
  }

  private mayTake(record: TaskRecord, list: TaskList): boolean {
    return !this.handled.has(record.number) && this.scope.whyLeft(record, list) === undefined;
  }

  private startJob(): boolean {
    const { bus, store } = this;
    let key = "";
    const task = takeTask(this.tasks, this.taker, {
      accepts: (record, list) => {
        key = keyOf(bus, record);
        return this.mayTake(record, list);
      },
    });
    if (!task) return false;
    this.handled.add(task.number);
    const fresh = {
      v: 1,
      key,
      root: bus.root,
      task: task.id,
      branch: this.order.branch,
      step: "setup",
      attempt: 1,
    } as const;
    const work = { token: this.owner.token, command: this.order.command, folder: this.order.source };
    const adopted = readJob(store, key);
    adopted?.save({ work });
    const job = adopted ?? new Job(store, { ...fresh, work });
    const assignment: Assignment = { task, job, doing: { text: "starting", since: Date.now() } };
    this.active.add(assignment);
    void carryOut(this, assignment)
      .then(
        (outcome) => {
          this.ended[outcome].push(task.id);
          if (outcome === "done" && job.record.isEmpty) this.unchanged.push(task.id);
        },
        (error) => this.halt(error),
      )
      .finally(() => {
        this.active.delete(assignment);
        this.napping.abort();
      });
    return true;
  }

  /** Another `work` will end its tasks soon, or die and leave them to us. A session or a script may take any time. */
  private expectsMore(): boolean {
    const list = readTasks(this.tasks);
    return list.records.some(
      (record) => (list.workOf(record) || list.statusOf(record) === "ready") && this.mayTake(record, list),
    );
  }

  private result(continued: boolean): WorkResult {
    const list = readTasks(this.tasks);
    const [waiting, failedBefore, left] = [[] as string[], [] as string[], [] as { id: string; why: string }[]];
    for (const record of list.records.filter((each) => !isClosed(each) && this.scope.isOfThisProject(each))) {
      const { id, number, state } = record;
      const why = this.scope.whyLeft(record, list);
      if (why) left.push({ id, why });
      else if (state === "open") waiting.push(id);
      else if (!this.handled.has(number)) failedBefore.push(id);
    }
    const stop = this.halted.aborted ? explain(this.halted.reason) : undefined;
    return {
      branch: this.branch && !this.branch.wasDeleted ? this.branch.name : null,
      continued: continued || undefined,
      ...this.ended,
      unchanged: this.unchanged.length > 0 ? this.unchanged : undefined,
      waiting,
      failed_before: failedBefore.length > 0 ? failedBefore : undefined,
      left: left.length > 0 ? left : undefined,
      stopped: stop && { code: stop.code, message: stop.message },
    };
  }
}
