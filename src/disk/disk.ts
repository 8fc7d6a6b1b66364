import {
  chmodSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsyncSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { BusError, ignoreCodes } from "../errors.ts";
import { ABSENT, exists, flushFolder, pathOf, retryWhileFileInUse } from "../system/files.ts";

/** A folder tree that we write, with the rules that every file in it follows. */
export interface Disk {
  readonly dir: string;
  /** False skips every flush. */
  readonly durable: boolean;
  /** What we create takes the top folder's mode, so that a private tree stays private and a shared one shared. */
  readonly mode: number;
  /** Set when root works in another user's tree: what it creates is handed to that user. */
  readonly chownTo?: { readonly uid: number; readonly gid: number };
}

export type DiskOptions = Partial<Pick<Disk, "mode" | "durable">>;

const WRITABLE_BY_OTHERS = 0o022;

/** Opens the tree at `dir`, creating that folder with `mode` when it is missing. Its parent must exist. */
export function openDisk(dir: string, { mode = 0o777, durable = true }: DiskOptions = {}): Disk {
  const stats = lstatSync(dir, { throwIfNoEntry: false });
  if (!stats) {
    const { uid, gid } = lstatSync(dirname(dir));
    ignoreCodes(["EEXIST"], () => mkdirSync(dir, mode));
    if (uid !== 0 && process.getuid?.() === 0) ignoreCodes(["EPERM", "EINVAL"], () => lchownSync(dir, uid, gid));
    if (durable) flushFolder(dirname(dir));
    return openDisk(dir, { mode, durable });
  }
  if (!stats.isDirectory()) throw notAFolder(dir);
  const foreign = stats.uid !== 0 && process.getuid?.() === 0;
  return { dir, durable, mode: stats.mode & 0o7777, chownTo: foreign ? { uid: stats.uid, gid: stats.gid } : undefined };
}

function notAFolder(path: string): BusError {
  return new BusError(
    "unsafe_path",
    `${path} must be a real folder, not a symlink or a file. Move it away and try again.`,
  );
}

/** Whether `folder` exists. Refuses a symlink at any level below the top, which could lead out of the tree. */
export function hasFolder(disk: Disk, folder: string): boolean {
  if (folder.length <= disk.dir.length) return true;
  if (!hasFolder(disk, dirname(folder))) return false;
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (stats && !stats.isDirectory()) throw notAFolder(folder);
  return stats !== undefined;
}

/** Whether a file is there. Refuses one that is reached through a symlinked folder. */
export function isInTree(disk: Disk, path: string): boolean {
  return exists(path) && hasFolder(disk, dirname(path));
}

/** The names in a folder of the tree, in no order. Refuses a symlink. */
export function listFolder(disk: Disk, folder: string): string[] {
  return (hasFolder(disk, folder) && ignoreCodes(ABSENT, () => readdirSync(folder))) || [];
}

/** Makes `folder` safe to write in, creating it durably if need be. Every write is preceded by this. */
export function ensureFolder(disk: Disk, folder: string): string {
  if (hasFolder(disk, folder)) return folder;
  const parent = ensureFolder(disk, dirname(folder));
  ignoreCodes(["EEXIST"], () => createFolder(disk, folder));
  flush(disk, parent);
  return folder;
}

export function createFolder(disk: Disk, folder: string): void {
  mkdirSync(folder, disk.mode);
  // Some disks (FAT, shares) have no owners or modes to set.
  ignoreCodes(["EPERM", "EINVAL", "ENOTSUP"], () => {
    if (disk.chownTo) lchownSync(folder, disk.chownTo.uid, disk.chownTo.gid);
    if (disk.mode & WRITABLE_BY_OTHERS) chmodSync(folder, disk.mode);
  });
}

/** Opens a file for writing, never through a symlink. The caller closes the descriptor. */
export function openForWriting(disk: Disk, path: string, flags: number): number {
  const mode = disk.mode & 0o666;
  const fd = openSync(path, flags | constants.O_WRONLY | constants.O_CREAT | (constants.O_NOFOLLOW ?? 0), mode);
  ignoreCodes(["EPERM", "EINVAL", "ENOTSUP"], () => {
    if (disk.chownTo) fchownSync(fd, disk.chownTo.uid, disk.chownTo.gid);
    if (mode & WRITABLE_BY_OTHERS) fchmodSync(fd, mode);
  });
  return fd;
}

/** Writes a new file whole. `whileOpen` may link or flush it before it is closed. */
export function createFile(
  disk: Disk,
  path: string,
  data: string | Uint8Array,
  whileOpen?: (fd: number) => void,
): void {
  const fd = openForWriting(disk, path, constants.O_EXCL);
  try {
    writeFileSync(fd, data);
    whileOpen?.(fd);
  } finally {
    closeSync(fd);
  }
}

export function flushFile(disk: Disk, fd: number): void {
  if (disk.durable) fsyncSync(fd);
}

/** Makes the names in each folder survive a power cut. */
export function flush(disk: Disk, ...folders: string[]): void {
  if (disk.durable) for (const folder of folders) flushFolder(folder);
}

/** Makes a file that another process has linked survive a power cut. */
export function flushStored(disk: Disk, path: string): void {
  flush(disk, path, dirname(path));
}

export function removeFile(path: string): void {
  ignoreCodes(ABSENT, () => retryWhileFileInUse(() => unlinkSync(path)));
}

export function removeTree(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Unique, not secret. */
export function newToken(): string {
  const half = (): string =>
    Math.floor(Math.random() * 2 ** 40)
      .toString(16)
      .padStart(10, "0");
  return half() + half();
}

/** A fresh path under `tmp/`. Its name starts with the time, which tells upkeep its age without a file time. */
export function temporaryPath(disk: Disk): string {
  return pathOf(ensureFolder(disk, pathOf(disk.dir, "tmp")), `${Date.now()}-${newToken()}`);
}
