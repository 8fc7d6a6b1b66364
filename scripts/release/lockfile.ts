import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../compile.ts";

export interface Locked {
  readonly version: string;
  readonly integrity: string;
  readonly license?: string;
  readonly dev?: boolean;
}

/** Every locked package, by its folder, such as `node_modules/citty`. */
export const LOCKED: Readonly<Record<string, Locked>> = JSON.parse(
  readFileSync(join(PROJECT, "package-lock.json"), "utf8"),
).packages;
