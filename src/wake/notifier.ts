// Starts the background process that tells the person what is new. faces/background.ts runs it.

import type { Bus } from "../bus/layout.ts";
import { clearPersonFlag } from "../bus/participants/person-flag.ts";
import { type Config, readConfig } from "../config/config.ts";
import { isLocked } from "../disk/lock.ts";
import { shortHash } from "../hash.ts";
import { spawnBackground } from "../runs/spawn-internal.ts";
import { findStore, type Store } from "../runs/store.ts";
import { hasDesktopNotifier } from "../system/desktop-notice.ts";
import { pathOf } from "../system/files.ts";
import { storeUnlessConfined } from "./capability.ts";

export function wantsNotices({ notify }: Config): boolean {
  return notify !== false && (notify.command !== undefined || hasDesktopNotifier());
}

/** One notifier at a time looks at a bus. It looks at the flag once more after it has let go. */
export function notifierLock(store: Store, root = ""): string {
  return pathOf(store.dir, "notices", `${shortHash(root)}.lock`);
}

/** From a sandbox it leaves the flag for the next process. With no bus, it is for the runs that have none. */
export function launchNotifier(bus: Bus | undefined): void {
  const config = readConfig();
  const found = findStore(config.agents);
  if (bus && isLocked(found, notifierLock(found, bus.root))) return;
  // A sandbox may hide the config, so only a process outside one may decide that nobody is to be told.
  const store = storeUnlessConfined(config);
  if (store && wantsNotices(config)) spawnBackground("notify", store, bus?.root ?? "");
  else if (store && bus) clearPersonFlag(bus);
}
