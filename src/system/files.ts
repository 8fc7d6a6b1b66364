import { closeSync, constants, fsyncSync, lstatSync, openSync, readdirSync, statSync } from "node:fs";
import { sep } from "node:path";
import { ignoreCodes, systemCode } from "../errors.ts";
import { sleepSync } from "../sleep.ts";
import { IS_WINDOWS } from "./platform.ts";

const WINDOWS_TRIES = 100;

/** Whether Windows refused a call because some program has the file open, or works in the folder. */
export function isFileInUse(error: unknown): boolean {
  return IS_WINDOWS && ["EPERM", "EACCES", "EBUSY"].includes(systemCode(error) ?? "");
}

/**
 * Windows refuses a call for as long as a reader or a virus scanner has the file open,
 * and keeps the name of a removed file until its last reader has closed it.
 */
export function retryWhileFileInUse<T>(call: () => T): T {
  for (let tries = IS_WINDOWS ? WINDOWS_TRIES : 0; tries > 0; tries--) {
    try {
      return call();
    } catch (error) {
      if (!isFileInUse(error)) throw error;
      sleepSync(10);
    }
  }
  return call();
}

const OR_UNDEFINED = { throwIfNoEntry: false };

export const ABSENT = ["ENOENT", "ENOTDIR"] as const;

/** Unlike existsSync, never takes a failing disk for a missing file. */
export function exists(path: string): boolean {
  try {
    return statSync(path, OR_UNDEFINED) !== undefined;
  } catch (error) {
    if (["EIO", "ESTALE", "ENOMEM"].includes(systemCode(error) ?? "")) throw error;
    return false;
  }
}

/** False for a symlink, too. */
export function isRegularFile(path: string): boolean {
  return ignoreCodes(ABSENT, () => lstatSync(path).isFile()) ?? false;
}

/** The names in a folder, in no order. A missing folder is an empty one, since copies drop empty folders. */
export function listNames(folder: string): string[] {
  return exists(folder) ? (ignoreCodes(ABSENT, () => readdirSync(folder)) ?? []) : [];
}

/** Joins names that are already known to be safe. Far cheaper than path.join, which normalises. */
export function pathOf(...parts: string[]): string {
  return parts.join(sep);
}

export function flushFolder(folder: string): void {
  // Windows flushes only what is open for writing; NTFS journals its names.
  if (IS_WINDOWS) return;
  const fd = openSync(folder, constants.O_RDONLY);
  try {
    ignoreCodes(["EINVAL", "ENOTSUP"], () => fsyncSync(fd));
  } finally {
    closeSync(fd);
  }
}
