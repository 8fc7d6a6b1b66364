// A hint that something may need the person. Whoever can start programs next looks, and tells them what is new.

import { isInTree, removeFile } from "../../disk/disk.ts";
import { append } from "../../disk/publish.ts";
import { bestEffort } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { type Bus, busPath } from "../layout.ts";

const pathOf = (bus: Bus): string => busPath(bus, "wake", "person");

export function flagPerson(bus: Bus): void {
  bestEffort(() => append(bus.disk, pathOf(bus), ""));
}

export function isPersonFlagged(bus: Bus): boolean {
  return exists(pathOf(bus));
}

export function clearPersonFlag(bus: Bus): void {
  if (isInTree(bus.disk, pathOf(bus))) removeFile(pathOf(bus));
}
