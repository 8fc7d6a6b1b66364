import { lstatSync, mkdirSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { type DiskOptions, newToken, openDisk } from "../disk/disk.ts";
import { publishOnce } from "../disk/publish.ts";
import { readText } from "../disk/read.ts";
import { formatJson, parseEditedObject } from "../disk/text.ts";
import { BusError, resultOrError } from "../errors.ts";
import { exists, pathOf } from "../system/files.ts";
import { findCheckout } from "../system/git/checkout.ts";
import { realPath, upward } from "../system/paths.ts";
import { HAS_FILE_MODES } from "../system/platform.ts";
import { tooNew } from "./edited-file.ts";
import { BUS_FOLDER, type Bus, MARKER_FILE } from "./layout.ts";
import { checkSubject } from "./mail/message.ts";
import { ensureFormat } from "./upgrade.ts";

interface Marker {
  readonly root: string;
  readonly name: string;
  readonly id: string | undefined;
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

function open(marker: Marker, options: DiskOptions): Bus {
  const bus = { ...marker, disk: openDisk(pathOf(marker.root, BUS_FOLDER), options) };
  ensureFormat(bus);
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
  const uid = process.getuid?.();
  if (marker && uid !== undefined && HAS_FILE_MODES && lstatSync(pathOf(marker.root, MARKER_FILE)).uid !== uid)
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

/** Other programs have files called bus.json too. Ours has our fields, or our folder beside it. */
function readMarker(root: string): Marker | undefined {
  const path = pathOf(root, MARKER_FILE);
  if (!exists(path)) return undefined;
  const fields = readMarkerFields(root) ?? {};
  if (!isMarker(fields) && !exists(pathOf(root, BUS_FOLDER))) return undefined;
  if (typeof fields.v === "number" && fields.v > 1) throw tooNew(path, fields.v);
  const name = typeof fields.name === "string" ? fields.name : basename(root);
  return { root, name, id: typeof fields.id === "string" ? fields.id : undefined };
}

export function readMarkerFields(root: string): Record<string, unknown> | undefined {
  const fields = resultOrError(() => parseEditedObject(readText(pathOf(root, MARKER_FILE))));
  return fields instanceof Error ? undefined : fields;
}

export function isMarker(fields: Record<string, unknown>): boolean {
  return typeof fields.v === "number" && typeof fields.name === "string" && typeof fields.created_at === "string";
}

export function markerText(name: string, id = newToken()): string {
  return formatJson({ v: 1, name, id, created_at: new Date().toISOString() });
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
  const counterpart = inMainCheckout(here);
  const root = counterpart && exists(counterpart) ? counterpart : here;
  const path = pathOf(root, MARKER_FILE);
  if (exists(path) && !readMarker(root))
    throw new BusError(
      "not_a_bus",
      `${path} belongs to another program. Make the bus in another folder: agent-bus init --root DIR`,
    );
  const text = markerText(checkSubject(name ?? (basename(root) || "bus")));
  const created = !exists(path) && publishOnce(openDisk(pathOf(root, BUS_FOLDER), options), path, text);
  return { bus: busAt(root, options), created };
}
