import { expect, test } from "bun:test";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { COMMAND, start, until } from "../support/bus.ts";
import { commitAll } from "../support/git.ts";
import { realBridge } from "./support/bridge.ts";
import { wanted } from "./support/install.ts";
import { mcpCall, shell, writeFile } from "./support/model.ts";
import { team } from "./support/team.ts";

const RUN_ID = /run-[0-9a-f]{8}/g;
const last = (pattern, { text }) => text.match(pattern).at(-1);
const tool = (name, input) => (request) => mcpCall("agent-bus", name, input(request))(request);
const has = (request, part) =>
  expect(request?.text.includes(part), `${part} in …${request?.text.slice(-2000)}`).toBe(true);

/** A command that leaves this process free to play the model. */
async function command(t, cwd, ...args) {
  const done = await start(cwd, ["--json", ...args], { env: t.env }).done;
  expect(done.status, done.stdout + done.stderr).toBe(0);
  return done.json;
}

test.if(wanted("claude") && wanted("codex"))(
  "Claude Code delegates to Codex, which asks a question back, gets the answer and finishes",
  async () => {
    using t = await team(["claude", "codex"]);
    const { claude, codex } = t.models;
    const waiting = tool("agents_wait", (request) => ({ sessionIds: last(RUN_ID, request), timeoutMs: 60_000 }));
    claude.script(
      mcpCall("agent-bus", "agents_run", { agent: "codex", prompt: "Start the server." }),
      waiting,
      tool("answer", () => ({ request_id: t.me("pending", "--peer", "lead").to_me[0].id, subject: "Port 8081" })),
      waiting,
      { text: "The server is up." },
    );
    codex.script(mcpCall("agent-bus", "ask", { to: "lead", subject: "Which port?" }), { text: "Listening as told." });

    const allowed = "--allowedTools=mcp__agent-bus";
    const { status, output } = await t.headless(
      t.folder("lead"),
      "claude",
      "-p",
      "Delegate it",
      allowed,
      "--permission-mode=acceptEdits",
    );
    expect(status, output).toBe(0);
    has(claude.requests[2], "Which port?");
    has(codex.requests[1], "Port 8081");
    has(claude.requests[4], "Listening as told.");
    expect(t.me("list").participants.map(({ name }) => name)).toEqual(["lead", "me"]);
    // agents_wait gave the result, so its report is read.
    expect(t.me("recv", "--peer", "lead").messages).toEqual([]);
    expect(t.me("search", "Listening as told.").messages).toMatchObject([{ meta: { status: "completed" } }]);
  },
);

for (const host of ["claude", "codex", "gemini", "opencode", "codebuddy", "openclaw", "dsh"])
  test.if(wanted(host))(`${host} is woken by an ask, uses the bus, and is woken again`, async () => {
    await using b = await realBridge(host);
    mkdirSync(join(b.project, "api"));
    await b.cli("init");
    await b.cli("join", "me");
    await b.cli("wake", "api", "--agent", host, "--cwd", "api");
    b.model.script(
      mcpCall("agent-bus", "set_state", { now: "Looking it up" }),
      { text: "It is 42." },
      { text: "Still 42." },
    );
    expect((await b.cli("ask", "api", "-s", "What is the limit?", "--wait", "2m")).answer.body).toBe("It is 42.");
    has(b.model.requests[0], "What is the limit?");
    expect((await b.cli("state", "api")).now).toBe("Looking it up");
    expect((await b.cli("ask", "api", "-s", "And now?", "--wait", "2m")).answer.body).toBe("Still 42.");
    // Headless DSH cannot resume.
    if (host !== "dsh") has(b.model.requests[2], "It is 42.");
    const [binding] = await until(
      async () =>
        (await b.cli("wake")).bindings.filter(({ status }) => status === "asleep").at(0) &&
        (await b.cli("wake")).bindings,
    );
    expect([binding.runs, binding.tokens > 0]).toEqual([2, true]);
  });

test.if(wanted("claude") && wanted("codex"))(
  "Claude Code and Codex, bound and always replying, stop at the limit",
  async () => {
    using t = await team(["claude", "codex"]);
    t.models.claude.otherwise = { text: "Ping" };
    t.models.codex.otherwise = { text: "Pong" };
    t.me("wake", "web", "--agent", "claude", "--cwd", t.folder("web"));
    t.me("wake", "api", "--agent", "codex", "--cwd", t.folder("api"));
    t.me("send", "api", "-s", "Ping", "--peer", "web");
    const bindings = await until(async () => {
      const { bindings } = await command(t, t.project, "wake");
      await Bun.sleep(500);
      return bindings.some(({ problem }) => problem) && bindings.every(({ status }) => status === "asleep") && bindings;
    }, 240_000);
    expect(bindings).toMatchObject([{ runs: 3 }, { runs: 3, problem: expect.stringContaining("wake.maxHops") }]);
    expect([t.models.claude.requests.length, t.models.codex.requests.length]).toEqual([3, 3]);
  },
);

test.if(wanted("codex"))("a send from Codex's sandbox is woken by a process outside it", async () => {
  using t = await team(["codex", "claude"]);
  t.me("wake", "api", "--agent", "claude", "--cwd", t.folder("api"));
  t.models.claude.otherwise = { text: "Awake outside." };
  t.models.codex.script(shell(`${COMMAND[0]} ask api -s "Are you up?" --wait 25s; ${COMMAND[0]} send api -s More`));
  const { status, output } = await t.headless(t.folder("me"), "codex", "exec", "--sandbox=workspace-write", "Ask api");
  expect(status, output).toBe(0);
  has(t.models.codex.requests[1], "Awake outside.");
  has(t.models.codex.requests[1], "from this sandbox");
  await until(
    async () =>
      (await command(t, t.project, "wake")).bindings.every(({ runs, status }) => runs === 2 && status === "asleep"),
    60_000,
  );
});

// Codex runs only hooks that the user has reviewed, and so cannot be refused there.
for (const [host, isRefused] of Object.entries({ claude: true, codebuddy: true, gemini: true, codex: false }))
  test.if(wanted(host))(`a ${host} run edits what its parent holds, in a new worktree`, async () => {
    await using b = await realBridge(host);
    await b.cli("setup", host);
    await b.cli("join", "api");
    await b.cli("hold", "theirs.txt", "--why", "mine for now");
    await b.cli("join", "me", "--default");
    await b.cli("hold", "parents.txt");
    commitAll(b.project);
    const edit = (file) => async (request) =>
      writeFile(join((await b.agents("status")).sessions[0].cwd, file), "text")(request);
    b.model.script(edit("parents.txt"), ...(isRefused ? [edit("theirs.txt")] : []));
    const result = await b.finish(host, "Edit", "--worktree");
    expect(result.worktree.changedFiles).toEqual(["parents.txt"]);
    if (isRefused) expect(`${result.denied} ${b.model.requests[2]?.text}`).toContain("mine for now");
    expect(existsSync(join(b.project, "parents.txt"))).toBe(false);
  });
