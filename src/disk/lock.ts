import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import { BusError, bestEffort, ignoreCodes, systemCode } from "../errors.ts";
import { sleepSync } from "../sleep.ts";
import { ABSENT, exists, pathOf } from "../system/files.ts";
import { type Disk, ensureFolder, removeFile } from "./disk.ts";
import { LEASE_MS } from "./lease.ts";
import { link, rename } from "./link.ts";
import { fence, Owner, type OwnerCard, ownerStatus, parseCard } from "./owner.ts";
import { DamagedFile, readText } from "./read.ts";

/** `inherited`: taken over from the dead. `alive` and `leased`: another owner has it. */
export type Attempt = "taken" | "inherited" | "alive" | "leased";

const JUDGE_EVERY_MS = 100;
const MAX_WAIT_MS = LEASE_MS + 5_000;

export function isOurs(attempt: Attempt | "gone"): boolean {
  return attempt === "taken" || attempt === "inherited";
}

/** Takes the lock at `path` if it is free or its owner is dead. Its folder must have been ensured. */
export function tryLock(owner: Owner, path: string): Attempt {
  const { disk } = owner;
  for (;;) {
    if (link(disk, owner.card(), path)) return "taken";
    const card = readLock(path);
    if (card === "free") continue;
    const token = card === "torn" ? card : card.token;
    const status = card === "torn" ? "dead" : ownerStatus(disk, token);
    if (status !== "dead") return status;
    const attempt = takeOver(owner, path, token);
    if (attempt) return attempt;
  }
}

// Unlinking a stale lock and linking anew would let two in, so a second lock decides who takes over.
function takeOver(owner: Owner, path: string, deadToken: string): Attempt | undefined {
  const election = `${path}.${deadToken.slice(0, 8)}`;
  const elected = tryLock(owner, election);
  if (!isOurs(elected)) return elected;
  try {
    // Fence before the check: an owner that was only paused could otherwise unlock between check and rename.
    if (deadToken !== "torn" && !fence(owner.disk, deadToken)) return "leased";
    const card = readLock(path);
    if ((typeof card === "string" ? card : card.token) !== deadToken) return undefined;
    // A file cannot be renamed over a folder.
    if (card === "torn" && isFolder(path)) {
      rename(path, owner.stage());
      return undefined;
    }
    const staged = owner.stage();
    link(owner.disk, owner.card(), staged);
    rename(staged, path);
    return "inherited";
  } finally {
    unlock(owner, election);
  }
}

function isFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Releases a lock by moving it into the owner's folder, which fails harmlessly if the owner has been fenced. */
export function unlock(owner: Owner, path: string): void {
  const released = owner.stage();
  ignoreCodes(ABSENT, () => rename(path, released));
  removeFile(released);
}

/** `torn`: a power cut or a person damaged it, so it has no owner. */
function readLock(path: string): OwnerCard | "free" | "torn" {
  try {
    const text = readText(path);
    return text === undefined ? "free" : (parseCard(text) ?? "torn");
  } catch (error) {
    if (error instanceof DamagedFile) return "torn";
    throw error;
  }
}

/** The live owner of a lock, if there is one. Changes nothing. */
export function lockOwner(disk: Disk, path: string): OwnerCard | undefined {
  const card = readLock(path);
  return typeof card === "string" || ownerStatus(disk, card.token) === "dead" ? undefined : card;
}

/** Whether a live owner has the lock. A free one costs a single look. */
export function isLocked(disk: Disk, path: string): boolean {
  return exists(path) && lockOwner(disk, path) !== undefined;
}

/**
 * Runs `action` as the only owner of `locks/NAME`, waiting for its turn.
 * `action` writes through `owner.stage()`, and runs again if it was fenced before a write landed.
 */
export function withLock<T>(disk: Disk, name: string, action: (owner: Owner) => T): T {
  const path = pathOf(disk.dir, "locks", name);
  ensureFolder(disk, dirname(path));
  for (;;) {
    const owner = new Owner(disk);
    try {
      waitForLock(owner, path);
      try {
        return action(owner);
      } finally {
        bestEffort(() => unlock(owner, path));
      }
    } catch (error) {
      if (systemCode(error) !== "ENOENT" || !owner.isFenced()) throw error;
    } finally {
      owner.close();
    }
  }
}

function waitForLock(owner: Owner, path: string): void {
  let card: OwnerCard | undefined;
  let since = Date.now();
  let pause = 0.2;
  while (!isOurs(tryLock(owner, path))) {
    // The time limit starts again with each owner: a busy lock that keeps changing hands is not stuck.
    const current = lockOwner(owner.disk, path);
    if (current?.token !== card?.token) [card, since] = [current, Date.now()];
    if (Date.now() - since > MAX_WAIT_MS) {
      const who = card ? `Process ${card.pid}` : "Another process";
      throw new BusError(
        "locked",
        `${who} has had the lock ${path} for 15 s and may be stopped. Resume or end it, then try again.`,
      );
    }
    // Judging the owner takes some thirty calls, and a crowd that did so at each look would starve it of CPU.
    const judgedAt = Date.now();
    do {
      sleepSync(pause * (0.5 + Math.random()));
      pause = Math.min(pause * 1.5, 10);
      owner.renew();
    } while (Math.abs(Date.now() - judgedAt) < JUDGE_EVERY_MS && exists(path));
  }
}
