import { logFailure } from "../config/failure-log.ts";
import { explain } from "../errors.ts";
import { sleep } from "../sleep.ts";
import { exists } from "../system/files.ts";

const PATIENCE_MS = 10 * 60_000;
const LONGEST_PAUSE_MS = 2_000;

interface Job {
  /** What the failure log calls this process. */
  readonly source: string;
  readonly bus: string | undefined;
  readonly who: string;
  /** There is nothing left to do once one of these paths is gone. */
  readonly needs: readonly string[];
}

/** Repeats background work until a failure such as a full disk has passed, and logs it. Undefined when it gave up. */
export async function keepTrying<T>({ source, needs, ...about }: Job, work: () => T): Promise<Awaited<T> | undefined> {
  let [logged, since, failedAt] = ["", 0, 0];
  for (let pause = 100; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!needs.every(exists)) return undefined;
      // Work that went on for a good while has met a new failure.
      if (Date.now() - failedAt > 60_000) [logged, since] = ["", Date.now()];
      failedAt = Date.now();
      const { code } = explain(error);
      if (code !== logged) logFailure(source, error, about);
      logged = code;
      if (failedAt - since > PATIENCE_MS) {
        logFailure(
          source,
          "Gave up after 10 minutes. Nothing is lost. Remove the cause, then run: agent-bus doctor",
          about,
        );
        return undefined;
      }
      await sleep(pause);
    }
  }
}
