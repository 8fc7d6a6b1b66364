// The buses that this user has set up or joined, and the folders in which setup has run. Each is a small file in the
// private store, so that recording one takes no lock.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Bus } from "../bus/layout.ts";
import { isBusInUse } from "../bus/root.ts";
import { parseJson } from "../disk/text.ts";
import { bestEffort, resultOrError } from "../errors.ts";
import { exists, listNames } from "../system/files.ts";
import { realPath } from "../system/paths.ts";
import { homeBusFolder, stateFolder } from "../system/user-folders.ts";

type Kind = "buses" | "setups";

export interface FolderOnBus {
  readonly folder: string;
  readonly root: string;
}

/** A name for the file that fits any file system. FNV-1a, since node:crypto is slow to load. */
function recordPath(kind: Kind, folder: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(folder)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return join(stateFolder(), kind, `${hash.toString(16)}.json`);
}

function readRecord(path: string): FolderOnBus | undefined {
  const text = resultOrError(() => readFileSync(path, "utf8"));
  const { folder, root } = ((typeof text === "string" && parseJson(text)) || {}) as Partial<FolderOnBus>;
  return typeof folder === "string" && typeof root === "string" ? { folder, root } : undefined;
}

/** A record that a crash cut short counts as none, and is written again next time. A sandbox can write none. */
function record(kind: Kind, { folder, root }: FolderOnBus): void {
  const path = recordPath(kind, folder);
  if (exists(path) && readRecord(path)?.root === root) return;
  bestEffort(() => {
    mkdirSync(join(stateFolder(), kind), { recursive: true, mode: 0o700 });
    writeFileSync(path, JSON.stringify({ folder, root }), { mode: 0o600 });
  });
}

function records(kind: Kind): FolderOnBus[] {
  const names = resultOrError(() => listNames(join(stateFolder(), kind)));
  return names instanceof Error ? [] : names.flatMap((name) => readRecord(join(stateFolder(), kind, name)) ?? []);
}

export function rememberBus({ root }: Bus): void {
  record("buses", { folder: root, root });
}

/** The roots of the user's buses, the home bus first. Those that are gone or have moved there are left out. */
export function knownBuses(): string[] {
  const roots = [
    realPath(homeBusFolder()) ?? [],
    records("buses")
      .map(({ root }) => root)
      .sort(),
  ].flat();
  return [...new Set(roots)].filter((root) => resultOrError(() => isBusInUse(root)) === true);
}

export function rememberSetup(setup: FolderOnBus): void {
  record("setups", setup);
}

export function forgetSetup(folder: string): void {
  rmSync(recordPath("setups", folder), { force: true });
}

/** The folders may be gone, and may have left settings in the user's own files. */
export function knownSetups(): FolderOnBus[] {
  return records("setups");
}
