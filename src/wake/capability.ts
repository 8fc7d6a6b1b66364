// Whether this process can start a run that lasts and is free to work.

import { readFileSync } from "node:fs";
import { type Config, readConfig } from "../config/config.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { readText } from "../disk/read.ts";
import { ignoreCodes, resultOrError } from "../errors.ts";
import { createStore, findStore, type Store } from "../runs/store.ts";
import { ABSENT, exists, pathOf } from "../system/files.ts";
import { parseStat, thisProcess } from "../system/processes/identity.ts";
import { configPath } from "../system/user-folders.ts";
import { vendorVariables } from "../vendors/table.ts";

const fromProc = (path: string): string =>
  ignoreCodes([...ABSENT, "EACCES", "EPERM"], () => readFileSync(`/proc/${path}`, "utf8")) ?? "";
const spacePath = (store: Store): string => pathOf(store.dir, "wakes", "space");

function isInKnownSandbox(): boolean {
  if (vendorVariables("sandbox").some((name) => process.env[name])) return true;
  return /--die-with-parent|codex-linux-sandbox/.test(fromProc("1/cmdline"));
}

/** A pid namespace made for one command ends with it. Unlike a container's, it has no session leader of its own. */
function isInShortLivedPidNamespace(store: Store): boolean {
  const line = fromProc("self/stat");
  const { pid, session } = parseStat(line);
  const isNested = line !== "" && (session === 0 || pid !== process.pid);
  return isNested && readText(spacePath(store)) !== thisProcess().space;
}

/** Records where the user works, which counts as lasting whatever it looks like. Throws when the store cannot be written. */
export function recordPidNamespace(config: Config): Store {
  const store = createStore(config.agents);
  replaceUnflushed(store, spacePath(store), thisProcess().space);
  return store;
}

/** `confined`: what we started would share our sandbox, or die with it. `unconfigured`: this user has granted nothing. */
export function openIfCapable(): { config: Config; store: Store } | "confined" | "unconfigured" {
  if (isInKnownSandbox()) return "confined";
  if (!exists(configPath())) return "unconfigured";
  const config = readConfig();
  if (isInShortLivedPidNamespace(findStore(config.agents))) return "confined";
  const store = resultOrError(() => {
    const store = createStore(config.agents);
    replaceUnflushed(store, pathOf(store.dir, "wakes", "writable"), "");
    return store;
  });
  return store instanceof Error ? "confined" : { config, store };
}
