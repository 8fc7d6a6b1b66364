import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Disk, openDisk } from "../disk/disk.ts";
import { stateFolder } from "../system/user-folders.ts";
import { flushesWrites } from "./which-bus.ts";

const PRIVATE = 0o700;

/** A folder of the user's private store, which a host's sandbox cannot write. For reading: creates nothing. */
export function privatePath(folder: string, ...parts: string[]): string {
  return join(stateFolder(), folder, ...parts);
}

/** As `privatePath`, for writing. Creates the folder, which only this user can enter. */
export function openPrivateFolder(folder: string): Disk {
  mkdirSync(stateFolder(), { recursive: true, mode: PRIVATE });
  return openDisk(privatePath(folder), { mode: PRIVATE, durable: flushesWrites() });
}
