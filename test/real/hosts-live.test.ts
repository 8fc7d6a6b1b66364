// Interactive sessions in tmux. After each one's first prompt, only the asker is typed to.
import { expect, test } from "bun:test";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { COMMAND, until } from "../support/bus.ts";
import { commitAll, git } from "../support/git.ts";
import { wanted } from "./support/install.ts";
import { idle, openClaude, openCodex } from "./support/live.ts";
import { shell } from "./support/model.ts";
import { team, tool } from "./support/team.ts";

/** Types a prompt, and waits for the end of its turn. */
async function prompt(t, terminal, host, name, ...steps) {
  const { promise, resolve } = Promise.withResolvers();
  t.models[host].script(...steps, (request) => {
    resolve(request.text);
    return { text: "Done." };
  });
  await terminal.enter("Go on");
  const text = await terminal.during(promise);
  await idle(t, name);
  return text;
}

/** Has a model read its mail and answer the ask in it. Resolves with the time of its first request. */
function answers(model, subject) {
  const { promise, resolve } = Promise.withResolvers();
  model.script(
    (request) => {
      resolve(Date.now());
      return tool("recv")(request);
    },
    (request) => {
      const request_id = request.text
        .match(/\d{8}T\d{6}Z-[0-9a-f]{8}/g)
        .sort()
        .at(-1);
      return tool("answer", { request_id, subject })(request);
    },
  );
  return promise;
}

test.if(wanted("claude") && wanted("codex"))("idle Claude Code and Codex answer each other", async () => {
  using t = await team(["claude", "codex"]);
  using claude = await openClaude(t, t.folder("web"));
  using codex = await openCodex(t, t.folder("api"));
  await until(() => t.participant("api")?.session?.cannot_wake?.includes("first prompt"));
  expect(await prompt(t, codex, "codex", "api")).toMatch(/You are api.*web \(claude\)/);

  for (const [terminal, host, name, other, to] of [
    [claude, "claude", "web", "codex", "api"],
    [codex, "codex", "api", "claude", "web"],
  ]) {
    const woken = answers(t.models[other], `Port 8080, says ${to}`);
    const seen = await prompt(t, terminal, host, name, tool("ask", { to, subject: `Which port, ${to}?` }));
    expect(seen).toContain(`Port 8080, says ${to}`);
    const [ask, answer] = [`Which port, ${to}`, `says ${to}`].map((text) => t.me("search", text).messages[0]);
    const asked = Date.parse(ask.created_at);
    console.log(
      `${other}: woken in ${(await woken) - asked} ms, answered in ${Date.parse(answer.created_at) - asked} ms`,
    );
    await idle(t, to);
  }
  expect(t.me("list").participants.map(({ name, unread }) => [name, unread])).toEqual([
    ["api", 0],
    ["me", 0],
    ["web", 0],
  ]);
  expect(t.bus(t.project, "doctor").checks.filter(({ status }) => status !== "ok")).toEqual([]);
  for (const terminal of [claude, codex]) expect(terminal.screen()).not.toMatch(/hook failed/i);
});

test.if(wanted("claude"))("Claude Code keeps its name across /clear, beside a second session", async () => {
  using t = await team(["claude"], { onPath: false });
  using first = await openClaude(t, t.folder("web"));
  await idle(t, "web");
  using second = await openClaude(t, t.folder("web"));
  await prompt(t, second, "claude", "web-2", tool("join", { name: "shop" }), tool("join", { name: "web-2" }));
  await second.enter("/clear");
  await Bun.sleep(2000);
  const woken = answers(t.models.claude, "Still here");
  expect(t.me("ask", "web-2", "-s", "There?").delivery).toContain("doorbell will be tried");
  await second.during(woken);
  await until(() => t.participant("me").unread === 1);
  expect(t.me("recv").messages).toMatchObject([{ from: "web-2", subject: "Still here" }]);
  await first.enter("/exit");
  await until(() => !t.participant("web").online);
  expect(t.me("list").participants.map(({ name }) => name)).toEqual(["me", "shop", "web", "web-2"]);
});

test.if(wanted("codex"))("Codex keeps its name across /clear, and its sandbox opens the bus alone", async () => {
  using t = await team(["codex"]);
  using codex = await openCodex(t, t.folder("api"));
  await prompt(t, codex, "codex", "dba", tool("join", { name: "dba" }));
  await codex.enter("/clear");
  await Bun.sleep(2000);
  const command = `${COMMAND[0]} send me -s 'From the sandbox'; ${COMMAND[0]} list; touch ../escaped`;
  expect(await prompt(t, codex, "codex", "dba", shell(command))).toMatch(/You are dba.*● dba/);
  expect(t.me("recv").messages).toMatchObject([{ from: "dba", subject: "From the sandbox" }]);
  expect(existsSync(join(t.project, "escaped"))).toBe(false);
  const woken = answers(t.models.codex, "Here");
  t.me("ask", "dba", "-s", "There?");
  await codex.during(woken);
  await codex.shows(/New mail for dba/);
});

for (const [host, command, ready] of [
  ["codebuddy", ["codebuddy", "--channels", "server:agent-bus"], /for shortcuts/],
  ["opencode", ["opencode"], /Ask anything/],
  ["copilot", ["copilot", "--experimental"], /\/ commands/],
])
  test.if(wanted(host))(`idle ${host} is woken by an ask, and takes up mail that comes as a turn ends`, async () => {
    using t = await team([host]);
    using terminal = t.open(t.project, ...command);
    await terminal.shows(ready);
    await until(() => t.participant("project")?.online, 90_000);
    expect(await prompt(t, terminal, host, "project")).toContain("You are project");
    await until(() => !t.participant("project").session.cannot_wake);
    answers(t.models[host], "Awake");
    t.me("ask", "project", "-s", "There?");
    await until(() => t.participant("me").unread === 1, 60_000);
    expect(t.me("recv").messages).toMatchObject([{ from: "project", subject: "Awake" }]);
    await idle(t, "project");
    const finish = () => {
      t.me("send", "project", "-s", "Last-minute news");
      return { text: "Finished." };
    };
    expect(await prompt(t, terminal, host, "project", finish)).toContain("Last-minute news");
  });

test.if(wanted("openclaw"))("an OpenClaw gateway is woken by an ask, and answers it", async () => {
  using t = await team(["openclaw"]);
  const { port } = JSON.parse(readFileSync(join(t.home, ".openclaw", "openclaw.json"), "utf8")).gateway;
  using gateway = t.open(t.home, "openclaw", "gateway", "run");
  const isReady = async () => (await fetch(`http://127.0.0.1:${port}/readyz`).catch(() => undefined))?.ok;
  await until(isReady, 180_000);
  const { status, output } = await t.headless(t.home, "openclaw", "agent", "--agent", "main", "--message", "Go on");
  expect(status, output).toBe(0);
  await idle(t, "openclaw");
  const woken = answers(t.models.openclaw, "Awake");
  expect(t.me("ask", "openclaw", "-s", "There?").delivery).toContain("doorbell will be tried");
  await gateway.during(woken);
  await until(() => t.participant("me").unread === 1, 60_000);
  expect(t.me("recv").messages).toMatchObject([{ from: "openclaw", subject: "Awake" }]);
});

test.if(wanted("gemini"))("Gemini CLI keeps its name across /clear, and is told it again", async () => {
  using t = await team(["gemini"]);
  using gemini = t.open(t.project, "gemini");
  await gemini.shows(/2 MCP servers/);
  await idle(t, "project");
  await prompt(t, gemini, "gemini", "shop", tool("join", { name: "shop" }));
  await gemini.enter("/clear");
  await Bun.sleep(3000);
  expect((await prompt(t, gemini, "gemini", "shop")).match(/You are \S+ on the bus/g)).toEqual([
    "You are shop on the bus",
  ]);
  expect(t.me("list").participants.map(({ name }) => name)).toEqual(["me", "shop"]);
});

test.if(wanted("claude") && wanted("codex"))(
  "after one global setup, Claude Code asks Codex in an unrelated repository",
  async () => {
    using t = await team(["claude", "codex"], { setUp: ["--global", "claude", "codex"] });
    const [web, api] = [t.project, join(t.dir, "api")];
    mkdirSync(api);
    for (const folder of [web, api]) commitAll(folder);
    appendFileSync(join(t.home, ".codex", "config.toml"), `\n[projects."${api}"]\ntrust_level = "trusted"\n`);
    using claude = await openClaude(t, web);
    using codex = await openCodex(t, api);
    // From inside Codex's sandbox, which lies apart from the home bus.
    await prompt(t, codex, "codex", "api", shell(`${COMMAND[0]} send me -s 'From the sandbox'`));
    expect(t.me("recv").messages).toMatchObject([{ from: "api", subject: "From the sandbox" }]);

    answers(t.models.codex, "Port 8080");
    const seen = await prompt(t, claude, "claude", "project", tool("ask", { to: "codex", subject: "Which port?" }));
    expect(seen).toContain("Port 8080");
    for (const folder of [web, api]) expect(git(folder, "status", "--short", "--ignored")).toBe("");
  },
);

test.if(wanted("copilot") && wanted("qwen"))(
  "after one global setup, Copilot CLI and Qwen Code in unrelated repositories ask each other, also after /clear",
  async () => {
    using t = await team(["copilot", "qwen"], { setUp: ["--global", "copilot", "qwen"] });
    const [web, api] = [t.project, join(t.dir, "api")];
    mkdirSync(api);
    for (const folder of [web, api]) commitAll(folder);
    writeFileSync(join(t.home, ".qwen", "trustedFolders.json"), JSON.stringify({ [api]: "TRUST_FOLDER" }));
    using copilot = t.open(web, "copilot", "--experimental");
    using qwen = t.open(api, "qwen", "--approval-mode", "default");
    await copilot.shows(/\/ commands/);
    await qwen.shows(/Type your message/);
    const sides = [
      [qwen, "qwen", "api", "copilot", "project"],
      [copilot, "copilot", "project", "qwen", "api"],
    ];
    for (const round of ["first", "second"]) {
      for (const [terminal, host, name, other, otherName] of sides) {
        await terminal.during(
          until(() => t.participant(otherName)?.session && !t.participant(otherName).session.cannot_wake, 60_000),
        );
        answers(t.models[other], `The ${round} answer of ${other}`);
        const seen = await prompt(t, terminal, host, name, tool("ask", { to: other, subject: "Which port?" }));
        expect(seen).toContain(`The ${round} answer of ${other}`);
        await idle(t, otherName);
      }
      if (round === "second") break;
      for (const [terminal, , name] of sides) {
        const seat = join(t.home, "agent-bus", "home", ".agent-bus", "participants", name, "seat.json");
        await terminal.enter("/clear");
        await terminal.during(until(() => JSON.parse(readFileSync(seat, "utf8")).sessions.length === 2));
      }
    }
    expect(t.me("list").participants.map(({ name }) => name)).toEqual(["api", "me", "project"]);
    expect(t.bus(web, "doctor").checks.filter(({ status }) => status !== "ok")).toEqual([]);
    for (const folder of [web, api]) expect(git(folder, "status", "--short", "--ignored")).toBe("");
  },
);
