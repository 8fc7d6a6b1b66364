import { removeFile } from "../../disk/disk.ts";
import { withLock } from "../../disk/lock.ts";
import { replace } from "../../disk/publish.ts";
import { unlessDamaged } from "../../disk/read.ts";
import { formatJson } from "../../disk/text.ts";
import { leaveGroups } from "../groups/changes.ts";
import { releaseHoldsSince } from "../holds/store.ts";
import { type Bus, busPath, participantPath, RUN_ID, runningNames } from "../layout.ts";
import { logEvents } from "../log.ts";
import { releaseTasks } from "../tasks/ending.ts";
import { markWantsApproval } from "./approval-mark.ts";
import { findParticipant, hasLeft, readProfile, requireSpeaker } from "./participants.ts";
import { stopShowingWork } from "./state.ts";

/** What each feature gives up for a participant that has stopped work. Each step is safe to repeat. */
const ENDINGS: readonly ((bus: Bus, name: string, since: number) => unknown)[] = [
  releaseHoldsSince,
  releaseTasks,
  stopShowingWork,
  (bus, name) => markWantsApproval(bus, name, false),
  (bus, name) => RUN_ID.test(name) && leaveGroups(bus, name),
];

/**
 * The one step for a participant that stops, whether its session or run exits or crashes, or it leaves.
 * `since` is when its session began, in epoch milliseconds. What a script took under the name before then stays.
 */
export function endParticipant(bus: Bus, name: string, since = 0): void {
  for (const end of ENDINGS) unlessDamaged(() => end(bus, name, since));
}

/** Ends a participant and marks it as gone: sends to it are refused, and its mail is there if it joins again. */
export function leave(bus: Bus, typed: string): string {
  const known = findParticipant(bus, typed);
  const left = known && hasLeft(bus, known) ? known : undefined;
  // A run that is still listed as running was killed before the last step below.
  if (left && !runningNames(bus).includes(left)) return left;
  const name = left ?? requireSpeaker(bus, typed);
  endParticipant(bus, name);
  withLock(bus.disk, "participants", (owner) => {
    const profile = { v: 1, name, ...readProfile(bus, name), left_at: new Date().toISOString() };
    replace(bus.disk, participantPath(bus, name, "profile.json"), formatJson(profile), owner.stage());
    if (runningNames(bus).includes(name)) removeFile(busPath(bus, "running", name));
  });
  logEvents(bus, [{ op: "leave", name }]);
  return name;
}
