// The benchmark's counts, with a delegation that is just longer than a host lets a call block by default.
import { expect, test } from "bun:test";
import { bytesAddedToClaude, charactersOfCodexLookup, requestsHeadless, requestsInTerminal } from "./costs/measure.ts";
import { wanted } from "./support/install.ts";

test.if(wanted("claude"))("we add at most 5,000 bytes to a request of Claude Code's", async () => {
  expect(await bytesAddedToClaude()).toBeLessThanOrEqual(5_000);
});

test.if(wanted("codex"))("Codex finds all our tools in at most 14,000 characters", async () => {
  expect(await charactersOfCodexLookup()).toBeLessThanOrEqual(14_000);
});

for (const host of ["claude", "codex"] as const) {
  test.if(wanted(host))(`mail and delegations cost ${host} in a terminal no needless request`, async () => {
    expect(await requestsInTerminal(host, 5)).toEqual({ ask: 2, note: 0, short: 3, long: 4 });
  });

  test.if(wanted(host))(`${host} with no doorbell waits for a delegate within one request`, async () => {
    expect(await requestsHeadless(host, 65)).toBe(3);
  });
}
