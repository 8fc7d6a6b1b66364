import { hasFolder, listFolder } from "../../disk/disk.ts";
import { withLock } from "../../disk/lock.ts";
import { replace } from "../../disk/publish.ts";
import { DamagedFile } from "../../disk/read.ts";
import { formatJson } from "../../disk/text.ts";
import { resultOrError } from "../../errors.ts";
import { pathOf } from "../../system/files.ts";
import { plural } from "../../text.ts";
import { readEditedFile } from "../edited-file.ts";
import { type Bus, busPath, participantPath, RUN_ID } from "../layout.ts";
import { keepCopy, quarantine } from "../quarantine.ts";
import { type Finding, findingsOrOk, unreadable } from "../upkeep/finding.ts";
import type { Sweep } from "../upkeep/sweep.ts";
import type { Upkeep } from "../upkeep/upkeep.ts";
import { isName } from "./names.ts";
import { findParticipant, ProfileSchema, readProfile } from "./participants.ts";
import { newState, readState, withState } from "./state.ts";

/** Removes the folders of runs that ended long ago, once no message and no open ask is left in them. */
function cleanEndedRuns(sweep: Sweep): number {
  const { bus } = sweep;
  const isEmpty = (name: string, box: string): boolean =>
    !sweep.list(participantPath(bus, name, box)).some((file) => sweep.has(participantPath(bus, name, box, file)));
  const isSpent = (name: string): boolean =>
    Date.parse(readProfile(bus, name).left_at ?? "") < sweep.before &&
    ["inbox", "archive", "asks"].every((box) => isEmpty(name, box));
  return sweep.each(sweep.list(busPath(bus, "runs")), (name) => {
    if (!RUN_ID.test(name) || !isSpent(name)) return 0;
    if (sweep.dryRun) return 1;
    // A follow-up joins under this lock, so the run cannot come back while its folder is removed.
    return withLock(bus.disk, "participants", () => {
      if (!isSpent(name)) return 0;
      sweep.remove(participantPath(bus, name));
      return 1;
    });
  });
}

function checkParticipants(bus: Bus): readonly Finding[] {
  const folder = busPath(bus, "participants");
  const names = listFolder(bus.disk, folder)
    // What belongs to another site is the relay's to write.
    .filter((name) => isName(name) && resultOrError(() => hasFolder(bus.disk, pathOf(folder, name))) === true)
    // Skips a folder that an unfinished join left, if another spelling of that name has joined.
    .filter((name) => (findParticipant(bus, name) ?? name) === name)
    .sort();
  const findings = names.flatMap((name) => {
    const profile = participantPath(bus, name, "profile.json");
    return [
      ...unreadable(
        () => readState(bus, name),
        () => resetState(bus, name),
      ),
      ...unreadable(
        () => readEditedFile(profile, ProfileSchema),
        () => quarantine(bus, name, profile),
      ),
    ];
  });
  return findingsOrOk(findings, `${plural(names.length, "participant")}, each with a valid state`);
}

function resetState(bus: Bus, name: string): void {
  const path = participantPath(bus, name, "state.json");
  withState(bus, name, (owner) => {
    if (!(resultOrError(() => readState(bus, name)) instanceof DamagedFile)) return;
    keepCopy(bus, name, path);
    replace(bus.disk, path, formatJson(newState(name)), owner.stage());
  });
}

export const participantUpkeep: Upkeep = { checks: { participants: checkParticipants } };

/** Listed apart, since a run's folder can only go after its mail has. */
export const endedRunUpkeep: Upkeep = {
  cleaners: { delegates: { noun: "run folder", clean: cleanEndedRuns } },
};
