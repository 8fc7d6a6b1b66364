import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { COMMAND } from "../support/bus.ts";
import { wanted } from "./support/install.ts";
import { shell, writeFile } from "./support/model.ts";
import { put } from "./support/scratch.ts";
import { team, tool } from "./support/team.ts";

// Each may run shell commands and edit files. The bus tools have only the approval that setup gave them.
/** Too long for a notice, so only recv marks it read. */
const LONG_BODY = "word ".repeat(700);

const HEADLESS = {
  claude: ["claude", "-p", "Go on", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
  codex: ["codex", "exec", "--dangerously-bypass-hook-trust", "Go on"],
  gemini: ["gemini", "--approval-mode", "auto_edit", "--policy", "shell.toml", "-p", "Go on"],
  codebuddy: ["codebuddy", "-p", "Go on", "--permission-mode", "dontAsk", "--allowedTools", "Bash", "Write"],
  copilot: ["copilot", "-p", "Go on", "--allow-tool", "shell", "write", "--allow-all-paths"],
  qwen: ["qwen", "--yolo", "Go on"],
  // These two get the mail that is left at a turn's end in a new turn, which a one-off command does not have.
  opencode: ["opencode", "run", "Go on"],
  openclaw: ["openclaw", "agent", "--local", "--session-id", "one", "--message", "Go on"],
};

for (const [host, command] of Object.entries(HEADLESS))
  test.if(wanted(host))(`${host} is greeted, sees mail mid-turn and at its end, and respects a hold`, async () => {
    using t = await team([host]);
    const cwd = t.folder("api");
    if (["gemini", "codebuddy", "qwen"].includes(host)) t.bus(cwd, "setup", host);
    put(join(cwd, "shell.toml"), '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 100\n');
    const name = host === "openclaw" ? host : "api";
    const held = join(cwd, "held.txt");
    t.me("hold", held, "--why", "mine for now");
    const sending = (subject, step) => (request) => {
      t.me("send", name, "-s", subject, "-b", LONG_BODY);
      return typeof step === "function" ? step(request) : step;
    };
    const model = t.models[host];
    model.script(
      sending("Mid-turn news", shell(`${COMMAND[0]} whoami`)),
      tool("recv"),
      writeFile(held, "no"),
      sending("Last-minute news", { text: "Finished." }),
    );

    const { status, output } = await t.headless(cwd, ...command);
    expect(status, output).toBe(0);
    const [first, afterShell, afterRecv, afterEdit, afterStop] = model.requests.map(({ text }) => text);
    const has = (text, part) => expect(text?.includes(part), `${part} in …${text?.slice(-1500)}\n${output}`).toBe(true);
    has(first, `You are ${name}`);
    has(afterShell, "Mid-turn news");
    if (host !== "openclaw") has(afterShell, "api on bus project");
    has(afterRecv, "created_at");
    has(afterEdit, "mine for now");
    expect(existsSync(held)).toBe(false);
    const continues = host !== "opencode" && host !== "openclaw";
    if (continues) has(afterStop, "Last-minute news");
    expect(model.requests).toHaveLength(continues ? 5 : 4);
    expect(t.participant(name)).toMatchObject({ unread: 1 });
    expect(t.me("list").participants).toHaveLength(2);
  });

test.if(wanted("claude"))("a Claude Code subagent is refused its parent's mail", async () => {
  using t = await team(["claude"]);
  const model = t.models.claude;
  const task = {
    description: "Look",
    prompt: "Look around",
    subagent_type: "general-purpose",
    run_in_background: false,
  };
  model.script({ tool: "Agent", input: task }, (request) => {
    t.me("send", "api", "-s", "For the parent", "-b", LONG_BODY);
    return tool("recv")(request);
  });
  await t.headless(t.folder("api"), ...HEADLESS.claude);
  const [, , subagent, parent] = model.requests.map(({ text }) => text);
  expect([subagent.includes("You are a subagent, and"), subagent.includes("For the parent")]).toEqual([true, false]);
  expect(parent.includes("For the parent")).toBe(true);
  expect(t.participant("api").unread).toBe(1);
});

test.if(wanted("codex"))("a Codex subagent is refused its parent's mail", async () => {
  using t = await team(["codex"]);
  const model = t.models.codex;
  const { promise: refusal, resolve } = Promise.withResolvers();
  model.script({ tool: "spawn_agent", namespace: "collaboration", input: { task_name: "look", message: "Look" } });
  model.otherwise = async (request) => {
    if (!request.text.includes('"recipient":"/root/look"')) await refusal;
    else if (request.body.input.at(-1).type === "custom_tool_call_output") resolve(request.text);
    else {
      t.me("send", "api", "-s", "For the parent", "-b", LONG_BODY);
      return tool("recv")(request);
    }
    return { text: "Done." };
  };
  await t.headless(t.folder("api"), ...HEADLESS.codex);
  const seen = await refusal;
  expect([seen.includes("You are a subagent, and"), seen.includes("For the parent")]).toEqual([true, false]);
  expect(t.me("list").participants.map(({ name, unread }) => `${name} ${unread}`)).toEqual(["api 1", "me 0"]);
});

test.if(wanted("codex"))("Codex runs commands in a worktree of a repository that commits its config", async () => {
  using t = await team(["codex"]);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: t.project,
      env: t.env,
    });
  const worktree = join(t.dir, "worktree");
  git("add", "--all");
  git("commit", "--quiet", "-m", "Set up");
  git("worktree", "add", "--quiet", worktree);
  t.models.codex.script(tool("pending"), shell("touch made"));
  const { output } = await t.headless(worktree, "codex", "exec", "--sandbox", "workspace-write", "Go on");
  expect(existsSync(join(worktree, "made")), output).toBe(true);
});
