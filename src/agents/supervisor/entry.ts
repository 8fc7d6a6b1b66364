import { readFileSync } from "node:fs";
import { openBus } from "../../bus/root.ts";
import { openDisk } from "../../disk/disk.ts";
import { waitForRuns } from "../lifecycle.ts";
import { readRun } from "../store.ts";
import { wakeDue } from "../wake/due.ts";

/** `agent-bus __run supervise|guard STORE ID` or `__run wake STORE ROOT NAME`, which only this program itself starts. */
export async function runInternal([role, dir = "", id = "", name = ""]: readonly string[]): Promise<never> {
  const store = openDisk(dir);
  if (role === "wake") {
    await (await import("../wake/waker.ts")).attend(store, openBus(id), name);
  } else if (role === "supervise") {
    await (await import("./supervise.ts")).supervise(store, id);
  } else {
    // Blocks until the supervisor dies. Looking at the run then settles it.
    readFileSync(0);
    await waitForRuns(store, [id], "all", { timeoutMs: 15_000 });
  }
  // The run's report may be mail for a parent that has gone to sleep.
  const place = readRun(store, id)?.bus;
  if (place) await wakeDue(openBus(place.root));
  process.exit(0);
}
