import { realpathSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { createFile, ensureFolder, flushFile, newToken, removeFile } from "../../disk/disk.ts";
import { rename } from "../../disk/link.ts";
import { withLock } from "../../disk/lock.ts";
import { readText } from "../../disk/read.ts";
import { bestEffort } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { findCheckout, findLinkedWorktree } from "../../system/git/checkout.ts";
import { setExcluded } from "../../system/git/exclude.ts";
import { isHomeOrAbove, upward } from "../../system/paths.ts";
import { type Bus, busPath } from "../layout.ts";
import { forProjectFile } from "../privacy.ts";
import { sameName } from "./names.ts";

const PEER_FILE = ".bus-peer";

/** The names that joined from one folder. More than one is ambiguous. */
interface PeerFile {
  readonly path: string;
  readonly names: string[];
}

function readNames(path: string): string[] {
  const lines = (readText(path) ?? "").split(/[\r\n]+/).map((line) => line.replace(/#.*/, "").trim());
  return lines.filter((name, index) => name && lines.findIndex((other) => sameName(other, name)) === index);
}

/** The home bus writes nothing into a project. It keeps each folder's file under that folder's path in `folders/`. */
function peerFileFor(bus: Bus, folder: string): string {
  if (!bus.isHome) return join(folder, PEER_FILE);
  return busPath(
    bus,
    "folders",
    ...folder
      .split(sep)
      .filter(Boolean)
      .map((part) => part.replace(/:$/, "")),
    PEER_FILE,
  );
}

/** The nearest `.bus-peer`, looking no higher than the bus root, or the top of a linked worktree. */
export function findPeerFile(bus: Bus, cwd: string): PeerFile | undefined {
  const start = realpathSync.native(cwd);
  if (bus.isHome) return findOnHomeBus(bus, start);
  let worktreeTop: string | false | undefined;
  for (const folder of upward(start)) {
    const path = join(folder, PEER_FILE);
    if (exists(path)) return { path, names: readNames(path) };
    worktreeTop ??= findLinkedWorktree(start)?.top ?? false;
    if (folder === bus.root || folder === worktreeTop) break;
  }
  return undefined;
}

/** A name given in `~` or `~/code` does not reach into the repositories below it. */
function findOnHomeBus(bus: Bus, start: string): PeerFile | undefined {
  const top = findCheckout(start)?.top;
  for (const folder of upward(start)) {
    const path = peerFileFor(bus, folder);
    if (exists(path)) return folder === start || !isHomeOrAbove(folder) ? { path, names: readNames(path) } : undefined;
    if (folder === top) break;
  }
  return undefined;
}

/** Records that `name` works in `folder`, beside any other name unless `alone`. */
export function rememberName(bus: Bus, folder: string, name: string, alone: boolean): PeerFile {
  const path = peerFileFor(bus, bus.isHome ? realpathSync.native(folder) : folder);
  return withLock(bus.disk, "peer-files", () => {
    const before = alone ? [] : readNames(path);
    if (before.some((other) => sameName(other, name))) return { path, names: before };
    const names = [...before, name];
    if (bus.isHome) ensureFolder(bus.disk, dirname(path));
    writeNames(bus, path, names);
    const checkout = !bus.isHome && findCheckout(folder);
    if (checkout) bestEffort(() => setExcluded(checkout, PEER_FILE, true));
    return { path, names };
  });
}

export function forgetName(bus: Bus, cwd: string, name: string): void {
  withLock(bus.disk, "peer-files", () => {
    const file = findPeerFile(bus, cwd);
    const names = file?.names.filter((other) => !sameName(other, name)) ?? [];
    // An emptied file stays, or this folder would begin to speak under the name of a folder above it.
    if (file && names.length < file.names.length) writeNames(bus, file.path, names);
  });
}

/** Staged beside its target, which may be on another disk than the bus. */
function writeNames(bus: Bus, path: string, names: readonly string[]): void {
  const staged = `${path}.${newToken()}.tmp`;
  try {
    createFile(forProjectFile(bus.disk), staged, names.map((name) => `${name}\n`).join(""), (fd) =>
      flushFile(bus.disk, fd),
    );
    rename(staged, path);
  } finally {
    removeFile(staged);
  }
}
