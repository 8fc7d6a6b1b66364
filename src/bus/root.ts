import { lstatSync, mkdirSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { type DiskOptions, newToken, removeFile, temporaryPath } from "../disk/disk.ts";
import { publishOnce, replace } from "../disk/publish.ts";
import { readObject, readText } from "../disk/read.ts";
import { formatJson, parseEditedObject } from "../disk/text.ts";
import { BusError, resultOrError } from "../errors.ts";
import { exists, listNames, pathOf } from "../system/files.ts";
import { findCheckout, noteMainCheckout } from "../system/git/checkout.ts";
import { realPath, upward } from "../system/paths.ts";
import { HAS_FILE_MODES } from "../system/platform.ts";
import { tooNew } from "./edited-file.ts";
import { BUS_FOLDER, type Bus, busPath, FORMAT_FILE, MARKER_FILE, MOVED_FILE } from "./layout.ts";
import { checkSubject } from "./mail/message.ts";
import { forProjectFile, openBusFolder, refuseIfClosed } from "./privacy.ts";
import { ensureFormat } from "./upgrade.ts";

interface Marker {
  /** The file that marks the bus. */
  readonly path: string;
  readonly root: string;
  readonly name: string;
  readonly id: string | undefined;
  readonly isHome: boolean;
}

/** The bus whose root is `folder`. Throws when there is none. */
export function busAt(folder: string, options: DiskOptions): Bus {
  return open(namedMarker(folder), options);
}

/** The nearest bus at or above `folder`. */
export function nearestBus(folder: string, options: DiskOptions): Bus | undefined {
  const marker = discover(realPath(folder) ?? folder);
  return marker && open(marker, options);
}

export function isBusInUse(root: string): boolean {
  return readMarker(root) !== undefined && !hasMoved(root);
}

function hasMoved(root: string): boolean {
  return exists(pathOf(root, BUS_FOLDER, MOVED_FILE));
}

/** False once the bus has moved, or its folder has been deleted, as by `git clean -fdx`. A process that stays must then open the bus again. */
export function isStillThere(bus: Bus): boolean {
  return exists(busPath(bus, FORMAT_FILE)) && !hasMoved(bus.root);
}

function open({ root, name, id, isHome }: Marker, options: DiskOptions): Bus {
  const bus = { root, name, id, isHome, disk: openBusFolder(root, options) };
  try {
    ensureFormat(bus);
  } catch (error) {
    refuseIfClosed(root, bus.disk);
    throw error;
  }
  return bus;
}

function namedMarker(folder: string): Marker {
  const root = realPath(folder) ?? folder;
  const marker = readMarker(inMainCheckout(root) ?? root) ?? readMarker(root);
  if (marker) return marker;
  throw new BusError(
    "no_bus",
    `No bus at ${folder}. Check --root and AGENT_BUS_ROOT, or make one with: agent-bus init --root ${folder}`,
  );
}

function discover(folder: string): Marker | undefined {
  const counterpart = inMainCheckout(folder);
  const marker = (counterpart && nearestMarker(counterpart)) || nearestMarker(folder);
  if (marker && hasMoved(marker.root)) return undefined;
  const uid = process.getuid?.();
  if (marker && uid !== undefined && HAS_FILE_MODES && lstatSync(marker.path).uid !== uid)
    throw new BusError(
      "foreign_bus",
      `The bus at ${marker.root} belongs to another user. If you trust it, name it: --root ${marker.root} (or set AGENT_BUS_ROOT)`,
    );
  return marker;
}

function inMainCheckout(folder: string): string | undefined {
  const checkout = findCheckout(folder);
  return checkout?.main && join(checkout.main, relative(checkout.top, folder));
}

function nearestMarker(folder: string): Marker | undefined {
  for (const at of upward(folder)) {
    const marker = readMarker(at);
    if (marker) return marker;
  }
  return undefined;
}

function readMarker(root: string): Marker | undefined {
  const path = pathOf(root, MARKER_FILE);
  const hasFile = exists(path);
  const fields = (hasFile && readMarkerFields(root)) || {};
  if (typeof fields.v === "number" && fields.v > 1 && (isMarker(fields) || hasBusFolder(root)))
    throw tooNew(path, fields.v);
  if (isMarker(fields)) return markerFrom(root, path, fields);
  const format = pathOf(root, BUS_FOLDER, FORMAT_FILE);
  if (exists(format)) return markerFrom(root, format, { ...readObject(format), home: false, ...fields });
  // Other programs have files called bus.json too. Only a damaged one of ours has our folder beside it.
  return hasFile && hasBusFolder(root) ? markerFrom(root, path, fields) : undefined;
}

/** An empty one marks nothing: it is made in every checkout for the sake of a host's sandbox. */
function hasBusFolder(root: string): boolean {
  return listNames(pathOf(root, BUS_FOLDER)).length > 0;
}

function markerFrom(root: string, path: string, { name, id, home }: Record<string, unknown>): Marker {
  return {
    root,
    path,
    name: typeof name === "string" ? name : basename(root),
    id: typeof id === "string" ? id : undefined,
    isHome: home === true,
  };
}

export function readMarkerFields(root: string): Record<string, unknown> | undefined {
  const fields = resultOrError(() => parseEditedObject(readText(pathOf(root, MARKER_FILE))));
  return fields instanceof Error ? undefined : fields;
}

export function isMarker(fields: Record<string, unknown>): boolean {
  return typeof fields.v === "number" && typeof fields.name === "string" && typeof fields.created_at === "string";
}

function markerText(name: string, isHome: boolean | undefined, id = newToken()): string {
  return formatJson({ v: 1, name, id, home: isHome || undefined, created_at: new Date().toISOString() });
}

/** Writes bus.json anew, with the name and id that the bus has. */
export function restoreMarker({ root, name, id, isHome, disk }: Bus): void {
  replace(forProjectFile(disk), pathOf(root, MARKER_FILE), markerText(name, isHome, id), temporaryPath(disk));
}

/** It has no checkout to follow, even where the user's home folder is a repository. */
export function makeHomeBus(folder: string, options: DiskOptions): { bus: Bus; created: boolean } {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const root = realPath(folder) ?? folder;
  const disk = openBusFolder(root, options);
  const created = publishOnce(disk, pathOf(root, MARKER_FILE), markerText("home", true), temporaryPath(disk));
  return { bus: homeBusAt(root, options) as Bus, created };
}

export function homeBusAt(folder: string, options: DiskOptions): Bus | undefined {
  const root = realPath(folder);
  const marker = root && readMarker(root);
  return marker ? open({ ...marker, isHome: true }, options) : undefined;
}

/** Makes a bus in `folder`, or opens the one that is there. In a linked worktree that is the main checkout's. */
export function makeBus(
  folder: string,
  name: string | undefined,
  options: DiskOptions,
): { bus: Bus; created: boolean } {
  if (name !== undefined && !name.trim())
    throw new BusError("invalid_input", "The bus name is blank. Leave it out to use the folder's name.");
  mkdirSync(folder, { recursive: true });
  const here = realPath(folder) ?? folder;
  noteMainCheckout(here);
  const counterpart = inMainCheckout(here);
  const root = counterpart && exists(counterpart) ? counterpart : here;
  const path = pathOf(root, MARKER_FILE);
  // Looked for first, so that the file of an init that runs beside this one is not taken for another program's.
  const hadFile = exists(path);
  const marker = readMarker(root);
  // To ask for a bus here is to come back from the home bus.
  if (marker && hasMoved(root)) removeFile(pathOf(root, BUS_FOLDER, MOVED_FILE));
  if (marker) return { bus: open(marker, options), created: false };
  if (hadFile)
    throw new BusError(
      "not_a_bus",
      `${path} belongs to another program. Make the bus in another folder: agent-bus init --root DIR`,
    );
  const text = markerText(checkSubject(name ?? (basename(root) || "bus")), false);
  const disk = openBusFolder(root, options);
  const created = publishOnce(forProjectFile(disk), path, text, temporaryPath(disk));
  return { bus: busAt(root, options), created };
}
