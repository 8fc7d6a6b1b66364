import { lstatSync, mkdirSync, realpathSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { newToken, openDisk, pathOf } from "../disk/disk.ts";
import { publishOnce } from "../disk/publish.ts";
import { ABSENT, exists, readText } from "../disk/read.ts";
import { formatJson, parseEditedObject } from "../disk/text.ts";
import { BusError, orProblem, unless } from "../errors.ts";
import { findCheckout, upward } from "./checkout.ts";
import { tooNew } from "./edited-file.ts";
import { BUS_FOLDER, type Bus, MARKER_FILE } from "./layout.ts";
import { checkSubject } from "./message.ts";
import { ensureFormat } from "./upgrade.ts";

interface Marker {
  readonly root: string;
  readonly name: string;
  readonly id: string | undefined;
}

/** The bus at `root`, or the one that `AGENT_BUS_ROOT` names, or the nearest at or above `cwd`. */
export function openBus(root?: string, cwd: string = process.cwd()): Bus {
  const bus = findBus(root, cwd);
  if (bus) return bus;
  throw new BusError(
    "no_bus",
    `No bus in ${cwd} or any folder above it. Make one in your project's top folder with: agent-bus init (or name one with --root DIR)`,
  );
}

/** As `openBus`, but undefined when none was named and none is found. */
export function findBus(root?: string, cwd: string = process.cwd()): Bus | undefined {
  const named = namedRoot(root);
  const marker = named === undefined ? discover(realFolder(cwd)) : namedMarker(resolve(cwd, named));
  return marker && open(marker);
}

/** The folder that `--root` or else the environment names, if either does. */
export function namedRoot(root: string | undefined): string | undefined {
  return root ?? (process.env.AGENT_BUS_ROOT || undefined);
}

function open(marker: Marker): Bus {
  const bus = { ...marker, disk: openDisk(pathOf(marker.root, BUS_FOLDER)) };
  ensureFormat(bus);
  return bus;
}

function realFolder(folder: string): string {
  return unless(ABSENT, () => realpathSync.native(folder)) ?? folder;
}

function namedMarker(folder: string): Marker {
  const root = realFolder(folder);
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
  if (
    marker &&
    uid !== undefined &&
    process.platform !== "win32" &&
    lstatSync(pathOf(marker.root, MARKER_FILE)).uid !== uid
  )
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
  const fields = orProblem(() => parseEditedObject(readText(pathOf(root, MARKER_FILE))));
  return fields instanceof Error ? undefined : fields;
}

export function isMarker(fields: Record<string, unknown>): boolean {
  return typeof fields.v === "number" && typeof fields.name === "string" && typeof fields.created_at === "string";
}

export function markerText(name: string, id = newToken()): string {
  return formatJson({ v: 1, name, id, created_at: new Date().toISOString() });
}

/** Makes a bus in `folder`, or opens the one that is there. In a linked worktree that is the main checkout's. */
export function createBus(folder: string, name?: string): { bus: Bus; created: boolean } {
  if (name !== undefined && !name.trim())
    throw new BusError("invalid_input", "The bus name is blank. Leave it out to use the folder's name.");
  mkdirSync(folder, { recursive: true });
  const here = realFolder(folder);
  const counterpart = inMainCheckout(here);
  const root = counterpart && exists(counterpart) ? counterpart : here;
  const path = pathOf(root, MARKER_FILE);
  if (exists(path) && !readMarker(root))
    throw new BusError(
      "not_a_bus",
      `${path} belongs to another program. Make the bus in another folder: agent-bus init --root DIR`,
    );
  const text = markerText(checkSubject(name ?? (basename(root) || "bus")));
  const created = !exists(path) && publishOnce(openDisk(pathOf(root, BUS_FOLDER)), path, text);
  return { bus: open(namedMarker(root)), created };
}
