import { dirname } from "node:path";
import { flush, hasFolder, listFolder, removeTree } from "../../disk/disk.ts";
import type { Owner } from "../../disk/owner.ts";
import { explain, ignoreCodes, resultOrError } from "../../errors.ts";
import { ABSENT, exists } from "../../system/files.ts";
import type { Bus } from "../layout.ts";

/** One run of gc. */
export class Sweep {
  readonly bus: Bus;
  /** Only what is older than this, in epoch milliseconds, may go. */
  readonly before: number;
  readonly dryRun: boolean;
  /** Whether runs that were started from elsewhere are covered too. */
  readonly all: boolean;
  /** What is old enough to go, and why it stays. */
  readonly kept = new Map<string, string>();
  /** What was left alone because it could not be read or removed. */
  readonly problems = new Set<string>();
  private readonly pretended = new Set<string>();
  private readonly unflushed = new Set<string>();

  constructor(bus: Bus, before: number, dryRun: boolean, all = false) {
    this.bus = bus;
    this.before = before;
    this.dryRun = dryRun;
    this.all = all;
  }

  /** The names in a folder of the bus. Throws for a symlink, so that nothing outside is ever removed. */
  list(folder: string): string[] {
    return listFolder(this.bus.disk, folder);
  }

  /** In a dry run, whether the file would still be there. */
  has(path: string): boolean {
    return !this.pretended.has(path) && exists(path);
  }

  /** Under a lock, pass its owner. */
  remove(path: string, owner?: Owner): void {
    if (this.dryRun) this.pretended.add(path);
    else if (this.unflushed.has(dirname(path)) || hasFolder(this.bus.disk, dirname(path))) {
      this.unflushed.add(dirname(path));
      if (owner) owner.unlessFenced(path, removeTree);
      else removeTree(path);
    }
  }

  /** Makes the removals so far, and these folders, survive a power cut. Call before removing what guarded them. */
  flushRemovals(...folders: string[]): void {
    if (this.dryRun) return;
    for (const folder of new Set([...this.unflushed, ...folders]))
      ignoreCodes(ABSENT, () => flush(this.bus.disk, folder));
    this.unflushed.clear();
  }

  /** Adds up what `clean` removed for each item. One that fails is reported and blocks no other. */
  each<T>(items: Iterable<T>, clean: (item: T) => number): number {
    let removed = 0;
    for (const item of items) {
      const count = resultOrError(() => clean(item));
      if (!(count instanceof Error)) removed += count;
      // A group that was renamed or deleted meanwhile waits for the next run.
      else if (explain(count).code !== "unknown_group") this.problems.add(explain(count).message);
    }
    return removed;
  }
}
