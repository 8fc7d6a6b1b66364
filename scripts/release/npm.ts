import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { PROJECT } from "../compile.ts";

/** Packs a published package, or with "." this one, into `folder`. Gives the tarball's path. */
export function npmPack(spec: string, folder: string): string {
  const args = ["pack", spec, "--json", "--loglevel=error", "--pack-destination", folder];
  const [{ filename }] = JSON.parse(execFileSync("npm", args, { cwd: PROJECT, encoding: "utf8" }));
  return join(folder, filename);
}
