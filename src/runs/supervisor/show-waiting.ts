import { markWantsApproval } from "../../bus/participants/approval-mark.ts";
import { openBus } from "../../config/which-bus.ts";
import { bestEffort } from "../../errors.ts";
import { busRootOf, type Run } from "../run.ts";
import { spawnBackground } from "../spawn-internal.ts";
import type { Store } from "../store.ts";

/** Lets the bus and the person know that a run waits for an approval, or no longer does. */
export function showWaiting(store: Store, run: Run, isWaiting: boolean): void {
  const root = busRootOf(run);
  if (root) bestEffort(() => markWantsApproval(openBus(root), run.wokenAs ?? run.id, isWaiting));
  if (isWaiting) bestEffort(() => spawnBackground("notify", store, root ?? ""));
}
