import * as v from "valibot";
import { isWaking, setFlag } from "../../../bus/mail/wake-flags.ts";
import { requireParticipant } from "../../../bus/participants/participants.ts";
import { waitFor } from "../../../disk/watch.ts";
import { requireCallerMay } from "../../../operations/participants/who-may.ts";
import { openRuns } from "../../../operations/runs/caller.ts";
import { readStatus, type Status, withCommandsFor } from "../../../operations/status/report.ts";
import { getRun } from "../../../runs/lifecycle.ts";
import { markFailureSeen } from "../../../runs/unseen-failures.ts";
import { startDueWakes } from "../../../wake/due.ts";
import { forgetFailures } from "../../../wake/grant.ts";
import { defineRoute } from "./route.ts";

/** A reading is given again for this many times as long as it took, so that one which runs git does not fill a core. */
const REST_FACTOR = 20;

let latest: { status: Status; staleAt: number; changes: number } | undefined;

/** `changes` counts what the page itself has changed, which must show at once. */
export const status = defineRoute({
  input: v.strictObject({ changes: v.optional(v.number(), 0) }),
  run({ changes }, context) {
    const began = performance.now();
    if (latest?.changes === changes && began < latest.staleAt) return latest.status;
    // The terminal into which the person pastes a command may be anywhere.
    const status = withCommandsFor(readStatus(context.bus()), undefined, true);
    latest = { status, changes, staleAt: began + REST_FACTOR * (performance.now() - began) };
    return status;
  },
});

export const dismissFailure = defineRoute({
  input: v.strictObject({ id: v.string() }),
  run({ id }): undefined {
    const { store } = openRuns();
    markFailureSeen(store, getRun(store, id).id);
  },
});

/** Gives the mail of a failed wake one more try, with the wake as it was granted. */
export const retryWake = defineRoute({
  input: v.strictObject({ name: v.string() }),
  async run(input, context): Promise<undefined> {
    requireCallerMay(context, "grant-wake");
    const bus = context.bus();
    const name = requireParticipant(bus, input.name);
    // The waker that told of the failure may still own the ledger for a moment.
    await waitFor(
      () => [],
      () => !isWaking(bus, name) || undefined,
      { timeoutMs: 10_000, pollMs: () => 20 },
    );
    forgetFailures(openRuns().store, bus, name);
    setFlag(bus, "due", name);
    await startDueWakes(bus);
  },
});
