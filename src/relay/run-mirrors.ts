// Runs come and go by the thousand, so their mirrors must go too.

import { leaveGroups } from "../bus/groups/changes.ts";
import { type Bus, participantPath } from "../bus/layout.ts";
import { isRunAddress } from "../bus/participants/ended-runs.ts";
import { hasLeft, readProfile } from "../bus/participants/participants.ts";
import { outboxes } from "../bus/sites/sites.ts";
import type { Sweep } from "../bus/upkeep/sweep.ts";
import { writeMirrorProfile } from "./mirror.ts";

export function runMirrors(bus: Bus): string[] {
  return outboxes(bus).filter(isRunAddress);
}

export function endRunMirror(bus: Bus, name: string): void {
  if (hasLeft(bus, name)) return;
  leaveGroups(bus, name);
  writeMirrorProfile(bus, name, new Date().toISOString());
}

/** Removes the mirrors of runs that ended before the sweep's cut-off, and in which no message or open ask is left. */
export function cleanRunMirrors(sweep: Sweep): number {
  const { bus } = sweep;
  const isEmpty = (name: string, box: string): boolean =>
    !sweep.list(participantPath(bus, name, box)).some((file) => sweep.has(participantPath(bus, name, box, file)));
  return sweep.each(runMirrors(bus), (name) => {
    const isOld = Date.parse(readProfile(bus, name).left_at ?? "") < sweep.before;
    if (!isOld || !["inbox", "archive", "asks"].every((box) => isEmpty(name, box))) return 0;
    // The state goes first: without it nothing can be sent here, however much of the rest a crash leaves.
    for (const part of [["state.json"], []]) sweep.remove(participantPath(bus, name, ...part));
    return 1;
  });
}
