import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { wanted } from "./support/install.ts";
import { shell } from "./support/model.ts";
import { put } from "./support/scratch.ts";
import { team, tool } from "./support/team.ts";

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

test.if(wanted("copilot"))("after setup --global claude, Copilot CLI still runs the user's hooks", async () => {
  using t = await team(["copilot"], { setUp: ["--global", "claude"] });
  const hooks = [{ type: "command", command: `touch ${t.dir}/ran` }];
  put(join(t.project, ".claude", "settings.local.json"), { hooks: { PreToolUse: [{ hooks }] } });
  t.models.copilot.script(shell("true"));
  const { output } = await t.headless(t.project, "copilot", "-p", "Go on", "--allow-all-tools");
  expect([output.includes("could not be loaded"), existsSync(join(t.dir, "ran"))]).toEqual([false, true]);
});

for (const [host, ...args] of [
  ["claude", "-p", "Go on", "--allowedTools", "Bash"],
  ["codex", "exec", "--dangerously-bypass-hook-trust", "Go on"],
  ["gemini", "-p", "Go on"],
  ["copilot", "-p", "Go on"],
  ["qwen", "--yolo", "Go on"],
])
  test.if(wanted(host))(
    `${host}, set up both ways, has one name on the project's bus and hears each thing once`,
    async () => {
      using t = await team([host]);
      const { root } = t.bus(t.project, "setup", "--global", host);
      const sending = (subject, step) => (request) => {
        t.me("send", "project", "-s", subject);
        return step(request);
      };
      const model = t.models[host];
      model.script(
        sending("Mid-turn news", tool("pending")),
        tool("recv"),
        sending("Last-minute news", () => ({ text: "Finished." })),
      );
      const { output } = await t.headless(t.project, host, ...args);
      const count = (index, part) => model.requests[index].text.split(part).length - 1;
      expect(model.requests.length, output).toBe(4);
      expect([count(0, "You are project"), count(1, "Mid-turn news")]).toEqual([1, 1]);
      expect(model.requests[0].tools.filter((name) => /[_-]recv$/.test(name)).length).toBeLessThan(2);
      expect(t.me("list").participants.map(({ name }) => name)).toEqual(["me", "project"]);
      expect(t.bus(t.project, "list", "--root", root).participants).toEqual([]);
    },
  );

test.if(wanted("copilot") && wanted("qwen"))(
  "after Copilot CLI and Qwen Code have run in a project, removing the setup leaves nothing in it",
  async () => {
    using t = await team(["copilot", "qwen"]);
    await t.headless(t.project, "copilot", "-p", "Go on");
    await t.headless(t.project, "qwen", "--yolo", "Go on");
    for (const model of Object.values(t.models)) expect(model.requests[0].text).toContain("You are project");
    t.bus(t.project, "setup", "--remove", "--all");
    expect(readdirSync(t.project).sort()).toEqual([".agent-bus", ".git", "bus.json", "me"]);
  },
);
