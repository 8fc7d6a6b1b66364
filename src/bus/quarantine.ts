import { basename } from "node:path";
import { ensureFolder, flush, newToken } from "../disk/disk.ts";
import { link, rename } from "../disk/link.ts";
import { ignoreCodes } from "../errors.ts";
import { ABSENT, isRegularFile, pathOf } from "../system/files.ts";
import { cut } from "../text.ts";
import { type Bus, busPath } from "./layout.ts";

/** Moves a damaged file out of the way, to `quarantine/OWNER/`, and gives its new path. Nothing there is ever deleted. */
export function quarantine(bus: Bus, owner: string, path: string): string {
  return setAside(bus, owner, path, (target) => rename(path, target));
}

/** For a damaged file that is about to be replaced, and whose name must not be missing meanwhile. */
export function keepCopy(bus: Bus, owner: string, path: string): void {
  if (isRegularFile(path)) setAside(bus, owner, path, (target) => link(bus.disk, path, target));
  else quarantine(bus, owner, path);
}

function setAside(bus: Bus, owner: string, path: string, put: (target: string) => void): string {
  const folder = ensureFolder(bus.disk, busPath(bus, "quarantine", owner));
  const target = pathOf(folder, `${newToken().slice(0, 8)}-${cut(basename(path), 70)}`);
  ignoreCodes(ABSENT, () => put(target));
  flush(bus.disk, folder);
  return target;
}
