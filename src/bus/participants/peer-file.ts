import { realpathSync } from "node:fs";
import { join } from "node:path";
import { createFile, flushFile, newToken, removeFile } from "../../disk/disk.ts";
import { rename } from "../../disk/link.ts";
import { withLock } from "../../disk/lock.ts";
import { readText } from "../../disk/read.ts";
import { bestEffort } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { findCheckout, findLinkedWorktree } from "../../system/git/checkout.ts";
import { setExcluded } from "../../system/git/exclude.ts";
import { upward } from "../../system/paths.ts";
import type { Bus } from "../layout.ts";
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

/** The nearest `.bus-peer`, looking no higher than the bus root, or the top of a linked worktree. */
export function findPeerFile(bus: Bus, cwd: string): PeerFile | undefined {
  const start = realpathSync.native(cwd);
  let worktreeTop: string | false | undefined;
  for (const folder of upward(start)) {
    const path = join(folder, PEER_FILE);
    if (exists(path)) return { path, names: readNames(path) };
    worktreeTop ??= findLinkedWorktree(start)?.top ?? false;
    if (folder === bus.root || folder === worktreeTop) break;
  }
  return undefined;
}

/** Records that `name` works in `folder`, beside any other name unless `alone`. */
export function rememberName(bus: Bus, folder: string, name: string, alone: boolean): PeerFile {
  const path = join(folder, PEER_FILE);
  return withLock(bus.disk, "peer-files", () => {
    const before = alone ? [] : readNames(path);
    if (before.some((other) => sameName(other, name))) return { path, names: before };
    const names = [...before, name];
    writeNames(bus, path, names);
    const checkout = findCheckout(folder);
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
