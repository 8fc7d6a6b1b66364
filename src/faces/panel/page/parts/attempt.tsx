import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Failure } from "../api.ts";
import { describeFailure } from "../words.ts";

interface Attempt {
  busy: boolean;
  /** Why the last try failed, to show beside its control. */
  problem: VNode | undefined;
  run(action: () => Promise<unknown>): void;
}

/** Makes changes one after another, and keeps the last failure in view. */
export function useAttempt(): Attempt {
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const [waiting, setWaiting] = useState(0);
  const [failure, setFailure] = useState<Failure>();
  return {
    busy: waiting > 0,
    problem: failure && (
      <p class="problem" role="alert">
        {describeFailure(failure)}
      </p>
    ),
    run(action) {
      setWaiting((count) => count + 1);
      setFailure(undefined);
      queue.current = queue.current
        .then(action)
        .catch(setFailure)
        .finally(() => setWaiting((count) => count - 1));
    },
  };
}
