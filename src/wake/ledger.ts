// The record of a binding's wakes. It lies in the user's private store, so nothing on a bus can lift a limit.

import type { Bus } from "../bus/layout.ts";
import { fold } from "../bus/participants/names.ts";
import { ensureFolder, removeFile } from "../disk/disk.ts";
import { lockOwner } from "../disk/lock.ts";
import { tryLongLock } from "../disk/long-lock.ts";
import { replace } from "../disk/publish.ts";
import { sha256 } from "../hash.ts";
import type { Permission } from "../permission.ts";
import type { Outgoing } from "../runs/replies.ts";
import type { Run } from "../runs/run.ts";
import { readStored, type Store } from "../runs/store.ts";
import { exists, pathOf } from "../system/files.ts";

export const HOUR_MS = 3_600_000;

export interface Wake {
  /** Absent when the run could not be started. */
  readonly run?: string | undefined;
  readonly at: number;
  readonly endedAt?: number | undefined;
  /** 1 when no woken run led to it. */
  readonly hops: number;
  readonly permission: Permission;
}

/** A wake from just before its run starts until its replies are in the outbox. */
export interface OpenWake {
  /** The mail in its prompt, and the part of that which is owed a reply. */
  readonly handed: readonly string[];
  readonly owed: readonly string[];
  /** Its run may not exist: the waker writes this first. */
  readonly isStarting?: boolean | undefined;
}

/** A conversation for the next wake to go on with. */
interface Resumable extends Pick<Run, "agent" | "cwd" | "conversation"> {
  /** The most that a run in it may do, since it keeps the words of everyone who wrote to it. 0.1 stored none. */
  readonly permission?: Permission | undefined;
  readonly wasCancelled?: boolean | undefined;
  /** The last run in it failed. */
  readonly hasFailed?: boolean | undefined;
}

export interface Ledger {
  readonly v: 1;
  readonly runs: number;
  /** What its wakes spent under version 0.1. Since then only the spending ledger counts that. */
  readonly tokens: number;
  /** Those of the last hour, oldest first, and always the latest. */
  readonly wakes: readonly Wake[];
  readonly open?: OpenWake | undefined;
  /** What the last wake has left to do: mail to mark read, and replies and notices to send. */
  readonly toMarkRead?: readonly string[] | undefined;
  readonly outbox?: readonly Outgoing[] | undefined;
  /** Unread mail that starts no further run, since its run failed or a limit stopped it. */
  readonly tried: readonly string[];
  /** The part of `tried` that the budget stopped, which is new again once there is room. */
  readonly held?: readonly string[] | undefined;
  /** Unread mail that no wake gets again, since its run was cancelled. */
  readonly withdrawn?: readonly string[] | undefined;
  /** How many runs in a row were killed and started again. */
  readonly restarts?: number | undefined;
  /** Who has been told of a limit since the last wake. */
  readonly told?: readonly string[] | undefined;
  readonly resume?: Resumable | undefined;
  /** Why the latest mail got no reply. */
  readonly problem?: string | undefined;
  readonly problemKind?: "limit" | "failed" | undefined;
  readonly problemAt?: number | undefined;
}

export function ledgerFolder(store: Store, bus: Bus, name: string): string {
  const key = sha256(`${bus.root}\0${fold(name)}`, 32);
  return pathOf(store.dir, "wakes", key);
}

export function readLedger(store: Store, bus: Bus, name: string): Ledger {
  const stored = readStored<Ledger>(pathOf(ledgerFolder(store, bus, name), "ledger.json"));
  return stored ?? { v: 1, runs: 0, tokens: 0, wakes: [], tried: [] };
}

export function recentWakes({ wakes }: Ledger): Wake[] {
  return wakes.filter(({ at }) => at > Date.now() - HOUR_MS);
}

/** A participant that mail wakes, for the one process that may write its ledger. */
export class Sleeper {
  readonly store: Store;
  readonly bus: Bus;
  readonly name: string;
  ledger: Ledger;

  constructor(store: Store, bus: Bus, name: string) {
    this.store = store;
    this.bus = bus;
    this.name = name;
    this.ledger = readLedger(store, bus, name);
  }

  save(change: Partial<Ledger>): void {
    const { store, bus, name } = this;
    const ledger = { ...this.ledger, ...change };
    const text = JSON.stringify({ ...ledger, bus: bus.root, name });
    replace(store, pathOf(ledgerFolder(store, bus, name), "ledger.json"), `${text}\n`);
    this.ledger = ledger;
  }

  get isAskedToRetry(): boolean {
    return exists(retryPath(this.store, this.bus, this.name));
  }

  /** What failed is tried once more, and not in the same conversation. */
  forgetFailures(): void {
    const { tried, problem, resume } = this.ledger;
    if (tried.length > 0 || problem)
      this.save({ tried: [], held: undefined, problem: undefined, resume: resume?.hasFailed ? undefined : resume });
    removeFile(retryPath(this.store, this.bus, this.name));
  }
}

/** Asks the waker that has the ledger to forget its failures. */
export function retryPath(store: Store, bus: Bus, name: string): string {
  return pathOf(ledgerFolder(store, bus, name), "retry");
}

/** Takes the right to write a ledger, and gives the function that returns it. Undefined when a waker has it. */
export function lockLedger(store: Store, bus: Bus, name: string): (() => void) | undefined {
  return tryLongLock(store, pathOf(ensureFolder(store, ledgerFolder(store, bus, name)), "lock"));
}

/** The pid of the live process that may write a ledger. */
export function ledgerOwner(store: Store, bus: Bus, name: string): number | undefined {
  return lockOwner(store, pathOf(ledgerFolder(store, bus, name), "lock"))?.pid;
}
