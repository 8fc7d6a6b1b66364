import { dirname } from "node:path";
import { ensureFolder } from "../disk/disk.ts";
import { tryLongLock } from "../disk/long-lock.ts";
import { waitFor } from "../disk/watch.ts";
import type { Store } from "../runs/store.ts";
import { pathOf } from "../system/files.ts";

/** A lock that may be kept for as long as a check takes. Within one process, the first to ask is the first served. */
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

  /** `action` is told whether the lock's last owner died with it. */
  whileLocked<T>(action: (wasInherited: boolean) => T | Promise<T>): Promise<T> {
    const result = this.last.then(() => this.lockAndRun(action));
    this.last = result.catch(() => {});
    return result;
  }

  private async lockAndRun<T>(action: (wasInherited: boolean) => T | Promise<T>): Promise<T> {
    const folder = ensureFolder(this.store, dirname(this.path));
    const lock = await waitFor(
      () => [folder],
      () => tryLongLock(this.store, this.path),
      { signal: this.signal },
    );
    try {
      return await action(!!lock?.wasInherited);
    } finally {
      lock?.();
    }
  }
}
