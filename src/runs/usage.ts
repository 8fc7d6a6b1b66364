import type { Usage } from "./drivers/driver.ts";

export const NO_USAGE: Usage = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
};

/** `a` plus `sign` times `b`. CLIs leave figures out, so whatever is not a number counts as zero. */
export function addUsage(a: Partial<Usage>, b: Partial<Usage>, sign: 1 | -1 = 1): Usage {
  const count = (tokens: number | undefined): number => (Number.isFinite(tokens) ? Number(tokens) : 0);
  const sum = { ...NO_USAGE };
  for (const key of Object.keys(sum) as (keyof Usage)[]) sum[key] = Math.max(0, count(a[key]) + sign * count(b[key]));
  return sum;
}

export function sumUsage(usages: readonly (Usage | undefined)[]): Usage {
  return usages.reduce<Usage>((sum, usage) => addUsage(sum, usage ?? {}), NO_USAGE);
}

/** Reasoning is left out, since the output includes it. */
export function totalTokens(usage: Usage): number {
  return usage.inputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
}
