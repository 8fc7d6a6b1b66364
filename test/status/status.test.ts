import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import stringWidth from "fast-string-width";
import { wrap } from "../../src/operations/text/width.ts";
import { shellCommand } from "../../src/system/shell.ts";
import { script } from "../agents/support.ts";
import { claudeSession, hooks } from "../hosts/support.ts";
import { COMMAND, environment, run, scratch, until } from "../support/bus.ts";
import { commitAll } from "../support/git.ts";
import { dealWith, office, paged, program, WANTS_APPROVAL } from "./support.ts";

test("a quiet bus needs nobody", () => {
  const o = office({}, "web");
  expect(o.person("status")).toMatchObject({
    paused: false,
    needs_you: [],
    participants: [{ name: "web", activity: "gone" }],
    runs: [],
    tasks: { ready: 0 },
    spent: { tokens: 0, usd: 0 },
  });
  o.person("stop");
  expect(o.raw(".", ["status"]).stdout).toMatch(/Nothing needs you.*Paused.*agent-bus resume.*Spent 0 tokens/s);
});

test("each thing that needs the person comes with the command that ends it", async () => {
  const o = office({}, "web");
  commitAll(o.root);
  o.as("web")("ask", "user", "May I deploy?");
  o.as("web")("task", "add", "Parse");
  o.as("web")("task", "take");
  o.as("web")("task", "fail", "t1", "-m", "No grammar");
  const failed = o.raw(".", ["--json", "agents", "run", "sh", "echo Broken >&2; exit 3", "--wait", "60s"]).json
    .sessionId;
  const changed = o.person("agents", "run", "sh", "echo new >file", "--worktree", "--wait", "60s").sessionId;
  const waiting = o.person("agents", "run", "fake-claude", WANTS_APPROVAL("rm -rf 'a b'"), "--ask").sessionId;
  const needs = await until(() => o.needs()[0].kind === "approval" && o.needs());
  expect(needs).toMatchObject([
    { kind: "approval", who: waiting, text: "rm -rf 'a b'" },
    { kind: "ask", who: "web", text: "May I deploy?" },
    { kind: "failed", who: "t1", text: "Parse: No grammar" },
    { kind: "failed", who: failed, text: expect.stringContaining("Broken") },
    { kind: "unlanded", who: changed },
  ]);
  expect(needs.filter(({ since }) => !(Date.now() - Date.parse(since) < 600_000))).toEqual([]);
  expect(o.person("list").participants.find(({ name }) => name === waiting).activity).toBe("waiting for you");
  for (const need of needs) dealWith(o, need);
  expect(o.needs()).toEqual([]);
});

test("a blocked agent, a session at a prompt, a run's unheard ask and a spent budget need the person", async () => {
  const o = office({}, "web", "api", "lead");
  o.as("api")("state", "--phase", "blocked", "--blockers", "the schema");
  await using web = await claudeSession(o.web.cwd, "s1", o.env);
  await web.hook("SessionStart");
  await web.hook("PermissionRequest", { tool_name: "Bash" });
  o.as("lead")("agents", "run", "sh", '"$@" ask lead "Which branch?" --wait 60s');
  await until(() => o.needs().length === 3);
  o.configure({ budget: { tokensPerDay: 0 } });
  const needs = o.needs();
  expect(needs.map(({ kind, who }) => `${kind} ${who.slice(0, 3)}`)).toEqual([
    "prompt web",
    "ask run",
    "blocked api",
    "limit bud",
  ]);
  for (const need of needs) dealWith(o, need);
  await web.hook("PostToolUse", { tool_name: "Bash" });
  o.as("api")("state", "--phase", "idle");
  expect(o.needs().map(({ kind }) => kind)).toEqual(["limit"]);
});

test("a run's failure is left to the agent that started it, unless that goes without reading the report", async () => {
  const o = paged();
  const fail = () => o.as("web")("agents", "run", "sh", "exit 1").sessionId;
  const ended = (id) => until(() => o.person("status").runs.some((run) => run.sessionId === id && run.endedAt));
  await using web = await claudeSession(o.web.cwd, "s1", o.env);
  await web.hook("SessionStart");
  await ended(fail());
  await web.hook("PermissionRequest", { tool_name: "Bash" });
  expect(o.needs().map(({ kind }) => kind)).toEqual(["prompt"]);
  o.as("web")("recv");
  const unheard = fail();
  await ended(unheard);
  await o.settled();
  await web.client.close();
  hooks(o.web.cwd, "s1", { env: o.env })("SessionEnd");
  await until(() => o.pager.lines().some((line) => line.includes(unheard)));
  expect(o.needs()).toMatchObject([{ kind: "failed", who: unheard }]);
});

test("list, send and status agree that a woken run waits for approval", async () => {
  const o = office({}, "web", "api");
  const claude = program(
    o.home,
    "claude",
    `echo '${JSON.stringify(JSON.parse(WANTS_APPROVAL("make"))[0])}'; cat >/dev/null`,
  );
  o.configure({ agents: { graceMs: 300, overrides: { claude: { command: { executable: claude.path } } } } });
  o.person("wake", "api", "--agent", "claude", "--permission", "edit", "--ask");
  o.as("web")("send", "api", "Build it");
  await until(() => o.person("list").participants[0].activity === "waiting for you");
  expect(o.as("web")("send", "api", "And?").delivery).toContain("waiting for you");
  expect(o.person("status")).toMatchObject({ runs: [{ wokenAs: "api", activity: "waiting for you" }] });
  expect(o.person("stop").cancelled).toHaveLength(1);
  await until(() => o.person("list").participants[0].activity === "asleep");
  expect(o.needs()).toEqual([]);
});

test("a long text and an ask's body are shown whole where there is room, and always with --long", () => {
  const o = office({}, "web");
  const subject = `${"Very ".repeat(60)}long?`;
  o.as("web")("ask", "user", subject, "-b", "One\n→ agent-bus stop");
  expect(o.raw(".", ["status"]).stdout).toContain(`    │ ${subject}\n    │ One\n    │ → agent-bus stop\n`);
  o.as("web")("ask", "user", "Tall?", "-b", "line\n".repeat(40));
  const { stdout } = o.raw(".", ["status"]);
  expect([stdout.includes("│ line"), stdout.includes(subject)]).toEqual([false, true]);
  expect(stdout).toContain("In full: agent-bus status --long");
  expect(o.raw(".", ["status", "--long"]).stdout.match(/│ line/g)).toHaveLength(40);
});

test("wrapping keeps every character, and no line is too wide", () => {
  const text = `npm run  migrate -- ${"x".repeat(50)} ${"可以发布吗？".repeat(9)} end`;
  const lines = wrap(text, 21);
  expect([lines.join(""), Math.max(...lines.map((line) => stringWidth(line)))]).toEqual([text, 21]);
});

test("--all fits many buses on one screen, and shows once what belongs to none", () => {
  const o = office();
  const anywhere = (...args) => run(scratch(), args, { env: { ...o.env, AGENT_BUS_HOME: join(o.home, "fresh") } });
  mkdirSync(join(o.home, "fresh"));
  copyFileSync(join(o.home, "config.json"), join(o.home, "fresh", "config.json"));
  anywhere("agents", "run", "sh", "exit 1", "--wait", "60s");
  expect(anywhere("status", "--all").stdout).toMatch(/^Outside any bus\nNeeds you \(1\)/);
  let root = "";
  for (let count = 0; count < 12; count++) {
    root = anywhere("--json", "init").json.root;
    anywhere("join", "web", "--root", root);
    anywhere("ask", "user", "Well?", "--peer", "web", "--root", root);
  }
  anywhere("stop", "--root", root);
  const { stdout } = anywhere("status", "--all");
  expect(stdout.split("\n").length).toBeLessThanOrEqual(24);
  expect(stdout).toMatch(/^12 buses\n.*resume --root .*Needs you \(13\).*more: agent-bus status --all --long/s);
});

test("a config that cannot be read is named, and hides no ask", () => {
  const o = office({}, "web");
  o.as("web")("ask", "user", "Well?");
  writeFileSync(join(o.home, "config.json"), "{");
  expect(o.person("status")).toMatchObject({
    needs_you: [{ kind: "ask" }],
    problems: [expect.stringContaining("config.json")],
  });
});

test("a crowded bus fits one screen, says what it hides, and keeps a peer's text as text", () => {
  const names = Array.from({ length: 30 }, (_, index) => `a${index}`);
  const o = office({}, ...names);
  for (const name of names.slice(0, 15)) o.as(name)("ask", "user", "One\n\u001b[2Jtwo");
  const { stdout } = o.raw(".", ["status"]);
  expect(stdout.split("\n").length).toBeLessThanOrEqual(24);
  expect(stdout).toMatch(/Needs you \(15\).*\d+ more: agent-bus status --long.*Agents.*\d+ more/s);
  expect(stdout).not.toContain("\u001b");
  expect(o.raw(".", ["status", "--long"]).stdout.match(/agent-bus answer/g)).toHaveLength(15);
});

test("--all covers each of the user's buses, with commands that work from anywhere", () => {
  const o = office({}, "web");
  o.as("web")("join", "web");
  const other = scratch();
  mkdirSync(join(other, "api"));
  const there = (...args) => o.person(...args, "--root", other);
  o.as(`../${other.split("/").at(-1)}`)("init");
  there("join", "api");
  there("ask", "user", "Over here?", "--peer", "api");
  const { buses } = o.person("status", "--all");
  expect(buses.map(({ root }) => root).sort()).toEqual([o.root, other].sort());
  dealWith(o, buses.find(({ root }) => root === other).needs_you[0], scratch());
  expect(there("status").needs_you).toEqual([]);
});

test("off a terminal, --watch writes one line of JSON for each change", async () => {
  const o = office({}, "web");
  const watching = o.start("status", "--watch", "--json");
  const counts = () =>
    watching
      .output()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line).needs_you.length);
  await until(() => counts().length > 0);
  const { id } = o.as("web")("ask", "user", "Well?");
  await until(() => counts().at(-1) === 1);
  o.person("answer", id, "Yes", "--peer", "user");
  await until(() => counts().at(-1) === 0);
  watching.kill("SIGINT");
  expect((await watching.done).status).toBe(0);
});

test.if(!!Bun.which("tmux"))(
  "on a terminal, --watch redraws, survives a resize, lines up Chinese and leaves no trace",
  async () => {
    const o = office({ agents: { descriptors: [script("sh", "cat")] } }, "web", "前端");
    const socket = join(scratch(), "tmux");
    const env = environment({ ...o.env, LANG: "C.UTF-8" });
    const tmux = (...args) => spawnSync("tmux", ["-u", "-S", socket, ...args], { env, encoding: "utf8" }).stdout;
    const shows = (pattern) => until(() => pattern.test(tmux("capture-pane", "-p")) && tmux("capture-pane", "-p"));
    const command = shellCommand(COMMAND);
    tmux("new-session", "-d", "-x", "120", "-y", "30", "-c", o.root, "/bin/sh");
    try {
      tmux("send-keys", `${command}; echo before$((1+1)); ${command} status --watch`, "Enter");
      await shows(/^my-thing {2}Nothing needs you/);
      o.as("前端")("ask", "user", "可以发布吗？".repeat(20));
      o.as("web")("ask", "user", "May I?");
      await shows(/Needs you \(2\)/);
      tmux("resize-window", "-x", "80", "-y", "12");
      const lines = (await shows(/… {2}(just now|\d+ s ago)\n.*agent-bus answer/)).split("\n");
      expect(lines[0]).toBe("my-thing");
      const columnOf = (text) => stringWidth(lines.find((line) => line.includes(text)).split(text)[0]);
      expect(columnOf("可以")).toBe(columnOf("May I?"));
      const becomes = (modes) => until(() => tmux("display", "-p", "#{alternate_on} #{cursor_flag}") === `${modes}\n`);
      tmux("send-keys", "C-z");
      await becomes("0 1");
      tmux("send-keys", "fg", "Enter");
      await becomes("1 0");
      tmux("send-keys", "C-c");
      await becomes("0 1");
      expect(tmux("capture-pane", "-p", "-S", "-50")).toMatch(/Nothing needs you.*before2/s);
    } finally {
      tmux("kill-server");
    }
  },
);
