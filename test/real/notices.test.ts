// What the real hosts write in their transcripts decides whether a note counts as read.
import { expect, test } from "bun:test";
import { until } from "../support/bus.ts";
import { obey } from "./costs/obedient-model.ts";
import { wanted } from "./support/install.ts";
import { idle, openClaude, openCodex } from "./support/live.ts";
import { shell } from "./support/model.ts";
import { team } from "./support/team.ts";
import { endStrays } from "./support/terminal.ts";

const NOTE = 'It is under <v2> & "v3" now.\nDanke schön.';
/** How each host introduces the summary that stands for a compacted conversation. */
const SUMMARISED = /Another language model started|continued from a previous conversation/;
const HEADLESS = {
  claude: ["claude", "-p", "Go on", "--allowedTools", "Bash"],
  codex: ["codex", "exec", "--dangerously-bypass-hook-trust", "Go on"],
} as const;

const sending = (t, step) => (request) => {
  t.me("send", "project", "-s", "Moved", "-b", NOTE);
  return step(request);
};
const never = () => new Promise(() => {});

for (const host of ["claude", "codex"] as const) {
  test.if(wanted(host))(`a note that comes as ${host} ends its turn costs one request`, async () => {
    using t = await team([host]);
    using terminal = await (host === "claude" ? openClaude : openCodex)(t, t.project);
    // Slow enough for a ring, since a session that was interrupted looks the same.
    const slowly = () => Bun.sleep(4_000).then(() => ({ text: "Finished." }));
    const heard = obey(t.models[host], sending(t, slowly));
    await terminal.enter("Go on");
    await terminal.during(until(() => heard.length > 1 && t.participant("project").unread === 0, 90_000));
    await idle(t, "project");
    await Bun.sleep(4_000);
    expect(heard.slice(1)).toEqual([expect.stringContaining("Danke schön")]);
    expect(t.participant("project").session.status).toBe("idle");
  });

  test.if(wanted(host))(`a note outlives a ${host} that is killed before its model replies`, async () => {
    using t = await team([host]);
    const model = t.models[host];
    model.script(sending(t, shell("true")), never);
    const killed = t.headless(t.project, ...HEADLESS[host]);
    await until(() => model.requests[1]?.text.includes("Danke schön"), 90_000);
    endStrays(t);
    await killed;
    expect(t.participant("project").unread).toBe(1);
    const heard = obey(model);
    await t.headless(t.project, ...HEADLESS[host]);
    expect(heard).toEqual([expect.stringContaining("Danke schön")]);
    expect(t.participant("project").unread).toBe(0);
  });

  test.if(wanted(host))(`a note that ${host} compacted before its model replied is given again`, async () => {
    using t = await team([host]);
    using terminal = await (host === "claude" ? openClaude : openCodex)(t, t.project);
    const model = t.models[host];
    model.script(sending(t, shell("true")), never);
    await terminal.enter("Go on");
    await terminal.during(until(() => model.requests[1]?.text.includes("Danke schön"), 90_000));
    terminal.press("Escape");
    await terminal.shows(/interrupted/i);
    await terminal.enter("/compact");
    await terminal.shows(/compacted/i);
    // A ring that the host had queued may start the next turn before our prompt does.
    const wasGivenAgain = () =>
      model.requests.some(({ text }) => SUMMARISED.test(text) && text.includes("Danke schön"));
    expect(t.participant("project").unread === 1 || wasGivenAgain()).toBe(true);
    obey(model);
    await terminal.enter("Go on");
    await terminal.during(until(() => t.participant("project").unread === 0, 90_000));
    expect(wasGivenAgain()).toBe(true);
  });
}

test.if(wanted("claude"))("a note that comes while a subagent works is shown to its parent alone", async () => {
  using t = await team(["claude"]);
  const subagent = { tool: "Agent", input: { description: "Look", prompt: "Look around", run_in_background: false } };
  const heard = obey(t.models.claude, subagent, sending(t, shell("true")));
  await t.headless(t.project, ...HEADLESS.claude);
  expect(heard.map((text) => text.includes("Danke schön"))).toEqual([false, false, false, true]);
  expect(t.participant("project").unread).toBe(0);
});
