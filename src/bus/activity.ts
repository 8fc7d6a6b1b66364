import { setImmediate } from "node:timers/promises";
import { ID_PATTERN } from "./ids.ts";
import type { Bus } from "./layout.ts";
import { eventsBackward, followLog, type LogEvent, latestEvents } from "./log.ts";
import { addressOf, type Message } from "./message.ts";
import { fold, isAddress } from "./names.ts";

/** Two participants who have written to each other. */
export interface Pair {
  readonly names: readonly [string, string];
  /** Message ids in the order logged. The two halves grow away from the moment at which we began to look. */
  readonly earlier: string[];
  readonly later: string[];
}

const EVENTS_PER_TURN = 500;

/**
 * Follows the log for a process that stays up, and remembers who wrote to whom, which no file on the bus records.
 * The past is read newest first, between other work, so that nothing waits for a long history.
 */
export class Activity {
  /** Rises with every event. */
  revision = 0;
  private readonly pairs = new Map<string, Pair>();
  private readonly known = new Set<string>();
  private hasPast = false;
  private readonly listeners = new Set<() => void>();

  /** Runs until aborted. */
  async follow(bus: Bus, signal: AbortSignal): Promise<void> {
    const { end } = latestEvents(bus, 0);
    const present = async (): Promise<void> => {
      let count = 0;
      for await (const event of followLog(bus, end, signal)) {
        this.note(event, "later");
        this.touch();
        if (++count % EVENTS_PER_TURN === 0) await setImmediate();
      }
    };
    const past = async (): Promise<void> => {
      let count = 0;
      for (const { event, end: at } of eventsBackward(bus)) {
        if (signal.aborted) return;
        if (at.file !== end.file || at.offset <= end.offset) this.note(event, "earlier");
        if (++count % EVENTS_PER_TURN === 0) await setImmediate();
      }
      this.hasPast = true;
      this.touch();
    };
    await Promise.all([past(), present()]);
  }

  /** Tells those who wait that something changed. */
  touch(): void {
    this.revision++;
    for (const listener of this.listeners) listener();
  }

  /** Resolves once the revision is no longer `seen`, or the time is up. */
  async changedSince(seen: number, timeoutMs: number): Promise<void> {
    if (this.revision !== seen) return;
    await new Promise<void>((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.listeners.delete(done);
        resolve();
      };
      const timer = setTimeout(done, timeoutMs).unref();
      this.listeners.add(done);
    });
  }

  /** Takes in a message that the log may lack: a script put it in the inbox, or its day was cleaned away. */
  adopt({ id, from, to }: Message): void {
    if (this.hasPast) this.note({ at: "", op: "send", id, from, to: addressOf(to) }, "later");
  }

  pair(a: string, b: string): Pair | undefined {
    return this.pairs.get(keyOf(a, b));
  }

  allPairs(): Pair[] {
    return [...this.pairs.values()];
  }

  private note({ op, id, from, to }: LogEvent, half: "earlier" | "later"): void {
    if (op !== "send" || typeof id !== "string" || typeof from !== "string" || typeof to !== "string") return;
    if (to.startsWith("#") || this.known.has(id) || !ID_PATTERN.test(id) || !isAddress(from) || !isAddress(to)) return;
    this.known.add(id);
    const pair = this.pair(from, to) ?? { names: [from, to], earlier: [], later: [] };
    pair[half].push(id);
    this.pairs.set(keyOf(from, to), pair);
  }
}

function keyOf(a: string, b: string): string {
  return [fold(a), fold(b)].sort().join(" ");
}

/** A pair's messages are numbered from 1 up since we began to look, and from 0 down before that. */
export function idAt({ earlier, later }: Pair, number: number): string | undefined {
  return number > 0 ? later[number - 1] : earlier[-number];
}
