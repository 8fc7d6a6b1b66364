import { basename } from "node:path";
import { ensureFolder, flush, newToken, pathOf } from "../disk/disk.ts";
import { rename } from "../disk/link.ts";
import { ABSENT } from "../disk/read.ts";
import { unless } from "../errors.ts";
import { cut } from "../text.ts";
import { type Bus, busPath } from "./layout.ts";

/** Moves a damaged file out of the way, to `quarantine/OWNER/`, and gives its new path. Nothing there is ever deleted. */
export function quarantine(bus: Bus, owner: string, path: string): string {
  const folder = ensureFolder(bus.disk, busPath(bus, "quarantine", owner));
  const target = pathOf(folder, `${newToken().slice(0, 8)}-${cut(basename(path), 70)}`);
  unless(ABSENT, () => rename(path, target));
  flush(bus.disk, folder);
  return target;
}
