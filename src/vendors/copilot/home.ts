import { mkdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { readText } from "../../disk/read.ts";
import { isObject, parseLenientJson } from "../../disk/text.ts";
import type { Harness } from "../../runs/drivers/driver.ts";
import { exists, listNames } from "../../system/files.ts";
import { homeFolder } from "../../system/paths.ts";

/** What the user has approved for good, which would pass us by. */
const APPROVALS = "permissions-config.json";
const SETTINGS = ["config.json", "settings.json"];

export const usersHome = ({ env }: Harness): string => env.COPILOT_HOME || join(homeFolder(), ".copilot");

export function readJson(path: string): Record<string, unknown> {
  const value = parseLenientJson(readText(path) ?? "{}");
  return isObject(value) ? value : {};
}

/**
 * No flag turns off saved approvals or trust, so the turn gets a home folder of its own. It has copies of the user's
 * settings and login, and links to their folders, which keep the conversation for the next turn.
 */
export function homeForTurn(harness: Harness, keepsTrust: boolean): string {
  const users = usersHome(harness);
  const copy = (name: string): string => {
    const settings = { ...readJson(join(users, name)), ...(!keepsTrust && { trustedFolders: undefined }) };
    return harness.file(`copilot/${name}`, JSON.stringify(settings));
  };
  const [first = ""] = SETTINGS.map(copy);
  mkdirSync(join(users, "session-state"), { recursive: true, mode: 0o700 });
  for (const name of listNames(users).filter((name) => name !== APPROVALS && !SETTINGS.includes(name))) {
    const [path, twin] = [join(users, name), join(dirname(first), name)];
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isFile() && /\.(json|md)$/.test(name)) harness.file(`copilot/${name}`, readText(path) ?? "");
    else if (stats?.isDirectory() && !exists(twin)) symlinkSync(path, twin, "junction");
  }
  return dirname(first);
}
