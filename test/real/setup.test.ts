import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { wanted } from "./support/install.ts";
import { shell } from "./support/model.ts";
import { put } from "./support/scratch.ts";
import { team } from "./support/team.ts";

test.if(wanted("claude") && wanted("copilot"))(
  "after setup claude, Copilot CLI runs the user's hooks and none of ours, and Claude Code runs both",
  async () => {
    using t = await team(["claude", "copilot"], { setUp: [] });
    const hooks = [{ type: "command", command: `touch ${t.dir}/ran-in-"\${COPILOT_CLI:+copilot}"` }];
    put(join(t.project, ".claude", "settings.local.json"), { hooks: { PreToolUse: [{ hooks }] } });
    t.bus(t.project, "setup", "claude");

    t.models.copilot.script(shell("touch made"));
    const { output } = await t.headless(t.project, "copilot", "-p", "Go on", "--allow-all-tools");
    expect(output).not.toContain("could not be loaded");
    expect([existsSync(join(t.dir, "ran-in-copilot")), existsSync(join(t.project, "made"))]).toEqual([true, true]);
    expect(t.me("list").participants.filter(({ session }) => session?.host === "claude")).toEqual([]);

    t.models.claude.script(shell("true"), () => {
      t.me("send", "api", "-s", "Last-minute news");
      return { text: "Finished." };
    });
    await t.headless(t.folder("api"), "claude", "-p", "Go on", "--allowedTools", "Bash");
    expect(existsSync(join(t.dir, "ran-in-"))).toBe(true);
    const texts = t.models.claude.requests.map(({ text }) => text);
    expect([texts[0].includes("You are api"), texts.at(-1).includes("Last-minute news")]).toEqual([true, true]);
  },
);
