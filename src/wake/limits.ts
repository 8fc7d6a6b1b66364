import type { Config } from "../config/config.ts";
import { overBudget } from "../runs/budget.ts";
import type { Store } from "../runs/store.ts";
import { plural, span } from "../text.ts";
import { HOUR_MS, type Ledger, recentWakes } from "./ledger.ts";

export function hopLimit({ wake }: Config, name: string, hops: number): string | undefined {
  if (hops < wake.maxHops) return undefined;
  return `${name} was not woken: agents have woken each other ${plural(hops, "time")} in a row, and the limit (wake.maxHops) is ${wake.maxHops}. The mail waits in its inbox.`;
}

export function hourlyLimit({ wake }: Config, name: string, ledger: Ledger): string | undefined {
  const recent = recentWakes(ledger);
  if (recent.length < wake.maxPerHour) return undefined;
  const freeAt = wake.maxPerHour > 0 ? recent.at(-wake.maxPerHour)?.at : undefined;
  const then = freeAt ? `; a message sent in ${span(freeAt + HOUR_MS - Date.now())} or later wakes it again` : "";
  return `${name} was not woken: it has been woken ${plural(recent.length, "time")} in the last hour, and the limit (wake.maxPerHour) is ${wake.maxPerHour}. The mail waits in its inbox${then}.`;
}

/** Why no mail at all may wake `name` now, in words for its sender. */
export function whyNotWoken(config: Config, store: Store, name: string, ledger: Ledger): string | undefined {
  const over = overBudget(config, store);
  if (over) return `${name} was not woken. The mail waits in its inbox, and wakes it once there is room. ${over.text}`;
  return hourlyLimit(config, name, ledger);
}
