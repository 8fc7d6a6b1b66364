import { accessSync, constants, linkSync, readdirSync, statfsSync, writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { createFile, ensureFolder, flushFile, removeTree, temporaryPath } from "../../disk/disk.ts";
import { resultOrError } from "../../errors.ts";
import { watchPath } from "../../system/calls.ts";
import { pathOf } from "../../system/files.ts";
import { networkDiskKind } from "../../system/network-disk.ts";
import { IS_LINUX } from "../../system/platform.ts";
import type { Bus } from "../layout.ts";
import { quarantine } from "../quarantine.ts";
import { type Finding, findingsOrOk } from "./finding.ts";

const WATCH_PATIENCE_MS = 3_000;
const PROBE_MS = 100;
const LOW_SPACE_BYTES = 50 * 1024 * 1024;
const LOCAL_DISK = "Keep the bus on a local disk; to join machines, use: agent-bus relay";

/** Tries a real write, link and watch. */
export async function checkDisk(bus: Bus): Promise<readonly Finding[]> {
  const { disk } = bus;
  const folder = ensureFolder(disk, temporaryPath(disk));
  const findings: Finding[] = [];
  const warn = (detail: string, cure: string): unknown => findings.push({ status: "warn", detail, cure });
  try {
    const file = pathOf(folder, "probe");
    createFile(disk, file, "probe\n", (fd) => flushFile(disk, fd));
    if (!(await isSeen(folder, () => writeFileSync(file, "probe\n"))))
      warn(
        "changes cannot be watched, so waiting polls and may take up to a second",
        IS_LINUX
          ? "Raise fs.inotify.max_user_instances and max_user_watches."
          : "A sandbox or a network disk does this. Run doctor outside the sandbox, or use a local disk.",
      );
    const refusal = resultOrError(() => linkSync(file, pathOf(folder, "link")));
    if (refusal instanceof Error)
      warn(
        "this disk has no hard links: messages are copied, and a process paused for over 10 s may let a second one in",
        LOCAL_DISK,
      );
  } finally {
    removeTree(folder);
  }
  const space = resultOrError(() => statfsSync(disk.dir));
  const network = networkDiskKind(disk.dir);
  if (network)
    warn(
      `the bus is on a network or shared disk (${network}), whose caches can delay mail and mislead locks`,
      LOCAL_DISK,
    );
  if (!(space instanceof Error) && space.blocks > 0 && space.bavail * space.bsize < LOW_SPACE_BYTES)
    warn("the disk has less than 50 MiB free", "Free some space; agent-bus gc helps.");
  if (!disk.durable)
    warn("AGENT_BUS_FSYNC=0 is set, so a power cut may lose mail", "Unset it, unless this bus is throwaway.");
  return findingsOrOk(findings, "writing, linking and watching work");
}

async function isSeen(folder: string, change: () => void): Promise<boolean> {
  const watcher = resultOrError(() => watchPath(folder));
  if (watcher instanceof Error) return false;
  const event = new Promise<boolean>((resolve) => {
    watcher.on("change", () => resolve(true)).on("error", () => resolve(false));
  });
  try {
    // The change is repeated, since a watch may start late.
    for (let waited = 0; waited < WATCH_PATIENCE_MS; waited += PROBE_MS) {
      change();
      const seen = await Promise.race([event, delay(PROBE_MS, undefined)]);
      if (seen !== undefined) return seen;
    }
    return false;
  } finally {
    watcher.close();
  }
}

/** The folders of the layout, as paths below the bus folder. */
const FOLDER =
  /^(tmp|locks|holds|log|answers|deleted|quarantine|replies|tasks|tasks\/(ended|earlier|texts)|participants|groups|participants\/[^/]+\/(inbox|archive|claims|asks)|groups\/[^/]+\/(order|broadcast))$/;
/** The folders that contain folders of the layout. */
const PARENT = /^(participants|groups)(\/[^/]+)?$/;

/** Finds symlinks, which we never follow, and files that stand where a folder belongs. */
export function checkLayout(bus: Bus): readonly Finding[] {
  const misfits = (parts: string[]): Finding[] =>
    readdirSync(pathOf(bus.disk.dir, ...parts), { withFileTypes: true }).flatMap((entry): Finding[] => {
      const place = [...parts, entry.name];
      const path = pathOf(bus.disk.dir, ...place);
      if (
        entry.isDirectory() &&
        resultOrError(() => accessSync(path, constants.R_OK | constants.W_OK | constants.X_OK))
      )
        return [
          {
            status: "fault",
            detail: `${path} is closed to this user`,
            cure: "Correct its owner and permissions; in a sandbox, allow writes to .agent-bus/.",
          },
        ];
      if (entry.isDirectory()) return PARENT.test(place.join("/")) ? misfits(place) : [];
      if (!entry.isSymbolicLink() && !FOLDER.test(place.join("/"))) return [];
      const detail = `${path} is ${entry.isSymbolicLink() ? "a symlink, which is never followed" : "a file where a folder belongs"}`;
      // The quarantine cannot be moved into itself.
      if (place[0] === "quarantine") return [{ status: "fault", detail, cure: "Move it away." }];
      return [{ status: "fault", detail, fix: () => quarantine(bus, "bus", path) }];
    });
  return findingsOrOk(misfits([]), "no symlinks or misplaced files");
}
