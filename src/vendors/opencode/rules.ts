import type { Turn, Usage } from "../../runs/drivers/driver.ts";

export interface Tokens {
  readonly input?: number;
  readonly output?: number;
  readonly reasoning?: number;
  readonly cache?: { readonly read?: number; readonly write?: number };
}

export function usageOf({ input, output = 0, reasoning = 0, cache }: Tokens): Partial<Usage> {
  return {
    inputTokens: input,
    outputTokens: output + reasoning,
    cacheReadTokens: cache?.read,
    cacheWriteTokens: cache?.write,
    reasoningTokens: reasoning,
  };
}

type Rules = Record<string, Record<string, "allow" | "deny">>;

/**
 * OpenCode's permission rules for a turn, by tool and then by pattern; the last match wins.
 * It has no sandbox, so only `full` gets a shell. Nothing asks, since a refusal would end the turn.
 */
export function rulesFor({ permission, mcpServers, writableDirs }: Turn): Rules {
  const allow = (tools: string[]): Rules => Object.fromEntries(tools.map((tool) => [tool, { "*": "allow" }]));
  if (permission === "full") return { question: { "*": "deny" } };
  const rules: Rules = {
    "*": { "*": "deny" },
    ...allow(["glob", "grep", "list", "todowrite", "skill", ...mcpServers.map(({ name }) => `${name}_*`)]),
    read: { "*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow" },
  };
  if (permission === "read-only") return rules;
  const outside = Object.fromEntries(writableDirs.map((dir) => [`${dir}/*`, "allow" as const]));
  return { ...rules, edit: { "*": "allow", ".git/*": "deny", "*/.git/*": "deny" }, external_directory: outside };
}

/** How OpenCode words a call that the rules do not allow. */
export const REFUSAL = /rule which prevents|unavailable tool|rejected permission/i;
