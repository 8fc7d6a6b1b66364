import { closeSync, linkSync, lstatSync, openSync, readFileSync, renameSync } from "node:fs";
import { bestEffort, ignoreCodes, systemCode } from "../errors.ts";
import { sleepSync } from "../sleep.ts";
import { exists, retryWhileFileInUse } from "../system/files.ts";
import { createFile, type Disk, flushFile, removeFile, temporaryPath } from "./disk.ts";
import { READ_FLAGS } from "./read.ts";

const LINKS_REFUSED = ["EPERM", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EMLINK", "EXDEV", "EISDIR"];
const RESERVATION_MS = 10_000;

/** Gives the file `from` the new name `to`. False when that name is taken: this is what decides every race. */
export function link(disk: Disk, from: string, to: string): boolean {
  try {
    retryWhileFileInUse(() => linkSync(from, to));
    return true;
  } catch (error) {
    const code = systemCode(error) ?? "";
    if (code === "EEXIST") return false;
    if (LINKS_REFUSED.includes(code)) return copyExclusively(disk, from, to);
    throw error;
  }
}

/** Moves a file or folder, replacing a file at `to`. */
export function rename(from: string, to: string): void {
  retryWhileFileInUse(() => renameSync(from, to));
}

function copyExclusively(disk: Disk, from: string, to: string): boolean {
  const copy = temporaryPath(disk);
  const source = openSync(from, READ_FLAGS);
  try {
    createFile(disk, copy, readFileSync(source), (fd) => flushFile(disk, fd));
    return whileReserved(to, () => {
      if (exists(to)) return false;
      rename(copy, to);
      return true;
    });
  } finally {
    closeSync(source);
    bestEffort(() => removeFile(copy));
  }
}

function whileReserved(target: string, action: () => boolean): boolean {
  const reservation = `${target}.reserved`;
  for (;;) {
    const fd = ignoreCodes(["EEXIST"], () => openSync(reservation, "wx"));
    if (fd !== undefined) {
      closeSync(fd);
      break;
    }
    if (exists(target)) return false;
    // Without links there is no safe takeover, so a reservation left by a crash is broken by its age.
    const made = lstatSync(reservation, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - made) > RESERVATION_MS) removeFile(reservation);
    else sleepSync(2);
  }
  try {
    return action();
  } finally {
    bestEffort(() => removeFile(reservation));
  }
}
