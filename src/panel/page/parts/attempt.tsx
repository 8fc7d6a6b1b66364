import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Failure } from "../api.ts";
import { describeFailure } from "../words.ts";

export interface Attempt {
  busy: boolean;
  /** Why the last try failed, to show beside its control. */
  problem: VNode | undefined;
  run(action: () => Promise<unknown>): void;
}

/** One change at a time, with its failure kept in view. */
export function useAttempt(): Attempt {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<Failure>();
  return {
    busy,
    problem: failure && (
      <p class="problem" role="alert">
        {describeFailure(failure)}
      </p>
    ),
    run(action) {
      if (busy) return;
      setBusy(true);
      setFailure(undefined);
      action()
        .catch(setFailure)
        .finally(() => setBusy(false));
    },
  };
}
