import { relative, sep } from "node:path";
import { type Disk, listFolder } from "../disk/disk.ts";
import { pathOf } from "../system/files.ts";

export const MARKER_FILE = "bus.json";
export const BUS_FOLDER = ".agent-bus";
/** In the bus folder. It marks a bus too, since `git stash -u` and `git clean` take away an untracked bus.json. */
export const FORMAT_FILE = "format.json";

/** In the bus folder of a project that has moved to the home bus. Only `--root` opens such a bus. */
export const MOVED_FILE = "moved";

/** An open bus. */
export interface Bus {
  /** The real path of the folder that contains the bus folder. */
  readonly root: string;
  readonly name: string;
  /** Shared by every clone of a committed bus.json. */
  readonly id: string | undefined;
  readonly disk: Disk;
  /** It serves every folder that has no bus of its own, and its root is no project. */
  readonly isHome?: boolean;
  /** What an error can add about a name that is not on this bus. */
  whereElseIs?(name: string): string;
}

export function busPath(bus: Bus, ...parts: string[]): string {
  return pathOf(bus.disk.dir, ...parts);
}

/** A folder as the bus stores it: with `/`, and from the root unless this is the home bus. */
export function folderOnBus(bus: Bus, folder: string): string {
  return (bus.isHome ? folder : relative(bus.root, folder)).replaceAll(sep, "/") || ".";
}

/** A run's id is its name. */
export const RUN_ID = /^run-[0-9a-f]{8}$/;

/** Runs lie apart, so that the thousands that have ended are in nobody's way. */
export function participantPath(bus: Bus, name: string, ...parts: string[]): string {
  return busPath(bus, RUN_ID.test(name) ? "runs" : "participants", name, ...parts);
}

/** The runs that have joined and not left. */
export function runningNames(bus: Bus): string[] {
  return listFolder(bus.disk, busPath(bus, "running")).filter((name) => RUN_ID.test(name));
}

/** The lock of the one process that runs a participant's agent for its mail. */
export function wakerPath(bus: Bus, name: string): string {
  return participantPath(bus, name, "waker");
}

export function groupPath(bus: Bus, group: string, ...parts: string[]): string {
  return busPath(bus, "groups", group, ...parts);
}

export function orderPath(bus: Bus, group: string, number: number): string {
  return groupPath(bus, group, "order", String(number));
}

export function answerPath(bus: Bus, askId: string): string {
  return busPath(bus, "answers", `${askId}.json`);
}

/** Leaves out what editors and file managers drop into folders: `.DS_Store`, `._x.json`, `x.json~`, `#x.json#`. */
export function isMessageFile(file: string): boolean {
  return file.endsWith(".json") && !file.startsWith(".") && !file.startsWith("~");
}
