import { listFolder } from "../../disk/disk.ts";
import { exists, listNames, pathOf } from "../../system/files.ts";
import { plural } from "../../text.ts";
import { type Bus, busPath, MARKER_FILE } from "../layout.ts";
import { isAddress } from "../participants/names.ts";
import { keepCopy } from "../quarantine.ts";
import { isMarker, readMarkerFields, restoreMarker } from "../root.ts";
import { checkDisk, checkLayout } from "./disk-checks.ts";
import { type Finding, findingsOrOk } from "./finding.ts";
import { checkLocks, checkTemporaries, cleanLeftovers } from "./leftovers.ts";
import { cleanLogs } from "./old-logs.ts";
import type { Upkeep } from "./upkeep.ts";

function checkRoot(bus: Bus): readonly Finding[] {
  const path = pathOf(bus.root, MARKER_FILE);
  const well: Finding = { status: "ok", detail: `bus ${bus.name} in ${bus.root}` };
  if (isMarker(readMarkerFields(bus.root) ?? {})) return [well];
  if (!exists(path)) {
    const detail = `${path} is missing, so release 0.1 and clones do not find this bus`;
    const cure = "If git stash took it, git stash pop brings it back. Otherwise run: agent-bus doctor --fix";
    return [well, { status: "warn", detail, cure, fix: () => restoreMarker(bus) }];
  }
  const fix = (): void => {
    keepCopy(bus, "bus", path);
    restoreMarker(bus);
  };
  const detail = `${path} is damaged: it should be JSON with "v", "name" and "created_at"`;
  const cure = "Restore it, to keep the bus's name and id; or write a new one with: agent-bus doctor --fix";
  return [well, { status: "fault", detail, cure, fix }];
}

function checkQuarantine(bus: Bus): readonly Finding[] {
  const folder = busPath(bus, "quarantine");
  const owners = listFolder(bus.disk, folder).filter(isAddress);
  const findings = owners.flatMap((owner): Finding[] => {
    const files = listNames(pathOf(folder, owner)).filter((file) => !file.startsWith("."));
    if (files.length === 0) return [];
    const detail = `${plural(files.length, "damaged file")} set aside in ${pathOf(folder, owner)}, such as ${files[0]}`;
    return [{ status: "warn", detail, cure: "Take from them what you need, then delete them." }];
  });
  return findingsOrOk(findings, "no file has been set aside");
}

/** Comes first, since the other checks need a folder that works. */
export const folderUpkeep: Upkeep = { checks: { root: checkRoot, layout: checkLayout, disk: checkDisk } };

/** Comes after the features, whose cleaners take locks of their own. */
export const leftoverUpkeep: Upkeep = {
  checks: { locks: checkLocks, temporary: checkTemporaries, quarantine: checkQuarantine },
  cleaners: {
    logs: { noun: "daily log", clean: cleanLogs },
    leftovers: { noun: "leftover file", clean: cleanLeftovers },
  },
};
