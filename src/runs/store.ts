import { chmodSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { tooNew } from "../bus/edited-file.ts";
import { RUN_ID } from "../bus/layout.ts";
import { type AgentsConfig, readConfig } from "../config/config.ts";
import { flushesWrites } from "../config/which-bus.ts";
import { type Disk, openDisk } from "../disk/disk.ts";
import { withLock } from "../disk/lock.ts";
import { replace, replaceUnflushed } from "../disk/publish.ts";
import { readObject } from "../disk/read.ts";
import { BusError, bestEffort, systemCode } from "../errors.ts";
import { exists, pathOf } from "../system/files.ts";
import type { ProcessId } from "../system/processes/identity.ts";
import type { Member } from "../system/processes/row.ts";
import { configPath, stateFolder } from "../system/user-folders.ts";
import type { Run } from "./run.ts";

/** The user's private folder of runs. PROTOCOL.md ("Runs") describes its layout. */
export type Store = Disk;

const PRIVATE = 0o700;

/** For reading: creates nothing. */
export function findStore({ storeDir }: Pick<AgentsConfig, "storeDir">): Store {
  const dir = join(storeDir ?? stateFolder(), "runs");
  return exists(dir) ? openDisk(dir, { durable: flushesWrites() }) : { dir, durable: false, mode: PRIVATE };
}

/** As `findStore`, for a caller that needs nothing else of the config. */
export function findUsersStore(): Store {
  return findStore(exists(configPath()) ? readConfig().agents : {});
}

export function createStore(config: AgentsConfig): Store {
  const store = findStore(config);
  if (exists(store.dir)) {
    // Someone may have made the folder by hand, or restored it from a copy.
    if (store.mode & ~PRIVATE) bestEffort(() => chmodSync(store.dir, PRIVATE));
    return { ...store, mode: PRIVATE };
  }
  return writing(store, () => {
    mkdirSync(dirname(store.dir), { recursive: true, mode: PRIVATE });
    return openDisk(store.dir, { mode: PRIVATE, durable: flushesWrites() });
  });
}

function writing<T>({ dir }: Store, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const code = systemCode(error) ?? "";
    if (!["EROFS", "EACCES", "EPERM"].includes(code)) throw error;
    throw new BusError(
      "io",
      `Cannot write the run store ${dir} (${code}). From a sandboxed shell, use the agents_* tools, which run outside it. Otherwise check the folder's owner, or set agents.storeDir.`,
    );
  }
}

/** Taking and freeing a slot take this lock, so the cap applies across processes. Never touch a bus or run git under it. */
export function withStoreLock<T>(store: Store, action: () => T): T {
  return writing(store, () => withLock(store, "runs", action));
}

/** Owned while a turn of this run starts or ends, however long its bus takes. Take it before the store's lock. */
export function withRunLock<T>(store: Store, id: string, action: () => T): T {
  return writing(store, () => withLock(store, id, action));
}

export function runPaths({ dir }: Store, id: string) {
  const folder = pathOf(dir, id);
  // Output has a folder of its own, so that those who watch for the end are not notified of every event.
  const output = pathOf(folder, "output");
  const turn = pathOf(folder, "turn");
  return {
    folder,
    record: pathOf(folder, "run.json"),
    output,
    events: pathOf(output, "events.jsonl"),
    index: pathOf(output, "events.index"),
    answer: (turnNumber: number): string => pathOf(output, `answer-${turnNumber}.txt`),
    /** What lasts only while a turn runs. */
    turn,
    spec: pathOf(turn, "order.json"),
    environment: pathOf(turn, "environment.json"),
    ending: pathOf(turn, "ending.json"),
    reported: pathOf(turn, "reported"),
    cancel: pathOf(turn, "cancel.json"),
    decision: (request: string): string => pathOf(turn, `decision-${request}.json`),
    approval: pathOf(dir, "approvals", id),
    slot: pathOf(dir, "active", id),
  };
}

export const activeFolder = ({ dir }: Store): string => pathOf(dir, "active");
export const approvalsFolder = ({ dir }: Store): string => pathOf(dir, "approvals");
export const recentPath = ({ dir }: Store): string => pathOf(dir, "recent");

/** Reads a file that only we write. One torn by a power cut counts as missing. */
export function readStored<T extends { v: 1 }>(path: string): T | undefined {
  const stored = readObject(path);
  if (Number(stored?.v) > 1) throw tooNew(path, Number(stored?.v));
  return stored?.v === 1 ? (stored as T) : undefined;
}

/** The record as it is on disk. `currentRun` also notices a dead supervisor. */
export function readRun(store: Store, id: string): Run | undefined {
  const run = RUN_ID.test(id) ? readStored<Run>(runPaths(store, id).record) : undefined;
  return run?.turns?.length ? run : undefined;
}

export function saveRun(store: Store, run: Run): void {
  replace(store, runPaths(store, run.id).record, `${JSON.stringify(run)}\n`);
}

/** A running turn's place under the cap. Its supervisor renews it. */
export interface Slot {
  readonly v: 1;
  readonly supervisor: ProcessId;
  readonly at: number;
  /** The agent and its descendants, for whoever must stop them if the supervisor dies. */
  readonly members: readonly Member[];
}

export function readSlot(store: Store, id: string): Slot | undefined {
  return readStored<Slot>(runPaths(store, id).slot);
}

export function saveSlot(store: Store, id: string, supervisor: ProcessId, members: readonly Member[] = []): void {
  const slot: Slot = { v: 1, supervisor, at: Date.now(), members };
  replaceUnflushed(store, runPaths(store, id).slot, JSON.stringify(slot));
}
