import { readFileSync } from "node:fs";
import { flushesWrites, openBus } from "../config/which-bus.ts";
import { openDisk } from "../disk/disk.ts";
import { forgetBackgroundProcess } from "../runs/background-processes.ts";
import { waitForRuns } from "../runs/lifecycle.ts";
import { readRun } from "../runs/store.ts";
import { startDueWakes } from "../wake/due.ts";

/** `agent-bus __run supervise|guard STORE ID` or `__run wake STORE ROOT NAME`, which only this program itself starts. */
export async function runInBackground([role, dir = "", id = "", name = ""]: readonly string[]): Promise<never> {
  const store = openDisk(dir, { durable: flushesWrites() });
  if (role === "wake") {
    await (await import("../wake/waker.ts")).runWaker(store, openBus(id), name);
  } else if (role === "supervise") {
    await (await import("../runs/supervisor/supervise.ts")).supervise(store, id);
  } else {
    // Blocks until the supervisor dies. Looking at the run then settles it.
    readFileSync(0);
    await waitForRuns(store, [id], "all", { timeoutMs: 15_000 });
  }
  // The run's report may be mail for a parent that has gone to sleep.
  const place = readRun(store, id)?.bus;
  if (place) await startDueWakes(openBus(place.root));
  forgetBackgroundProcess(store);
  process.exit(0);
}
