import { driveAcpDialect } from "../../runs/drivers/acp.ts";
import type { Driver } from "../../runs/drivers/driver.ts";
import { codeBuddyFlags } from "./driver.ts";

interface CallUsage {
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly inputTokensDetails?: { readonly cached_tokens?: number };
  readonly outputTokensDetails?: { readonly reasoning_tokens?: number };
}

export const driveCodeBuddyAcp: Driver = (turn, harness) =>
  // The flags carry the MCP servers, and their approval with them.
  driveAcpDialect({ ...turn, mcpServers: [] }, harness, {
    args: codeBuddyFlags(turn, harness),
    loadsAnything: true,
    onUpdate(update) {
      // Each call is reported twice, once in camel case and once in snake case.
      const usage =
        update.sessionUpdate === "usage_update" ? (update._meta?.usage as CallUsage | undefined) : undefined;
      if (usage?.inputTokens === undefined) return;
      const cacheReadTokens = usage.inputTokensDetails?.cached_tokens ?? 0;
      const reasoningTokens = usage.outputTokensDetails?.reasoning_tokens;
      const { inputTokens, outputTokens } = usage;
      harness.spend({ inputTokens: inputTokens - cacheReadTokens, outputTokens, cacheReadTokens, reasoningTokens });
    },
  });
