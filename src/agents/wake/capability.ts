// Whether this process can start a run that lasts and is free to work.

import { readFileSync } from "node:fs";
import { pathOf } from "../../disk/disk.ts";
import { parseStat, thisProcess } from "../../disk/process.ts";
import { replaceUnflushed } from "../../disk/publish.ts";
import { ABSENT, exists, readText } from "../../disk/read.ts";
import { orProblem, unless } from "../../errors.ts";
import { type Config, readConfig } from "../config.ts";
import { configPath } from "../home.ts";
import { createStore, findStore, type Store } from "../store.ts";

const fromProc = (path: string): string =>
  unless([...ABSENT, "EACCES", "EPERM"], () => readFileSync(`/proc/${path}`, "utf8")) ?? "";
const spacePath = (store: Store): string => pathOf(store.dir, "wakes", "space");

function isInKnownSandbox(): boolean {
  const { CODEX_SANDBOX, CODEX_SANDBOX_NETWORK_DISABLED, SANDBOX_RUNTIME } = process.env;
  if (CODEX_SANDBOX || CODEX_SANDBOX_NETWORK_DISABLED || SANDBOX_RUNTIME) return true;
  return /--die-with-parent|codex-linux-sandbox/.test(fromProc("1/cmdline"));
}

/** A pid namespace made for one command ends with it. Unlike a container's, it has no session leader of its own. */
function isInPassingNamespace(store: Store): boolean {
  const line = fromProc("self/stat");
  const { pid, session } = parseStat(line);
  const isNested = line !== "" && (session === 0 || pid !== process.pid);
  return isNested && readText(spacePath(store)) !== thisProcess().space;
}

/** Records where the user works, which counts as lasting whatever it looks like. Throws when the store cannot be written. */
export function noteSpace(config: Config): Store {
  const store = createStore(config.agents);
  replaceUnflushed(store, spacePath(store), thisProcess().space);
  return store;
}

/** `confined`: what we started would share our sandbox, or die with it. `unconfigured`: this user has granted nothing. */
export function openIfCapable(): { config: Config; store: Store } | "confined" | "unconfigured" {
  if (isInKnownSandbox()) return "confined";
  if (!exists(configPath())) return "unconfigured";
  const config = readConfig();
  if (isInPassingNamespace(findStore(config.agents))) return "confined";
  const store = orProblem(() => {
    const store = createStore(config.agents);
    replaceUnflushed(store, pathOf(store.dir, "wakes", "writable"), "");
    return store;
  });
  return store instanceof Error ? "confined" : { config, store };
}
