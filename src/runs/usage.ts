import type { Usage } from "./drivers/driver.ts";

export const NO_USAGE: Usage = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
};

/** CLIs leave figures out, so whatever is not a number counts as zero. */
function combine(a: Partial<Usage>, b: Partial<Usage>, by: (a: number, b: number) => number): Usage {
  const count = (tokens: number | undefined): number => (Number.isFinite(tokens) ? Number(tokens) : 0);
  const result = { ...NO_USAGE };
  for (const key of Object.keys(result) as (keyof Usage)[]) result[key] = by(count(a[key]), count(b[key]));
  return result;
}

/** `a` plus `sign` times `b`, and never below zero. */
export function addUsage(a: Partial<Usage>, b: Partial<Usage>, sign: 1 | -1 = 1): Usage {
  return combine(a, b, (x, y) => Math.max(0, x + sign * y));
}

/** What must be added to `b` to make `a`. */
export function usageDifference(a: Usage, b: Usage): Usage {
  return combine(a, b, (x, y) => x - y);
}

export function sumUsage(usages: readonly (Usage | undefined)[]): Usage {
  const sum = usages.reduce<Usage>((sum, usage) => combine(sum, usage ?? {}, (x, y) => x + y), NO_USAGE);
  return addUsage(sum, NO_USAGE);
}

/** Reasoning is left out, since the output includes it. */
export function totalTokens(usage: Usage): number {
  return usage.inputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
}
