// Whether this process can start a run that lasts and is free to work.

import { type Config, readConfig } from "../config/config.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { readText } from "../disk/read.ts";
import { resultOrError } from "../errors.ts";
import { createStore, findStore, type Store } from "../runs/store.ts";
import { exists, pathOf } from "../system/files.ts";
import { thisProcess } from "../system/processes/identity.ts";
import { isInCommandNamespace } from "../system/processes/table.ts";
import { configPath } from "../system/user-folders.ts";
import { vendorVariables } from "../vendors/table.ts";

const spacePath = (store: Store): string => pathOf(store.dir, "wakes", "space");

function isInKnownSandbox(): boolean {
  return vendorVariables("sandbox").some((name) => process.env[name]);
}

function isInShortLivedPidNamespace(store: Store): boolean {
  return isInCommandNamespace() && readText(spacePath(store)) !== thisProcess().space;
}

/** Records where the user works, which counts as lasting whatever it looks like. Throws when the store cannot be written. */
export function recordPidNamespace(config: Config): Store {
  const store = createStore(config.agents);
  replaceUnflushed(store, spacePath(store), thisProcess().space);
  return store;
}

/** Undefined where what we started would share our sandbox, or die with it. */
export function storeUnlessConfined(config: Config): Store | undefined {
  if (isInKnownSandbox() || isInShortLivedPidNamespace(findStore(config.agents))) return undefined;
  const store = resultOrError(() => {
    const store = createStore(config.agents);
    replaceUnflushed(store, pathOf(store.dir, "wakes", "writable"), "");
    return store;
  });
  return store instanceof Error ? undefined : store;
}

/** `unconfigured`: this user has granted nothing. */
export function openIfCapable(): { config: Config; store: Store } | "confined" | "unconfigured" {
  if (isInKnownSandbox()) return "confined";
  if (!exists(configPath())) return "unconfigured";
  const config = readConfig();
  const store = storeUnlessConfined(config);
  return store ? { config, store } : "confined";
}
