import { withLock } from "../../disk/lock.ts";
import { busPath, participantPath, RUN_ID } from "../layout.ts";
import { readProfile } from "../participants.ts";
import type { Sweep } from "./sweep.ts";

/** Removes the folders of runs that ended long ago, once no message and no open ask is left in them. */
export function cleanEndedRuns(sweep: Sweep): number {
  const { bus } = sweep;
  const isEmpty = (name: string, box: string): boolean =>
    !sweep.list(participantPath(bus, name, box)).some((file) => sweep.has(participantPath(bus, name, box, file)));
  const isSpent = (name: string): boolean =>
    Date.parse(readProfile(bus, name).left_at ?? "") < sweep.before &&
    ["inbox", "archive", "asks"].every((box) => isEmpty(name, box));
  return sweep.each(sweep.list(busPath(bus, "runs")), (name) => {
    if (!RUN_ID.test(name) || !isSpent(name)) return 0;
    if (sweep.dryRun) return 1;
    // A follow-up joins under this lock.
    return withLock(bus.disk, "participants", () => {
      if (!isSpent(name)) return 0;
      sweep.remove(participantPath(bus, name));
      return 1;
    });
  });
}
