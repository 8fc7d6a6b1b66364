import type { Config } from "../config/config.ts";
import { overBudget } from "../runs/budget.ts";
import type { Store } from "../runs/store.ts";
import { hourlyLimit } from "../runs/turn-limits.ts";
import { type Ledger, recentWakes } from "./ledger.ts";

/** Why no mail at all may wake `name` now, in words for its sender. */
export function whyNotWoken(config: Config, store: Store, name: string, ledger: Ledger): string | undefined {
  const over = overBudget(config, store);
  if (over) return `${name} was not woken. The mail waits in its inbox, and wakes it once there is room. ${over.text}`;
  return hourlyLimit(config, name, recentWakes(ledger));
}
