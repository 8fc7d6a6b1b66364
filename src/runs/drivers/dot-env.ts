import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { withoutParent } from "../environment.ts";

/** An empty value for each variable that a CLI would take from this folder's `.env`, which never outranks one that is set. */
export function withoutDotEnv(folder: string, keep: readonly string[] = []): Record<string, string> {
  const path = join(folder, ".env");
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return {};
  const inherited = withoutParent();
  const names = Object.keys(parseEnv(readFileSync(path, "utf8")));
  const added = names.filter((name) => inherited[name] === undefined && !keep.includes(name));
  return Object.fromEntries(added.map((name) => [name, ""]));
}
