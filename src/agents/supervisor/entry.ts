import { readFileSync } from "node:fs";
import { openDisk } from "../../disk/disk.ts";
import { waitForRuns } from "../lifecycle.ts";

/** `agent-bus __run supervise|guard STORE ID`, which only this program itself starts. */
export async function runInternal([role, dir = "", id = ""]: readonly string[]): Promise<never> {
  const store = openDisk(dir);
  if (role === "supervise") {
    await (await import("./supervise.ts")).supervise(store, id);
  } else {
    // Blocks until the supervisor dies. Looking at the run then settles it.
    readFileSync(0);
    await waitForRuns(store, [id], "all", { timeoutMs: 15_000 });
  }
  process.exit(0);
}
