import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { create } from "tar";
import { isWindows, type Target } from "./targets.ts";

/** Packs the files in `folder` as the target's users expect. Gives the archive's path: `stem` and an ending. */
export function archive(target: Target, folder: string, stem: string): string {
  const names = readdirSync(folder).sort();
  const file = `${stem}${isWindows(target) ? ".zip" : ".tar.gz"}`;
  if (isWindows(target))
    writeFileSync(file, zipSync(Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name))]))));
  else create({ file, cwd: folder, gzip: true, portable: true, sync: true }, names);
  return file;
}
