// OpenCode has no notion of trust, and imports a folder's plugins even when it is told to ignore the folder's config.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { BusError } from "../../errors.ts";
import type { Turn } from "../../runs/drivers/driver.ts";
import { readUserSettings } from "../../runs/drivers/user-settings.ts";
import { listNames } from "../../system/files.ts";
import { isFile } from "../../system/programs.ts";
import { lastingProgram } from "../../system/this-program.ts";
import { pluginText } from "./plugin.ts";

const CONFIG_NAMES = ["opencode.json", "opencode.jsonc", "config.json"];

/** Whether the turn may load its folder's config and plugins. */
export function loadsFolder({ trusted, permission }: Turn): boolean {
  return trusted && permission !== "read-only";
}

export function configsIn(folder: string): string[] {
  return [".opencode", "opencode.json", "opencode.jsonc"].map((name) => join(folder, name)).filter(existsSync);
}

export function pluginsIn(folder: string): string[] {
  const own = join(folder, ".opencode");
  const scripts = ["plugin", "plugins"].flatMap((name) =>
    listNames(join(own, name)).map((file) => join(own, name, file)),
  );
  const configs = [...configsIn(folder), ...CONFIG_NAMES.map((name) => join(own, name))];
  return [...scripts.filter((path) => /\.[jt]s$/i.test(path) && !isOurs(path)), ...configs.filter(mayNamePlugins)];
}

/** The plugin that `setup` writes, to the letter. */
function isOurs(path: string): boolean {
  const text = isFile(path) && readFileSync(path, "utf8").replaceAll("\r\n", "\n");
  return [["agent-bus"], lastingProgram()].some((program) => text === pluginText(program));
}

function mayNamePlugins(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) return false;
  // A key could also be spelled with escapes, or be filled in from {env:…}. A file that does not parse is not judged.
  if (!stats.isFile() || /plugin|\\u|\{(env|file):[^}]*\}[^"]*"\s*:/i.test(readFileSync(path, "utf8"))) return true;
  return Object.keys(readUserSettings(path)).length === 0 && stats.size > 4;
}

export function refuseToLoad(path: string, { permission, cwd }: Turn): BusError {
  const level = permission === "read-only" ? ', and use permission "edit"' : "";
  return new BusError(
    "run_refused",
    `OpenCode would load ${path}, which can run code. If the user trusts ${cwd}, they can add it to agents.overrides.opencode.trustedCwd${level}. Otherwise use another agent.`,
  );
}
