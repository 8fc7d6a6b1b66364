import { leaseStatus } from "../disk/lease.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { signal } from "../system/processes/table.ts";
import { waitForRuns } from "./lifecycle.ts";
import { type Canceller, type CancelRequest, isRunning } from "./run.ts";
import { readRun, readSlot, runPaths, type Store, withStoreLock } from "./store.ts";

/** Room for the protocol's own cancel and for a busy machine, on top of the grace period. */
const PATIENCE_MS = 10_000;

/** Stops a run, and resolves once it and its descendants are gone. False when it had already ended. */
export async function cancelRun(
  store: Store,
  id: string,
  reason: string | undefined,
  graceMs: number,
  by?: Canceller,
): Promise<boolean> {
  const asked = withStoreLock(store, () => {
    const run = readRun(store, id);
    if (!run || !isRunning(run)) return false;
    replaceUnflushed(store, runPaths(store, id).cancel, JSON.stringify({ v: 1, reason, by } satisfies CancelRequest));
    return true;
  });
  const ended = (): Promise<boolean> => waitForRuns(store, [id], "all", { timeoutMs: graceMs + PATIENCE_MS });
  if (!asked || (await ended())) return asked;
  // A supervisor that does not answer is killed, and then its run is ended like any whose supervisor died.
  const slot = readSlot(store, id);
  if (slot && leaseStatus(slot.supervisor, slot.at) === "alive") {
    signal(slot.supervisor, "SIGKILL");
    await ended();
  }
  return true;
}
