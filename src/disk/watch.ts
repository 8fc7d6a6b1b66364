import { type FSWatcher, watch } from "node:fs";

/** Behind fs.watch, for what it cannot see: network disks, a lease running out, a folder that is not there yet. */
const POLL_MS = 1_000;
const BLIND_POLL_MS = 100;

export interface WaitOptions {
  /** Waits for ever when absent. */
  readonly timeoutMs?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Sleeps until one of a changing set of folders or files changes. Changes between two sleeps are not missed. */
export class Watcher {
  private readonly paths: () => readonly string[];
  private readonly watchers = new Map<string, FSWatcher>();
  private changed = false;
  private blind = false;
  private wake: (() => void) | undefined;

  constructor(paths: () => readonly string[]) {
    this.paths = paths;
  }

  /** Resolves on a change, an abort or the next poll, and after `maxMs` at the latest. Look again afterwards. */
  async sleep(maxMs = Number.POSITIVE_INFINITY, signal?: AbortSignal): Promise<void> {
    if (!this.changed) this.refresh();
    if (!this.changed && !signal?.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          signal?.removeEventListener("abort", wake);
          resolve();
        };
        const timer = setTimeout(wake, Math.min(maxMs, this.blind ? BLIND_POLL_MS : POLL_MS));
        signal?.addEventListener("abort", wake);
        this.wake = wake;
      });
    }
    this.changed = false;
  }

  close(): void {
    for (const path of this.watchers.keys()) this.drop(path);
  }

  private refresh(): void {
    const wanted = new Set(this.paths());
    for (const path of this.watchers.keys()) if (!wanted.has(path)) this.drop(path);
    this.blind = false;
    for (const path of wanted) if (!this.watchers.has(path)) this.add(path);
  }

  private add(path: string): void {
    const notice = (): void => {
      this.changed = true;
      this.wake?.();
    };
    try {
      this.watchers.set(
        path,
        watch(path, notice).on("error", () => this.drop(path)),
      );
      // Whatever happened before the watch began was not reported.
      this.changed = true;
    } catch {
      // Out of watches, or the folder is not there: the faster poll stands in.
      this.blind = true;
    }
  }

  private drop(path: string): void {
    this.watchers.get(path)?.close();
    this.watchers.delete(path);
  }
}

/** Calls `look` whenever `paths` may have changed, until it finds something. Undefined on timeout; throws on abort. */
export async function waitFor<T>(
  paths: () => readonly string[],
  look: () => T | undefined,
  { timeoutMs = Number.POSITIVE_INFINITY, signal }: WaitOptions = {},
): Promise<T | undefined> {
  const deadline = Date.now() + timeoutMs;
  const watcher = new Watcher(paths);
  try {
    for (;;) {
      signal?.throwIfAborted();
      const found = look();
      if (found !== undefined || Date.now() >= deadline) return found;
      await watcher.sleep(deadline - Date.now(), signal);
    }
  } finally {
    watcher.close();
  }
}
