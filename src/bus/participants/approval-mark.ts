// Lets `list` say that a run waits for the person without opening the run store. The approval itself is never on the bus.

import { isInTree, removeFile } from "../../disk/disk.ts";
import { append } from "../../disk/publish.ts";
import { exists } from "../../system/files.ts";
import { type Bus, participantPath } from "../layout.ts";

const markOf = (bus: Bus, name: string): string => participantPath(bus, name, "wants-approval");

export function wantsApproval(bus: Bus, name: string): boolean {
  return exists(markOf(bus, name));
}

export function markWantsApproval(bus: Bus, name: string, wants: boolean): void {
  if (wants) append(bus.disk, markOf(bus, name), "");
  else if (isInTree(bus.disk, markOf(bus, name))) removeFile(markOf(bus, name));
}
