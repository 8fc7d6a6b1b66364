// Who may enter the bus folder. What is created in it takes the folder's mode.

import { accessSync, chmodSync, constants, lstatSync, readdirSync } from "node:fs";
import { type Disk, type DiskOptions, openDisk } from "../disk/disk.ts";
import { BusError, ignoreCodes, resultOrError } from "../errors.ts";
import { ABSENT, pathOf } from "../system/files.ts";
import { HAS_FILE_MODES } from "../system/platform.ts";
import { BUS_FOLDER, MARKER_FILE } from "./layout.ts";

const PRIVATE = 0o700;
/** With the setgid bit, so that what any member creates belongs to the bus's group. */
const SHARED = 0o2770;
/** The file is another user's, or its disk is read-only or has no modes. */
const MODE_IS_FIXED = ["EPERM", "EACCES", "EROFS", "ENOTSUP", "EINVAL"];

/** Opens the bus folder of `root`, and makes it private unless someone made it writable for others. */
export function openBusFolder(root: string, options: DiskOptions): Disk {
  const disk = openDisk(pathOf(root, BUS_FOLDER), { ...options, mode: PRIVATE });
  if (!HAS_FILE_MODES) return disk;
  if ((disk.mode & 0o077) === 0) return refuseIfClosed(root, disk);
  if (isSharedOnPurpose(disk)) return disk;
  const mode = disk.mode & PRIVATE;
  ignoreCodes(MODE_IS_FIXED, () => chmodSync(disk.dir, mode));
  return { ...disk, mode };
}

function isSharedOnPurpose({ dir, mode }: Disk): boolean {
  if ((mode & 0o022) === 0) return false;
  // Ubuntu and Fedora give each user a group of their own and the umask 002, so every new folder has this mode.
  const { uid, gid } = lstatSync(dir);
  return !(mode === 0o775 && uid === gid && process.umask() === 0o002);
}

export function refuseIfClosed(root: string, disk: Disk): Disk {
  const isOpen = !(resultOrError(() => accessSync(disk.dir, constants.X_OK)) instanceof Error);
  if (isOpen) return disk;
  const { uid, gid } = lstatSync(disk.dir);
  if (uid === process.getuid?.()) return disk;
  throw new BusError(
    "foreign_bus",
    disk.mode & 0o070
      ? `The bus at ${root} is shared with group ${gid}, which you are not in. Its owner can choose another there with: chgrp -R GROUP ${BUS_FOLDER} && agent-bus init --shared`
      : `The bus at ${root} is private to another user, who can open it to a group with: agent-bus init --shared`,
  );
}

/** For a file that lies in the project and contains no mail: others may read it, as they may the project's own. */
export function forProjectFile(disk: Disk): Disk {
  return { ...disk, mode: disk.mode | 0o044 };
}

/** Opens the bus folder and all that is in it to its group, and to nobody else. */
export function shareWithGroup(root: string, { dir, mode }: Disk): void {
  if (!HAS_FILE_MODES)
    throw new BusError("invalid_input", "On Windows, share the .agent-bus folder through its security settings.");
  if (mode !== SHARED) chmodSync(dir, SHARED);
  // A strict umask has kept the group from reading it.
  const marker = pathOf(root, MARKER_FILE);
  const stats = lstatSync(marker, { throwIfNoEntry: false });
  if (stats?.isFile()) ignoreCodes(MODE_IS_FIXED, () => chmodSync(marker, stats.mode | 0o044));
  const folders = [dir];
  for (const folder of folders) {
    for (const entry of ignoreCodes([...ABSENT, "EACCES", "EPERM"], () =>
      readdirSync(folder, { withFileTypes: true }),
    ) ?? []) {
      const path = pathOf(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      if (entry.isDirectory() || entry.isFile())
        ignoreCodes([...ABSENT, ...MODE_IS_FIXED], () => chmodSync(path, entry.isFile() ? SHARED & 0o666 : SHARED));
    }
  }
}
