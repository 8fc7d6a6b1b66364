import { expect, test } from "bun:test";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive } from "../agents/support.ts";
import { claudeSession, hooks } from "../hosts/support.ts";
import { asSite, introduce, NATS_SERVER, natsServer, newSite } from "../relay/sites.ts";
import { IS_SIMULATED, run, scratch, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";
import { dealWith, office, paged, program, WANTS_APPROVAL } from "./support.ts";

const USES_NOTIFY_SEND = process.platform === "linux" && !IS_SIMULATED;

test("each new need gives one notice, with the item as a line of JSON", async () => {
  const o = paged();
  const subject = '"; touch hacked; $(touch hacked)';
  const { id } = o.as("web")("ask", "user", subject);
  expect(await o.got(1)).toMatchObject([{ kind: "ask", who: "web", text: subject, next: expect.stringContaining(id) }]);
  o.as("api")("state", "--phase", "blocked", "--blockers", "the schema");
  await o.got(2);
  o.as("api")("state", "--now", "Still waiting");
  o.raw(".", ["agents", "run", "sh", "exit 1"]);
  await o.got(3);
  const { sessionId } = o.person("agents", "run", "fake-claude", WANTS_APPROVAL("make"), "--ask");
  await o.got(4);
  o.person("agents", "deny", sessionId);
  await using web = await claudeSession(o.web.cwd, "s1", o.env);
  await web.hook("SessionStart");
  await web.hook("PermissionRequest", { tool_name: "Bash" });
  await o.got(5);
  await o.settled();
  expect((await o.got(5)).map(({ kind }) => kind)).toEqual(["ask", "blocked", "failed", "approval", "prompt"]);
});

test("an agent that is blocked a second time by the same thing is a new need", async () => {
  const o = paged();
  for (const count of [1, 2]) {
    o.as("api")("state", "--phase", "blocked", "--blockers", "the schema");
    expect(await o.got(count)).toHaveLength(count);
    o.as("api")("state", "--phase", "working");
    await o.settled();
  }
});

test("a session with no server gives its notice from the hook itself", async () => {
  const o = paged();
  const hook = hooks(o.web.cwd, "s1", { env: o.env });
  hook("SessionStart");
  hook("PermissionRequest", { tool_name: "Bash" });
  expect(await o.got(1)).toMatchObject([{ kind: "prompt", who: "web" }]);
});

test("a wake that fails gives one notice, and so does a limit, however much mail meets it", async () => {
  const o = paged(undefined, { wake: { maxPerHour: 1 } });
  o.person("wake", "api", "--agent", "fake-claude");
  for (const subject of ["One", "Two", "Three"]) {
    o.as("web")("send", "api", subject);
    await until(() => !existsSync(o.path("wake/due/api")) && !existsSync(o.path("participants/api/waker")));
    await o.settled();
  }
  const notices = await o.got(2);
  expect(notices.map(({ kind }) => kind)).toEqual(["failed", "limit"]);
  expect(notices[1].text).toContain("raise wake.maxPerHour");
});

test("asks that are sent at once give one notice each", async () => {
  const o = paged();
  const subjects = Array.from({ length: 20 }, (_, index) => `Question ${index}`);
  await Promise.all(subjects.map((subject) => o.start("ask", "user", subject, "--peer", "web").done));
  await o.got(20);
  await o.settled();
  expect((await o.got(20)).map(({ text }) => text).sort()).toEqual(subjects.sort());
});

test("a run outside any bus calls the person too", async () => {
  const o = paged();
  run(scratch(), ["agents", "run", "sh", "exit 1"], { env: o.env });
  expect(await o.got(1)).toMatchObject([{ kind: "failed" }]);
});

test("a budget gives a notice each time that it is spent, also by runs outside any bus", async () => {
  const o = paged();
  const spends = JSON.stringify([{ type: "result", result: "done", usage: { input_tokens: 1_000 } }]);
  for (const count of [1, 2]) {
    o.configure({ notify: o.notify, budget: { tokensPerDay: count * 1_000 } });
    run(scratch(), ["agents", "run", "fake-claude", spends], { env: o.env });
    expect((await o.got(count)).at(-1).text).toContain(`spent ${count}000 tokens`);
  }
  o.as("web")("ask", "user", "Anything else?");
  expect((await o.got(3)).map(({ who }) => who)).toEqual(["budget", "budget", "web"]);
});

test("an ask through a tool gives its notice, with the start of its body", async () => {
  const o = paged();
  await using web = await connect(o.web.cwd, [], { env: o.env });
  const asking = web.raw("ask", { to: "user", subject: "Which?", body: "This or that." });
  const notices = await o.got(1);
  expect(notices).toMatchObject([{ kind: "ask", text: "Which?", detail: "This or that." }]);
  dealWith(o, notices[0]);
  expect((await asking).content[0].text).toContain("TEXT");
});

test.if(!!NATS_SERVER)("an ask from another site gives its notice, and its command answers it", async () => {
  await using server = await natsServer();
  const o = paged();
  const [laptop, ci] = [asSite(server, "laptop", o), newSite(server, "ci", "bot")];
  introduce(laptop, ci);
  await Promise.all([laptop.link(), ci.link()]);
  const asking = ci.bot.start("ask", "user@laptop", "Ship it?", "--wait", "60s", "--json");
  const notices = await o.got(1);
  expect(notices).toMatchObject([{ kind: "ask", who: "bot@ci" }]);
  dealWith(o, notices[0]);
  expect((await asking.done).json.answer.from).toBe("user@laptop");
  expect(ci.relay.output()).not.toContain("Check its spelling");
});

test("a flag that cannot be removed holds no notice back", async () => {
  const o = paged();
  mkdirSync(o.path("wake/person/inside"), { recursive: true });
  o.as("web")("ask", "user", "Well?");
  expect(await o.got(1)).toMatchObject([{ text: "Well?" }]);
});

test.each(["page-me", "~/.local/bin/page-me"])("%s is found in the home folder, whatever the PATH", async (name) => {
  const o = office({ notify: { command: [name] } }, "web");
  mkdirSync(join(o.home, ".local", "bin"), { recursive: true });
  const pager = program(join(o.home, ".local", "bin"), "page-me", 'cat >>"$out"');
  o.as("web")("ask", "user", "Well?");
  expect(await until(() => pager.lines()[0])).toContain("Well?");
});

test("a sandboxed sender leaves its notice to the next process that can give it", async () => {
  const o = paged();
  o.as("web", { CODEX_SANDBOX: "seatbelt" })("ask", "user", "From the sandbox");
  expect(existsSync(join(o.home, "runs", "notices"))).toBe(false);
  o.person("list");
  expect(await o.got(1)).toMatchObject([{ text: "From the sandbox" }]);
});

test("a notifier that hangs delays no send and no later notice, and one that fails is logged", async () => {
  const o = paged(`echo "{\\"pid\\":$$}" >>"$out"; until [ -e "$out.go" ]; do sleep 0.1; done; exit 7`);
  o.as("web")("ask", "user", "First");
  await o.got(1);
  o.as("web")("ask", "user", "Second");
  expect((await o.got(2)).map(({ pid }) => isAlive(pid))).toEqual([true, true]);
  writeFileSync(`${o.pager.path}.out.go`, "");
  await until(() => o.person("doctor", "--log").failures.some(({ message }) => message.includes("code 7")));
});

test.if(USES_NOTIFY_SEND)("on the desktop a burst is one notice, and a peer's text is an argument", async () => {
  const o = office({}, "web");
  const desktop = program(o.home, "notify-send", `printf '%s|' "$@" | tr '\\n' ' ' >>"$out"; echo >>"$out"`);
  for (const subject of ["--icon=<b>x</b>", "Two", "Three"])
    o.as("web", { CODEX_SANDBOX: "1" })("ask", "user", "-s", subject);
  o.person("list");
  await o.settled();
  expect(await until(() => desktop.lines().length > 0 && desktop.lines())).toEqual([
    "--app-name=agent-bus|--|my-thing: 3 things need you|web (ask): --icon=&lt;b&gt;x&lt;/b&gt; web (ask): Two web (ask): Three|",
  ]);

  o.configure({ notify: false });
  o.as("web")("ask", "user", "Silent");
  await o.settled();
  expect(desktop.lines()).toHaveLength(1);
});

test.if(USES_NOTIFY_SEND)("a desktop that fails is logged, and one that is not there is not", async () => {
  const o = office({}, "web");
  const desktop = program(o.home, "notify-send", 'echo >>"$out"; exit 1');
  o.as("web")("ask", "user", "Over ssh");
  await until(() => desktop.lines().length === 1);
  await o.settled();
  expect(o.person("doctor", "--log").failures).toEqual([]);
  o.as("web", { DISPLAY: "none" })("ask", "user", "At the desk");
  await until(() => o.person("doctor", "--log").failures.length === 1);
});

test("a notify setting of the wrong shape says what it should be", () => {
  const o = office({ notify: { command: "page-me --now" } });
  expect(o.raw(".", ["agents", "probe"]).stderr).toContain("notify.command should be a list");
});
