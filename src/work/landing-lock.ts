import { dirname } from "node:path";
import { ensureFolder } from "../disk/disk.ts";
import { isOurs, tryLock, unlock } from "../disk/lock.ts";
import { Owner } from "../disk/owner.ts";
import { waitFor } from "../disk/watch.ts";
import { bestEffort } from "../errors.ts";
import type { Store } from "../runs/store.ts";
import { pathOf } from "../system/files.ts";

/** A lock that may be held for as long as a check takes. Within one process, the first to ask is the first served. */
export class LandingLock {
  private readonly store: Store;
  private readonly path: string;
  private readonly signal: AbortSignal;
  private last: Promise<unknown> = Promise.resolve();

  constructor(store: Store, name: string, signal: AbortSignal) {
    this.store = store;
    this.path = pathOf(store.dir, "work", "locks", name);
    this.signal = signal;
  }

  /** `action` is told whether the lock's last holder died with it. */
  hold<T>(action: (wasInherited: boolean) => T | Promise<T>): Promise<T> {
    const result = this.last.then(() => this.holdNow(action));
    this.last = result.catch(() => {});
    return result;
  }

  private async holdNow<T>(action: (wasInherited: boolean) => T | Promise<T>): Promise<T> {
    const folder = ensureFolder(this.store, dirname(this.path));
    const owner = new Owner(this.store).keepRenewing();
    try {
      const take = () => [tryLock(owner, this.path)].find(isOurs);
      const attempt = await waitFor(() => [folder], take, { signal: this.signal });
      try {
        return await action(attempt === "inherited");
      } finally {
        bestEffort(() => unlock(owner, this.path));
      }
    } finally {
      owner.close();
    }
  }
}
