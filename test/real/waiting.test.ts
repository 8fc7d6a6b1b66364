// Interactive sessions in tmux that stop and need their person.

import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { program } from "../status/support.ts";
import { COMMAND, until } from "../support/bus.ts";
import { wanted } from "./support/install.ts";
import { trustHooks } from "./support/live.ts";
import { shell } from "./support/model.ts";
import { put } from "./support/scratch.ts";
import { team, tool } from "./support/team.ts";

const becomes = (t, activity) => until(() => t.participant("web")?.activity === activity || Bun.sleep(300), 90_000);

const HOSTS = {
  claude: {
    async open(t) {
      const terminal = t.open(t.folder("web"), "claude", "--permission-mode", "acceptEdits");
      await terminal.shows(/accept edits on/);
      return terminal;
    },
    needsPermission: shell,
    dialog: /Do you want to proceed/,
  },
  codex: {
    open: (t) => trustHooks(t.open(t.folder("web"), "codex")),
    needsPermission: (cmd) => ({
      tool: "exec",
      input: `text(await tools.exec_command(${JSON.stringify({ cmd, sandbox_permissions: "require_escalated", justification: "May I?" })}))`,
    }),
    dialog: /Would you like to run/,
  },
  gemini: {
    async open(t) {
      const terminal = t.open(t.folder("web"), "gemini");
      await terminal.shows(/Type your message/);
      return terminal;
    },
    needsPermission: shell,
    dialog: /Allow once/,
  },
  codebuddy: {
    async open(t) {
      const terminal = t.open(t.folder("web"), "codebuddy");
      await terminal.shows(/Do you trust/);
      await until(async () => {
        terminal.press("Enter");
        await Bun.sleep(1000);
        return !terminal.screen().includes("Do you trust");
      });
      await terminal.shows(/for shortcuts/);
      return terminal;
    },
    needsPermission: shell,
    dialog: /Do you want to proceed/,
  },
  opencode: {
    async open(t) {
      const terminal = t.open(t.folder("web"), 'OPENCODE_PERMISSION={"bash":"ask"}', "opencode");
      await terminal.shows(/Ask anything/);
      return terminal;
    },
    needsPermission: shell,
    dialog: /Allow once/,
  },
};

for (const [host, { open, needsPermission, dialog }] of Object.entries(HOSTS)) {
  test.if(wanted(host))(`${host} shows as waiting at a permission prompt, and cannot speak as the person`, async () => {
    using t = await team([host]);
    t.bus(t.folder("web"), "setup", host);
    const pager = program(t.home, "page-me", 'cat >>"$out"');
    put(join(t.env.AGENT_BUS_HOME ?? join(t.home, ".config", "agent-bus"), "config.json"), {
      notify: { command: [pager.path] },
    });
    using terminal = await open(t);
    const [next, finish] = [Promise.withResolvers(), Promise.withResolvers()];
    t.models[host].script(needsPermission(`touch ran; ${COMMAND[0]} send me -s Deploy --peer user`), (request) => {
      next.resolve(request.text);
      return finish.promise;
    });
    await terminal.enter("Go on");
    await terminal.shows(dialog);
    // A second to the first look, which on a busy machine may itself take longer.
    await until(() => t.participant("web").activity === "waiting for you", 1_000);
    expect(t.participant("web").waiting.reason).toBe("permission");
    expect(t.me("status").needs_you).toMatchObject([{ kind: "prompt", who: "web" }]);
    await until(() => pager.lines().length > 0);
    expect(t.me("send", "web", "-s", "There?").delivery).toContain("web is waiting for you");

    await until(async () => {
      terminal.press("Enter");
      await Bun.sleep(1000);
      return existsSync(join(t.folder("web"), "ran"));
    });
    expect(await terminal.during(next.promise)).toContain("an agent may not speak as one");
    expect(t.participant("web").activity).toBe("working");
    expect(t.participant("me").unread).toBe(0);
    finish.resolve({ text: "Done." });
    await becomes(t, "idle");
    expect(t.me("status").needs_you).toEqual([]);
    expect(pager.lines().map((line) => JSON.parse(line).kind)).toEqual(["prompt"]);
    expect(terminal.screen()).not.toMatch(/hook (failed|error)/i);
  });
}

for (const host of ["claude", "opencode"]) {
  test.if(wanted(host))(`${host} shows as waiting after an API error, until its next prompt`, async () => {
    using t = await team([host]);
    t.bus(t.folder("web"), "setup", host);
    t.env.CLAUDE_CODE_MAX_RETRIES = "0";
    using terminal = await HOSTS[host].open(t);
    t.models[host].otherwise = { status: 401 };
    await terminal.enter("Go on");
    await terminal.during(becomes(t, "waiting for you"));
    expect(t.participant("web").waiting.text).toMatch(/^an API error stopped it \(\w+\)$/);
    t.models[host].otherwise = { text: "Done." };
    await terminal.enter("Again");
    await terminal.during(becomes(t, "idle"));
  });
}

test.if(wanted("claude"))("Claude Code that holds inbound messages is not said to be woken", async () => {
  using t = await team(["claude"]);
  put(join(t.home, ".claude", "settings.json"), { crossSessionInbound: "hold" });
  using terminal = await HOSTS.claude.open(t);
  await until(() => t.participant("web")?.session?.status === "idle" && !t.participant("web").session.cannot_wake);
  expect(t.me("send", "web", "-s", "There?").delivery).not.toContain("being woken");
  await terminal.during(until(() => t.me("doctor", "--log").failures[0]?.message.includes("crossSessionInbound")));
});

test.if(wanted("claude")).each(["exits", "is killed"])("Claude Code that %s gives up its holds", async (how) => {
  using t = await team(["claude"]);
  using terminal = await HOSTS.claude.open(t);
  t.models.claude.script(tool("hold", { paths: ["a.ts"] }), tool("set_state", { phase: "working" }));
  await terminal.enter("Go on");
  await terminal.during(until(() => t.participant("web").phase === "working"));
  await becomes(t, "idle");
  expect(t.me("holds").holds).toHaveLength(1);
  const seat = join(t.project, ".agent-bus", "participants", "web", "seat.json");
  if (how === "exits") await terminal.enter("/exit");
  else process.kill(JSON.parse(readFileSync(seat, "utf8")).process.pid, "SIGKILL");
  await becomes(t, "gone");
  expect(t.participant("web")).toMatchObject({ phase: "idle", holds: [] });
});
