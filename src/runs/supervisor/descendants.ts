import { isLeaseFresh } from "../../disk/lease.ts";
import { sleep, sleepSync } from "../../sleep.ts";
import { isInSight, isProcess, type ProcessId } from "../../system/processes/identity.ts";
import type { Member, ProcessRow } from "../../system/processes/row.ts";
import { isGroupInUse, listProcesses, signal, signalGroup } from "../../system/processes/table.ts";
import { isBackgroundProcess } from "../background-processes.ts";
import { RUN_VARIABLE } from "../environment.ts";
import type { Slot, Store } from "../store.ts";

const KILL_ROUNDS = 200;
const KILL_PATIENCE_MS = 10_000;
const UNLISTED =
  "Processes cannot be listed here, so only the agent and its process group were stopped. Check for others that it started.";

/** Kills what a dead supervisor's agent has left. Says what may still be running, if anything may. */
export function killAbandoned(store: Store, runId: string, { supervisor, members, at }: Slot): string | undefined {
  if (!isInSight(supervisor)) return "Its processes cannot be seen from here, so none was stopped.";
  const descendants = new Descendants(store, runId, supervisor);
  descendants.members = members;
  // A bare pid is trusted only for as long as a lease, since it may be another's later.
  const isRecent = isLeaseFresh(at);
  if (isRecent) for (const { pid } of members) descendants.adopt(pid);
  descendants.kill();
  if (descendants.leftRunning !== UNLISTED || isRecent) return descendants.leftRunning;
  return "Processes cannot be listed here, so none was stopped. Check whether the agent still runs.";
}

/**
 * Follows everything that a run's agent starts. CLIs move their tools to other process groups and sessions,
 * so a descendant is found by its parent, by its group, or by the mark in its environment.
 */
export class Descendants {
  members: readonly Member[] = [];
  /** After `stop` or `kill`: what may have outlived it, in words for the user. */
  leftRunning: string | undefined;
  private readonly store: Store;
  private readonly runId: string;
  private readonly supervisor: ProcessId;
  private launched: number[] = [];
  /** The processes that were older than the supervisor at the last full look, which is seconds old at most. */
  private olderPids: ReadonlySet<number> = new Set();

  constructor(store: Store, runId: string, supervisor: ProcessId) {
    this.store = store;
    this.runId = runId;
    this.supervisor = supervisor;
  }

  /** Adds a child of ours that leads a process group. */
  adopt(pid: number): void {
    if (pid > 1) this.launched.push(pid);
  }

  /** Looks again, and gives those that are alive. Undefined when the system will not list processes. */
  find(needless?: ReadonlySet<number>): ProcessRow[] | undefined {
    const rows = listProcesses(needless);
    if (!rows) {
      this.launched = this.launched.filter(isGroupInUse);
      const unlisted = this.launched.filter((leader) => !this.members.some(({ pid }) => pid === leader));
      this.members = [...this.members, ...unlisted.map((pid) => ({ pid, start: 0 }))];
      return undefined;
    }
    // No process that is older than the supervisor is looked into.
    const notBefore = rows.find((row) => isProcess(row, this.supervisor))?.start ?? Number(this.supervisor.start);
    if (!needless) this.olderPids = new Set(rows.filter(({ start }) => start < notBefore).map(({ pid }) => pid));
    return this.findAmong(rows.filter(({ pid, start }) => start >= notBefore && pid !== process.pid));
  }

  private findAmong(candidates: readonly ProcessRow[]): ProcessRow[] {
    // A group's number can be reused only once the group is empty.
    this.launched = this.launched.filter((leader) => candidates.some(({ group }) => group === leader));
    const known = new Map(this.members.map(({ pid, start }) => [pid, start]));
    const found = new Set<ProcessRow>();
    const add = (row: ProcessRow): void => {
      // A run that this one started has its own supervisor, and outlives its starter.
      if (found.has(row) || isBackgroundProcess(this.store, row)) return;
      found.add(row);
      for (const child of candidates) if (child.parent === row.pid && child.start >= row.start) add(child);
    };
    for (const row of candidates) if (known.get(row.pid) === row.start || this.launched.includes(row.group)) add(row);
    for (const row of candidates) if (!found.has(row) && row.hasVariable(`${RUN_VARIABLE}=${this.runId}`)) add(row);
    this.members = [...found].map(({ pid, start }) => ({ pid, start }));
    return [...found];
  }

  /** Signals all that are alive, or with no listing, the groups that we launched. False when there was none. */
  private signalAll(name: NodeJS.Signals, needless?: ReadonlySet<number>): boolean {
    const alive = this.find(needless);
    this.leftRunning = alive ? undefined : UNLISTED;
    if (alive) for (const member of alive) signal(member, name);
    else for (const leader of this.launched) signalGroup(leader, name);
    return (alive ?? this.launched).length > 0;
  }

  /** SIGTERM, then SIGKILL for whatever outlasts the grace period. */
  async stop(graceMs: number): Promise<void> {
    // Every turn's result waits for this look, which should not cost more on a machine with many processes.
    if (!this.signalAll("SIGTERM", this.olderPids) || (await this.haveEndedWithin(graceMs))) return;
    this.kill();
    if (this.leftRunning === UNLISTED) await this.haveEndedWithin(1_000);
  }

  private async haveEndedWithin(ms: number): Promise<boolean> {
    const deadline = Date.now() + ms;
    for (let pause = 2; Date.now() < deadline; pause = Math.min(pause * 2, 100)) {
      await sleep(pause);
      const alive = this.find();
      if (!alive) this.leftRunning = UNLISTED;
      if ((alive ?? this.launched).length === 0) return true;
    }
    return false;
  }

  /** Repeats, because one of them may fork between the look and the signal. */
  kill(): void {
    const deadline = Date.now() + KILL_PATIENCE_MS;
    for (let round = 0; round < KILL_ROUNDS && Date.now() < deadline; round++) {
      if (!this.signalAll("SIGKILL") || this.leftRunning) return;
      sleepSync(5);
    }
    const pids = this.members.map(({ pid }) => pid).join(", ");
    this.leftRunning = `These processes could not be killed, and may belong to another user: ${pids}.`;
  }
}
