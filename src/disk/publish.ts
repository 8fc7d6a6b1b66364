import { closeSync, constants, writeFileSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { BusError, bestEffort, systemCode } from "../errors.ts";
import { exists } from "../system/files.ts";
import {
  createFile,
  type Disk,
  ensureFolder,
  flush,
  flushFile,
  openForWriting,
  removeFile,
  temporaryPath,
} from "./disk.ts";
import { link, rename } from "./link.ts";

/** Links the staged file at `target`; false when that name is taken. */
export type LinkStaged = (target: string) => boolean;

/**
 * Stages `text`, lets `placeAll` link it under one or more names, then flushes the file and those folders.
 * Linking first wakes readers sooner; a file torn by a power cut was never acknowledged.
 */
export function publish(
  disk: Disk,
  text: string,
  placeAll: (place: LinkStaged) => void,
  staged = temporaryPath(disk),
): void {
  try {
    createFile(disk, staged, text, (fd) => {
      const folders: string[] = [];
      placeAll((target) => {
        const folder = ensureFolder(disk, dirname(target));
        const placed = link(disk, staged, target);
        if (placed) folders.push(folder);
        return placed;
      });
      if (folders.length === 0) return;
      confirm("The message went out, so do not send it again", () => {
        flushFile(disk, fd);
        flush(disk, ...folders);
      });
    });
  } finally {
    bestEffort(() => removeFile(staged));
  }
}

/** Others can see the change by now, so a failed flush is no success, and yet no reason to repeat it. */
function confirm(whatHappened: string, flushAll: () => void): void {
  try {
    flushAll();
  } catch (error) {
    if (!systemCode(error)) throw error;
    throw new BusError(
      "unflushed",
      `${whatHappened}. But the disk did not confirm it (${systemCode(error)}), and a power cut may undo it. Check the disk with: agent-bus doctor`,
    );
  }
}

/** Creates `target` whole and durably, so that not even a power cut tears it. False when it exists. */
export function publishOnce(disk: Disk, target: string, text: string, staged = temporaryPath(disk)): boolean {
  return withFlushedCopy(disk, text, staged, target, () => link(disk, staged, target));
}

/** Swaps in new content. Under a lock, pass `owner.stage()` as `staged`, so that a fenced owner cannot write. */
export function replace(disk: Disk, target: string, text: string, staged = temporaryPath(disk)): void {
  withFlushedCopy(disk, text, staged, target, () => rename(staged, target));
}

/** As `replace`, with no flush: for files whose loss or tearing costs only work. */
export function replaceUnflushed(disk: Disk, target: string, text: string): void {
  replace({ ...disk, durable: false }, target, text);
}

function withFlushedCopy<T>(disk: Disk, text: string, staged: string, target: string, put: () => T): T {
  const folder = ensureFolder(disk, dirname(target));
  try {
    createFile(disk, staged, text, (fd) => flushFile(disk, fd));
    const result = put();
    confirm(`${target} was written`, () => flush(disk, folder));
    return result;
  } finally {
    // Looked for first: it is usually gone, and a process's first thrown error is slow.
    bestEffort(() => exists(staged) && removeFile(staged));
  }
}

/** Adds to the end of a file in one write, which concurrent appenders do not interleave. Not flushed. */
export function append(disk: Disk, target: string, text: string): void {
  ensureFolder(disk, dirname(target));
  writeInPlace(disk, target, constants.O_APPEND, (fd) => writeFileSync(fd, text));
}

/** Writes over the start of a hint, at a fraction of the cost of replacing it. Its folder must have been ensured. */
export function overwrite(disk: Disk, target: string, text: string): void {
  writeInPlace(disk, target, 0, (fd) => writeFileSync(fd, text));
}

/** As `overwrite`, from byte `position` on. */
export function overwriteAt(disk: Disk, target: string, bytes: Uint8Array, position: number): void {
  writeInPlace(disk, target, 0, (fd) => writeSync(fd, bytes, 0, bytes.length, position));
}

function writeInPlace(disk: Disk, target: string, flags: number, write: (fd: number) => void): void {
  // Without O_NONBLOCK, a FIFO in the file's place would block us for ever.
  const fd = openForWriting(disk, target, flags | (constants.O_NONBLOCK ?? 0));
  try {
    write(fd);
  } finally {
    closeSync(fd);
  }
}
