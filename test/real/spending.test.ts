import { describe, expect, test } from "bun:test";
import { realBridge } from "./support/bridge.ts";
import { wanted } from "./support/install.ts";
import { shell } from "./support/model.ts";
import { CALL_USAGE } from "./support/wire.ts";

for (const agent of ["claude", "codebuddy", "dsh"])
  describe.if(wanted(agent))(agent, () => {
    test("--max-tokens stops an agent that would go on for ever, and what it spent is counted", async () => {
      await using b = await realBridge(agent);
      b.model.otherwise = shell("sleep 1");
      const limit = Math.round(2.5 * (CALL_USAGE.input + CALL_USAGE.cacheRead));
      const result = await b.finish(agent, "loop", "--permission", "full", "--max-tokens", String(limit));
      expect(result).toMatchObject({ status: "failed", cause: "max_tokens" });
      expect(b.model.requests.length).toBeWithin(3, 8);
      expect((await b.agents("usage")).summary.totalTokens).toBeGreaterThan(limit);
    });
  });

test.if(wanted("claude"))("Claude Code's dollars are counted once for each turn", async () => {
  await using b = await realBridge("claude");
  const { sessionId, usd } = await b.finish("claude", "one");
  expect(usd).toBeGreaterThan(0);
  await b.agents("send", sessionId, "two", "--wait", "4m");
  expect((await b.agents("usage")).summary.usd).toBeCloseTo(2 * usd, 8);
});
