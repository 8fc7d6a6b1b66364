import { statSync } from "node:fs";
import type { AgentsConfig, Config } from "../config/config.ts";
import { configPath } from "../system/user-folders.ts";
import { inDollars, plural, span } from "../text.ts";
import { FAMILIES } from "../vendors/table.ts";
import { findDescriptor } from "./descriptors.ts";
import type { Run } from "./run.ts";
import { DAY_MS, type Spending, spendingSince } from "./spending.ts";
import type { Store } from "./store.ts";
import { totalTokens } from "./usage.ts";

const CAPS = {
  tokensPerDay: {
    amountOf: ({ usage }: Spending): number => totalTokens(usage),
    inWords: (amount: number): string => plural(amount, "token"),
  },
  usdPerDay: {
    amountOf: ({ usd }: Spending): number => usd ?? 0,
    inWords: inDollars,
  },
} as const;

/** Sums of cents are not exact. */
const ROUNDING = 1e-9;

/** Why no turn may start now, and when the last of the money went. Undefined while there is budget left. */
export function overBudget({ budget }: Config, store: Store): { text: string; since: number } | undefined {
  const keys = (Object.keys(CAPS) as (keyof typeof CAPS)[]).filter((key) => budget[key] !== undefined);
  const lines = keys.length > 0 ? [...spendingSince(store, Date.now() - DAY_MS)] : [];
  for (const key of keys) {
    const [{ amountOf, inWords }, cap] = [CAPS[key], budget[key] ?? 0];
    let spent = 0;
    let freeAt: number | undefined;
    for (const line of lines) {
      spent += amountOf(line);
      // Newest first, so there is room again once this line is a day old.
      if (cap > 0 && spent >= cap - ROUNDING) freeAt ??= line.at + DAY_MS;
    }
    if (spent < cap - ROUNDING) continue;
    const cure = `${freeAt ? `Wait ${span(freeAt - Date.now())}, or raise` : "Raise"} it in ${configPath()}.`;
    const text = `Runs have spent ${inWords(spent)} in the last 24 hours, and the limit (budget.${key}) is ${inWords(cap)}. ${cure}`;
    // A limit of 0 is reached as it is set.
    return { text, since: lines[0]?.at ?? statSync(configPath()).mtimeMs };
  }
  return undefined;
}

/** The warning for a limit on tokens that this agent's CLI gives no chance to enforce. */
export function maxTokensNote(
  config: AgentsConfig,
  { agent, mode, maxTokens }: Pick<Run, "agent" | "mode" | "maxTokens">,
) {
  if (maxTokens === undefined || FAMILIES[findDescriptor(config, agent).family]?.reportsAsItGoes?.includes(mode))
    return undefined;
  return `${agent} reports no tokens during a turn, so --max-tokens cannot stop it. A timeout can.`;
}
