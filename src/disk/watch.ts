import type { FSWatcher } from "node:fs";
import { dirname, join, sep } from "node:path";
import { watchPath } from "../system/calls.ts";
import { WATCH_STARTS_LATE, WATCHES_FROM_ABOVE } from "../system/platform.ts";

/** Behind fs.watch, for what it cannot see: network disks, a lease running out, a folder that is not there yet. */
const POLL_MS = 1_000;
const BLIND_POLL_MS = 100;
/** How long a watch that starts late may take to do so. */
const STARTING_MS = 500;

/** Where watches start late: whether one has ever fired here, and the sleepers who would miss a change in a restart. */
let isWatchProven = !WATCH_STARTS_LATE;
const sleepers = new Set<() => void>();
let starting: ReturnType<typeof setTimeout> | undefined;

function noteWatchRestart(): void {
  if (!WATCH_STARTS_LATE) return;
  const wakeAll = (): void => {
    for (const wake of sleepers) wake();
  };
  // Those who sleep long look now, and then poll quickly for as long as `starting` is set.
  if (!starting) queueMicrotask(wakeAll);
  clearTimeout(starting);
  starting = setTimeout(() => {
    starting = undefined;
  }, STARTING_MS).unref();
}

function outermost(paths: readonly string[]): Set<string> {
  return new Set(paths.filter((path) => !paths.some((other) => path.startsWith(other + sep))));
}

export interface WaitOptions {
  /** Waits for ever when absent. */
  readonly timeoutMs?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** How soon to look again although no change is reported. */
  readonly pollMs?: () => number;
}

/** Sleeps until one of a changing set of folders or files changes. Changes between two sleeps are not missed. */
export class Watcher {
  private readonly paths: () => readonly string[];
  private readonly pollMs: () => number;
  private readonly watchers = new Map<string, FSWatcher>();
  private wanted = new Set<string>();
  private changed = false;
  private blind = false;
  private wake: (() => void) | undefined;

  constructor(paths: () => readonly string[], pollMs = () => POLL_MS) {
    this.paths = paths;
    this.pollMs = pollMs;
  }

  /** Resolves on a change, an abort or the next poll, and after `maxMs` at the latest. Look again afterwards. */
  async sleep(maxMs = Number.POSITIVE_INFINITY, signal?: AbortSignal): Promise<void> {
    if (!this.changed) this.refresh();
    if (!this.changed && !signal?.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          sleepers.delete(wake);
          signal?.removeEventListener("abort", wake);
          resolve();
        };
        const timer = setTimeout(wake, Math.min(maxMs, this.nextPollMs()));
        sleepers.add(wake);
        signal?.addEventListener("abort", wake);
        this.wake = wake;
      });
    }
    this.changed = false;
  }

  close(): void {
    for (const path of this.watchers.keys()) this.drop(path);
  }

  private nextPollMs(): number {
    if (this.blind || starting) return BLIND_POLL_MS;
    return isWatchProven ? this.pollMs() : Math.max(BLIND_POLL_MS, this.pollMs() / 10);
  }

  private refresh(): void {
    const paths = this.paths();
    const watched = WATCHES_FROM_ABOVE ? outermost(paths) : new Set(paths);
    if (WATCHES_FROM_ABOVE && paths.some((path) => !this.wanted.has(path))) this.changed = true;
    this.wanted = new Set(paths);
    for (const path of this.watchers.keys()) if (!watched.has(path)) this.drop(path);
    this.blind = false;
    for (const path of watched) if (!this.watchers.has(path)) this.add(path);
  }

  private add(path: string): void {
    const notice = (_event: string, name: string | null): void => {
      isWatchProven = true;
      if (WATCHES_FROM_ABOVE && name && ![name, dirname(name)].some((part) => this.wanted.has(join(path, part))))
        return;
      this.changed = true;
      this.wake?.();
    };
    try {
      this.watchers.set(
        path,
        watchPath(path, { recursive: WATCHES_FROM_ABOVE }, notice).on("error", () => this.drop(path)),
      );
      noteWatchRestart();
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
    noteWatchRestart();
  }
}

/** Calls `look` whenever `paths` may have changed, until it finds something. Undefined on timeout; throws on abort. */
export async function waitFor<T>(
  paths: () => readonly string[],
  look: () => T | undefined,
  { timeoutMs = Number.POSITIVE_INFINITY, signal, pollMs }: WaitOptions = {},
): Promise<T | undefined> {
  const deadline = Date.now() + timeoutMs;
  const watcher = new Watcher(paths, pollMs);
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
