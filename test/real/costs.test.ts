// The benchmark's counts, with a delegation that is just longer than a host lets a call block by default.
import { expect, test } from "bun:test";
import { bytesAddedToClaude, charactersOfCodexLookup, requestsHeadless, requestsInTerminal } from "./costs/measure.ts";
import { obey } from "./costs/obedient-model.ts";
import { wanted } from "./support/install.ts";
import { team, tool } from "./support/team.ts";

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

test.if(wanted("codex"))("an ask that nobody answers returns before Codex interrupts its script", async () => {
  using t = await team(["codex"]);
  const heard = obey(t.models.codex, tool("ask", { to: "me", subject: "Which port?" }));
  await t.headless(t.project, "codex", "exec", "--dangerously-bypass-hook-trust", "Go on");
  expect(heard.slice(1)).toEqual([expect.stringContaining("Still open")]);
});
