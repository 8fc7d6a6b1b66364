import { setImmediate } from "node:timers/promises";
import type { Bus } from "../../bus/layout.ts";
import { eventsBackward, followLog, type LogEvent, type LogPosition, latestEvents } from "../../bus/log.ts";
import { ID_PATTERN } from "../../bus/mail/ids.ts";
import { addressOf, type Message } from "../../bus/mail/message.ts";
import { fold, isAddress } from "../../bus/participants/names.ts";

/** Two participants who have written to each other. */
export interface Pair {
  readonly names: readonly [string, string];
  /** Message ids in the order logged. The two halves grow away from the moment at which we began to look. */
  readonly earlier: string[];
  readonly later: string[];
  /** The log has no more of their past. */
  isWhole?: boolean;
  /** The search for more of it, while one is going. */
  search?: Promise<void> | undefined;
}

const EVENTS_PER_TURN = 500;
const RECENT_EVENTS = 5_000;

/**
 * Follows the log for a process that stays up, and remembers who wrote to whom, which no file on the bus records.
 * Of the past it reads only the latest events, and more for a pair whose conversation is opened.
 */
export class Activity {
  /** Rises with every event. */
  revision = 0;
  private readonly pairs = new Map<string, Pair>();
  private readonly known = new Set<string>();
  private readonly listeners = new Set<() => void>();
  private past: () => AsyncIterable<LogEvent> | LogEvent[] = () => [];
  /** Once the recent events are read: when the oldest of them happened, or "" if the log has no others. */
  private horizon: string | undefined;

  /** Runs until aborted. */
  async follow(bus: Bus, signal: AbortSignal): Promise<void> {
    const { end } = latestEvents(bus, 0);
    this.past = () => eventsBefore(bus, end, signal);
    const present = async (): Promise<void> => {
      let count = 0;
      for await (const event of followLog(bus, end, signal)) {
        this.note(event, "later");
        this.touch();
        if (++count % EVENTS_PER_TURN === 0) await setImmediate();
      }
    };
    await Promise.all([this.readRecent(), present()]);
  }

  /** Reads further into the past, until `wanted` messages of these two are known from it or it ends. */
  async reachBack(a: string, b: string, wanted: number): Promise<void> {
    const pair = this.pairOf(a, b);
    while (this.horizon !== "" && !pair.isWhole && pair.earlier.length < wanted) {
      // Each search starts from the newest event, so it doubles what is known.
      pair.search ??= this.search(pair, Math.max(wanted, 2 * pair.earlier.length)).finally(() => {
        pair.search = undefined;
      });
      await pair.search;
    }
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
  adopt({ id, from, to, created_at }: Message): void {
    const address = addressOf(to);
    const wasLookedFor = (this.horizon !== undefined && created_at > this.horizon) || this.pair(from, address)?.isWhole;
    if (wasLookedFor) this.note({ at: "", op: "send", id, from, to: address }, "later");
  }

  pair(a: string, b: string): Pair | undefined {
    return this.pairs.get(keyOf(a, b));
  }

  allPairs(): Pair[] {
    return [...this.pairs.values()].filter(({ earlier, later }) => earlier.length + later.length > 0);
  }

  private async readRecent(): Promise<void> {
    let count = 0;
    let horizon = "";
    for await (const event of this.past()) {
      this.note(event, "earlier");
      if (++count < RECENT_EVENTS) continue;
      horizon = event.at;
      break;
    }
    this.horizon = horizon;
    this.touch();
  }

  private async search(pair: Pair, wanted: number): Promise<void> {
    const key = keyOf(...pair.names);
    for await (const event of this.past()) {
      const { from, to } = event;
      if (typeof from === "string" && typeof to === "string" && keyOf(from, to) === key) this.note(event, "earlier");
      if (pair.earlier.length >= wanted) break;
    }
    pair.isWhole = pair.earlier.length < wanted;
    this.touch();
  }

  private pairOf(a: string, b: string): Pair {
    const pair = this.pair(a, b) ?? { names: [a, b], earlier: [], later: [] };
    this.pairs.set(keyOf(a, b), pair);
    return pair;
  }

  private note({ op, id, from, to }: LogEvent, half: "earlier" | "later"): void {
    if (op !== "send" || typeof id !== "string" || typeof from !== "string" || typeof to !== "string") return;
    if (to.startsWith("#") || this.known.has(id) || !ID_PATTERN.test(id) || !isAddress(from) || !isAddress(to)) return;
    this.known.add(id);
    this.pairOf(from, to)[half].push(id);
  }
}

/** Newest first, with pauses for other work. */
async function* eventsBefore(bus: Bus, end: LogPosition, signal: AbortSignal): AsyncGenerator<LogEvent> {
  let count = 0;
  for (const { event, end: at } of eventsBackward(bus)) {
    if (signal.aborted) return;
    if (at.file !== end.file || at.offset <= end.offset) yield event;
    if (++count % EVENTS_PER_TURN === 0) await setImmediate();
  }
}

function keyOf(a: string, b: string): string {
  return [fold(a), fold(b)].sort().join(" ");
}

/** A pair's messages are numbered from 1 up since we began to look, and from 0 down before that. */
export function idAt({ earlier, later }: Pair, number: number): string | undefined {
  return number > 0 ? later[number - 1] : earlier[-number];
}
