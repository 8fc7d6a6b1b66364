// Mail that the budget holds back wakes its recipient once there is room. Mail that ended a loop never does.

import type { Bus } from "../bus/layout.ts";
import { clearFlag, setFlag } from "../bus/mail/wake-flags.ts";
import { type Config, readConfig } from "../config/config.ts";
import { overBudget } from "../runs/budget.ts";
import { findStore } from "../runs/store.ts";
import { type Ledger, readLedger, type Sleeper } from "./ledger.ts";

export function mayReleaseHeld(config: Config, { store, ledger }: Sleeper): boolean {
  return ledger.held !== undefined && !overBudget(config, store);
}

/** The change to the ledger after which the held mail is new again. */
export function releasingHeld({ tried, held }: Ledger): Partial<Ledger> {
  const released = new Set(held);
  return { tried: tried.filter((id) => !released.has(id)), held: undefined, problem: undefined };
}

/** Marks the held mail of these names as due, if the budget has room. */
export function flagHeldMail(bus: Bus, names: readonly string[]): void {
  const config = readConfig();
  const store = findStore(config.agents);
  // The ledger decides, since on a shared bus the flags may be another user's.
  const ours = names.filter((name) => readLedger(store, bus, name).held);
  if (ours.length === 0 || overBudget(config, store)) return;
  for (const name of ours) {
    setFlag(bus, "due", name);
    clearFlag(bus, "held", name);
  }
}
