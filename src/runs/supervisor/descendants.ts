import { sleep, sleepSync } from "../../sleep.ts";
import { listProcesses, type Member, type ProcessRow, signal } from "../../system/processes/table.ts";
import { RUN_VARIABLE } from "../environment.ts";

/** A supervisor, its guard or a waker. */
const INTERNAL_COMMAND = / __run (supervise|guard|wake) /;
const KILL_ROUNDS = 200;

/**
 * Follows everything that a run's agent starts. CLIs move their tools to other process groups and sessions,
 * so a descendant is found by its parent, by its group, or by the mark in its environment.
 */
export class Descendants {
  members: readonly Member[];
  private readonly runId: string;
  private readonly notBefore: number;
  private launched: number[] = [];
  /** The processes that were older than the supervisor at the last full look, which is seconds old at most. */
  private olderPids: ReadonlySet<number> = new Set();

  /** `notBefore` is the start of the supervisor: no older process is looked into. */
  constructor(runId: string, notBefore: number, members: readonly Member[] = []) {
    this.runId = runId;
    this.notBefore = notBefore;
    this.members = members;
  }

  /** Adds a child of ours that leads a process group. */
  adopt(pid: number): void {
    this.launched.push(pid);
  }

  /** Looks again, and gives those that are alive. */
  find(): ProcessRow[] {
    const all = listProcesses();
    this.olderPids = new Set(all.filter(({ start }) => start < this.notBefore).map(({ pid }) => pid));
    return this.findAmong(all);
  }

  private findAmong(rows: readonly ProcessRow[]): ProcessRow[] {
    const candidates = rows.filter(({ pid, start }) => start >= this.notBefore && pid !== process.pid);
    // A group's number can be reused only once the group is empty.
    this.launched = this.launched.filter((leader) => candidates.some(({ group }) => group === leader));
    const known = new Map(this.members.map(({ pid, start }) => [pid, start]));
    const isRoot = (row: ProcessRow): boolean =>
      known.get(row.pid) === row.start ||
      this.launched.includes(row.group) ||
      row.hasVariable(`${RUN_VARIABLE}=${this.runId}`);
    // A run that this one started has its own supervisor, and outlives its starter.
    const isOurs = (row: ProcessRow): boolean => !INTERNAL_COMMAND.test(row.command());
    const found = new Set(candidates.filter((row) => isRoot(row) && isOurs(row)));
    for (const { pid, start } of found) {
      for (const row of candidates) if (row.parent === pid && row.start >= start && isOurs(row)) found.add(row);
    }
    this.members = [...found].map(({ pid, start }) => ({ pid, start }));
    return [...found];
  }

  /** SIGTERM, then SIGKILL for whatever outlasts the grace period. */
  async stop(graceMs: number): Promise<void> {
    // Every turn's result waits for this look, which should not cost more on a machine with many processes.
    const alive = this.findAmong(listProcesses(this.olderPids));
    if (alive.length === 0) return;
    for (const member of alive) signal(member, "SIGTERM");
    const deadline = Date.now() + graceMs;
    for (let pause = 2; Date.now() < deadline; pause = Math.min(pause * 2, 100)) {
      await sleep(pause);
      if (this.find().length === 0) return;
    }
    this.kill();
  }

  /** Repeats, because one of them may fork between the look and the signal. */
  kill(): void {
    for (let round = 0; round < KILL_ROUNDS; round++) {
      const alive = this.find();
      if (alive.length === 0) return;
      for (const member of alive) signal(member, "SIGKILL");
      sleepSync(5);
    }
  }
}
