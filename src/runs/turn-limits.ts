import type { Config } from "../config/config.ts";
import { plural, span } from "../text.ts";

export function hopLimit({ wake }: Config, name: string, hops: number): string | undefined {
  if (hops < wake.maxHops) return undefined;
  return `${name} was not woken: agents have woken each other ${plural(hops, "time")} in a row, and the limit (wake.maxHops) is ${wake.maxHops}. The mail waits in its inbox.`;
}

export function hourlyLimit({ wake }: Config, name: string, recent: readonly { at: number }[]): string | undefined {
  if (recent.length < wake.maxPerHour) return undefined;
  const freeAt = wake.maxPerHour > 0 ? recent.at(-wake.maxPerHour)?.at : undefined;
  const then = freeAt ? `; a message sent in ${span(freeAt + HOUR_MS - Date.now())} or later wakes it again` : "";
  return `${name} was not woken: it has been woken ${plural(recent.length, "time")} in the last hour, and the limit (wake.maxPerHour) is ${wake.maxPerHour}. The mail waits in its inbox${then}.`;
}

/** Mail may start or lengthen this many turns of a session in a row. A prompt from its user starts the count again. */
export const MAX_TURNS_IN_A_ROW = 25;

/** So does this long a time in which no mail came to wake it. */
export const TURN_COUNT_RESET_MS = 30 * 60_000;

export function hasReachedTurnLimit({ wakes, woke_at }: { wakes: number; woke_at: number }): boolean {
  return wakes >= MAX_TURNS_IN_A_ROW && Date.now() - woke_at <= TURN_COUNT_RESET_MS;
}

export const HOUR_MS = 3_600_000;
