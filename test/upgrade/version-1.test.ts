// Every later release must open what 0.1.0 stored. When one of these fails, mend the product and not the fixture.
import { describe, expect, test } from "bun:test";
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { context, denial, hooks } from "../hosts/support.ts";
import { NATS_SERVER, natsServer } from "../relay/sites.ts";
import { run, until } from "../support/bus.ts";
import { git, HAS_GIT, tryGit } from "../support/git.ts";
import { connect } from "../support/mcp.ts";
import { filesUnder, MESSAGES, RUNS, unpack } from "./fixture.ts";

const HOSTS = ["claude", "codex", "gemini", "codebuddy", "opencode", "openclaw", "dsh", "git"];
const UNREAD_BY_WEB = ["Ten more minutes", "Contract v2", "Last words", "Build log", "main is green", "Read by nobody"];

const pluck = (list, field) => list.map((item) => item[field]);
const complaintsOfBus = (shell) => shell.checks().filter(({ name, status }) => name !== "hosts" && status !== "ok");

// The fixture has its config and runs where Linux keeps them.
const stored = describe.skipIf(process.platform !== "linux" || !HAS_GIT);

stored("the bus of release 0.1.0", () => {
  test("each participant has its folder, its state and its count of unread mail", () => {
    const { zoe, web, api } = unpack();
    expect([zoe, web, api].map((shell) => shell("whoami").name)).toEqual(["Zoë", "web", "api"]);
    expect(web("list").participants).toMatchObject([
      { name: "Zoë", role: "person", unread: 4, online: false },
      { name: "api", role: "Render queue", unread: 0, online: false },
      { name: "builder@ci", role: "Builds main", unread: 1, linked: false },
      { name: "docs", role: "Manual", unread: 1, online: false },
      { name: "qa", role: "Tests", unread: 1, online: false },
      { name: "web", role: "Front end", phase: "working", now: "The checkout page", unread: 6, online: false },
    ]);
    const state = { produces: ["contract.json"], consumes: ["overlay.json"], wants: ["A review"] };
    expect(web("state", "api")).toMatchObject({
      ...state,
      phase: "blocked",
      now: "Migration 042",
      blockers: ["No staging database"],
      holds: expect.arrayContaining(["port 8081"]),
    });
    expect(api("state", "--phase", "idle")).toMatchObject({ ...state, phase: "idle", blockers: [] });
  });

  test("a name with the role person has become a person, and no other has", () => {
    const { at, env } = unpack();
    const asAgent = (name) =>
      run(at("shop"), ["whoami", "--json", "--peer", name], { env: { ...env, CODEX_THREAD_ID: "t" } });
    expect(asAgent("Zoë").error.code).toBe("not_allowed");
    expect(asAgent("api").json.name).toBe("api");
  });

  test("one who left takes no mail, and finds the old mail on coming back", () => {
    const { web, inFolder } = unpack();
    expect(web.fails("send", "temp", "-s", "Hello?").code).toBe("participant_left");
    const temp = inFolder("shop/temp");
    temp("join", "temp");
    expect(temp.subjects()).toEqual(["Return your badge"]);
  });

  test("unread mail comes once, whole and in order", () => {
    const { zoe, web, api } = unpack();
    const { messages } = web("recv");
    expect(pluck(messages, "subject")).toEqual(UNREAD_BY_WEB);
    expect(messages).toMatchObject([
      { kind: "answer", from: "api", body: "Hold the release.", in_reply_to: MESSAGES.askWithUnreadAnswer },
      { kind: "delivery", from: "api", artifact: { path: "api/contract.json", bytes: 14, status: "ok" } },
      { kind: "announce", from: "api", to: { group: "launch" } },
      { kind: "delivery", from: "builder@ci", artifact: { bytes: 10, status: "ok" } },
      { kind: "announce", from: "builder@ci", to: { group: "builds@ci" } },
      { kind: "announce", from: "api", to: { group: "film" }, created_at: "2025-10-29T18:22:01.610Z" },
    ]);
    expect(zoe("recv").messages).toMatchObject([
      { from: "docs", meta: { notice: "failed" } },
      { from: "api", subject: "Please review" },
      { from: "web", subject: "Read by api alone" },
      { from: "api", subject: "Read by nobody" },
    ]);
    expect(api("recv")).toMatchObject({ messages: [], expired: [{ subject: "Coffee?" }] });
    expect(web.subjects("--peer", "qa")).toEqual(["Try the checkout"]);
    expect([zoe.subjects(), web.subjects(), api.subjects()]).toEqual([[], [], []]);
  });

  test("read mail keeps its text, its thread and its readers", () => {
    const { web } = unpack();
    expect(web("show", MESSAGES.note)).toMatchObject({
      message: { from: "api", to: { direct: "web" }, body: "Line one\n第二行 🚌" },
      thread: [{ subject: "createdAt is in milliseconds" }, { subject: "Thanks", in_reply_to: MESSAGES.note }],
      read_by: ["web"],
    });
    expect(web("show", MESSAGES.broadcast).read_by).toEqual(["api"]);
    expect(pluck(web("search", "第二行").messages, "id")).toEqual([MESSAGES.note]);
    expect(web("search", "Half way").messages).toMatchObject([
      { from: RUNS.sentMail, body: "Finished", meta: { status: "completed" } },
      { from: RUNS.sentMail, subject: "Half way" },
    ]);
    expect(web("search", "wrong direction").messages).toMatchObject([
      { from: RUNS.cancelled, meta: { status: "cancelled" } },
    ]);
  });

  test("the log replays, and goes on", () => {
    const { web } = unpack();
    web("send", "api", "-s", "New");
    const { events } = web("log", "--limit", "1000");
    expect(events[0]).toMatchObject({ op: "join", name: "web" });
    expect(events.slice(-2)).toMatchObject([
      { op: "send", from: "api", to: "#film", subject: "Read by nobody", at: "2025-10-29T18:22:01.611Z" },
      { op: "send", subject: "New" },
    ]);
    expect(new Set(pluck(events, "op"))).toEqual(
      new Set(["join", "leave", "send", "recv", "state", "group", "board", "hold", "wake", "sleep"]),
    );
  });

  test("an open ask can be answered, and an answered or expired one cannot", () => {
    const { web, api } = unpack();
    const open = [{ id: MESSAGES.openAsk, subject: "May I deploy?", body: "Today, if possible." }];
    expect(web("pending")).toMatchObject({ to_me: [], from_me: open });
    expect(api("pending")).toMatchObject({ to_me: open, from_me: [] });
    expect(web("wait", MESSAGES.askWithReadAnswer).answer.subject).toBe("8081");
    expect(web("wait", MESSAGES.askWithUnreadAnswer).answer.subject).toBe("Ten more minutes");
    expect(api.fails("answer", MESSAGES.askWithReadAnswer, "-s", "Again").code).toBe("already_answered");
    expect(api.fails("answer", MESSAGES.expiredAsk, "-s", "Late").code).toBe("ask_expired");
    api("answer", MESSAGES.openAsk, "-s", "Go ahead");
    expect(web("wait", MESSAGES.openAsk).answer.subject).toBe("Go ahead");
    expect(web("pending").from_me).toEqual([]);
  });

  test("a renamed group keeps its members, its board and each reader's place, and a deleted one stays gone", () => {
    const { zoe, web, api } = unpack();
    expect(web("group", "ls").groups).toMatchObject([
      { name: "builds@ci", members: ["builder@ci", "web"] },
      { name: "film", purpose: "From overlay to film", members: ["Zoë", "api", "web"] },
    ]);
    for (const gone of ["#pipeline", "#launch"]) expect(web.fails("send", gone, "-s", "Hi").code).toBe("unknown_group");
    zoe("board", "film", "-m", "Ship it", "--kind", "decision");
    expect(web("board", "film").entries).toMatchObject([
      { from: "api", kind: "decision", text: "The format is OverlayDoc v1", at: "2025-10-29T18:22:01.058Z" },
      { from: "web", kind: "todo", text: "Two lines:\nthe second" },
      { from: "Zoë", kind: "decision", text: "Ship it" },
    ]);
    zoe("send", "#film", "-s", "New");
    expect([api.subjects(), web.subjects()]).toEqual([["New"], [...UNREAD_BY_WEB, "New"]]);
  });

  test("holds on a file, a folder and a glob are in force, and a lapsed one is not", () => {
    const { zoe, web, api } = unpack();
    expect(zoe("holds").holds).toMatchObject([
      { path: "db/schema.sql", kind: "file", holder: "api", why: "Migration 042" },
      { path: "web/styles", kind: "folder", holder: "web", why: "New theme" },
      { path: "web/**/*.tsx", kind: "glob", holder: "web" },
    ]);
    for (const path of ["db/schema.sql", "web/styles/a.css", "web/pages/a.tsx"])
      expect(zoe.fails("hold", path).code).toBe("held");
    zoe("hold", "api/lapsed.txt");
    api("release");
    web("release", "styles");
    expect(pluck(zoe("holds").holds, "path")).toEqual(["web/**/*.tsx", "api/lapsed.txt"]);
  });

  test("a resumed host session gets its name back, by a hook and over MCP", async () => {
    const { at, env } = unpack();
    // In another participant's folder, only the stored seat can give these names.
    const claude = hooks(at("shop/api"), "claude-one", { env });
    expect(context(claude("SessionStart", { source: "resume" }))).toContain("You are web ");
    const edit = { tool_name: "Edit", tool_input: { file_path: at("shop/db/schema.sql") } };
    expect(denial(claude("PreToolUse", edit))).toContain("Migration 042");

    await using codex = await connect(at("shop/api"), [], { name: "codex-mcp-client", env });
    const call = (name, input) => codex.client.callTool({ name, arguments: input, _meta: { threadId: "codex-one" } });
    await call("hook", { hook_event_name: "SessionStart", session_id: "codex-one", source: "resume" });
    expect(JSON.parse((await call("recv", {})).content[0].text)).toMatchObject({
      peer: "qa",
      messages: [{ subject: "Try the checkout" }],
    });
  });

  test.skipIf(!NATS_SERVER)("the relay links under the same site, and forwards what was waiting", async () => {
    const { at, zoe, inFolder } = unpack();
    await using server = await natsServer();
    const once = (site) => ["relay", "--server", server.url, "--as", site, "--once"];
    mkdirSync(at("ci"));
    cpSync(at("shop/bus.json"), at("ci/bus.json"));
    const ci = inFolder("ci");
    ci("join", "builder");
    ci(...once("ci"));
    expect(zoe.fails(...once("desktop")).code).toBe("site_changed");
    expect(zoe(...once("laptop")).sent).toBe(1);
    ci(...once("ci"));
    expect(ci("recv").messages).toMatchObject([{ from: "web@laptop", subject: "Not yet forwarded" }]);
  });

  test("doctor finds no damage, and warns only of what was left undone", () => {
    const { zoe, blog } = unpack();
    expect(complaintsOfBus(zoe)).toMatchObject([
      { name: "wakes", status: "warn", detail: expect.stringContaining(RUNS.wakeThatFailed) },
      { name: "relay", status: "warn", detail: expect.stringContaining("1 message") },
    ]);
    expect(complaintsOfBus(blog)).toEqual([]);
    // A later release may want its own hooks and plugins, if it says how to get them.
    for (const { cure } of zoe.checks().filter(({ ok }) => !ok)) expect(cure).toContain("agent-bus setup");
  });

  test("gc removes what is old and read, and keeps unread mail, the open ask and uncommitted work", () => {
    const { zoe, web, api, worktree } = unpack();
    expect(zoe("gc", "--all").removed).toMatchObject({ messages: 15, broadcasts: 1, groups: 1, logs: 1, runs: 7 });
    expect(web.fails("show", MESSAGES.note).code).toBe("unknown_message");
    expect(web.subjects()).toEqual(UNREAD_BY_WEB);
    expect(zoe.subjects()).toHaveLength(4);
    expect(pluck(api("pending").to_me, "id")).toEqual([MESSAGES.openAsk]);
    expect(pluck(zoe("agents", "status").sessions, "sessionId")).toEqual([RUNS.inWorktree]);
    expect(git(worktree, "status", "--short")).toBe(" M db/schema.sql\n");
    expect(complaintsOfBus(zoe).filter(({ ok }) => !ok)).toEqual([]);
  });
});

stored("the config and runs of release 0.1.0", () => {
  test("each run has its outcome", () => {
    const { at, web, worktree } = unpack();
    expect(web("agents", "status").sessions).toMatchObject([
      { sessionId: RUNS.wakeThatFailed, status: "failed", title: "Woken as docs" },
      { sessionId: RUNS.wakeThatAnswered, status: "completed", permission: "full", model: "large" },
      { sessionId: RUNS.onNoBus, status: "completed", cwd: at("home/notes") },
      { sessionId: RUNS.sentMail, status: "completed", agentId: "sh", permission: "edit" },
      { sessionId: RUNS.inWorktree, status: "completed", cwd: join(worktree, "db") },
      { sessionId: RUNS.cancelled, status: "cancelled" },
      { sessionId: RUNS.failed, status: "failed" },
      { sessionId: RUNS.twoTurns, status: "completed", agentId: "reviewer", title: "Review the schema", turns: 2 },
    ]);
    const { sessions } = web("agents", "wait", RUNS.twoTurns, RUNS.failed, RUNS.cancelled, RUNS.inWorktree);
    expect(pluck(sessions, "result")).toMatchObject([
      { text: "Looks fine ✓", exitCode: 0, denied: [expect.stringContaining("Bash")], resumed: true, durationMs: 16 },
      { text: "", exitCode: 3, error: "The agent exited with code 3: No such table" },
      { text: "Started", error: "Cancelled: wrong direction" },
      {
        text: "Added",
        worktree: { path: worktree, branch: `agent-bus/${RUNS.inWorktree}`, changedFiles: ["db/schema.sql"] },
      },
    ]);
  });

  test("a run's output can be read from any event on, and its usage adds up", () => {
    const { web } = unpack();
    const turn = [
      { type: "thinking", text: "Let me look" },
      { type: "tool_use", tool: "Read", callId: "t1", text: '{"file":"schema.sql"}' },
      { type: "tool_result", callId: "t1", text: "One table" },
      { type: "text", text: "Looks fine ✓" },
      { type: "status", text: "completed" },
    ];
    expect(web("agents", "output", RUNS.twoTurns).messages).toMatchObject([...turn, ...turn]);
    expect(web("agents", "output", RUNS.twoTurns, "--since", "8").messages).toMatchObject(turn.slice(3));
    expect(web("agents", "usage", RUNS.twoTurns).summary).toMatchObject({ inputTokens: 60, outputTokens: 8 });
    expect(web("agents", "usage").summary).toMatchObject({ sessions: 8, unreported: 6, totalTokens: 102 });
  });

  test("a follow-up resumes an old run's conversation with its settings, and reports to its sender", async () => {
    const { api, read } = unpack();
    api("agents", "send", RUNS.twoTurns, "A third time", "--wait", "60s");
    expect(read("home/last-prompt")).toContain("A third time");
    for (const word of [`--resume=talk-${RUNS.twoTurns}`, "small", "high"])
      expect(read("home/last-arguments")).toContain(word);
    expect(api("agents", "status", RUNS.twoTurns).sessions).toMatchObject([
      { status: "completed", turns: 3, permission: "read-only" },
    ]);
    expect(api("agents", "output", RUNS.twoTurns).messages).toHaveLength(15);
    expect(api("agents", "usage", RUNS.twoTurns).summary.totalTokens).toBe(102);
    await until(() => api("recv", "--keep").messages.length > 0);
    expect(api("recv").messages).toMatchObject([{ from: RUNS.twoTurns, meta: { status: "completed" } }]);
  });

  test("a follow-up to a run with a worktree works on in it, under the run's name", () => {
    const { web, worktree } = unpack();
    const prompt = 'tail -n 1 schema.sql; touch seed.sql; agent-bus send api -s "Seeded" >/dev/null';
    web("agents", "send", RUNS.inWorktree, prompt, "--wait", "60s");
    expect(web("agents", "wait", RUNS.inWorktree).sessions[0].result).toMatchObject({
      text: "create table orders (id integer);",
      worktree: { path: worktree, changedFiles: ["db/schema.sql", "db/seed.sql"] },
    });
    expect(web("recv", "--peer", "api").messages).toMatchObject([{ from: RUNS.inWorktree, subject: "Seeded" }]);
  });

  test("the config still says what may run, and where", () => {
    const { at, web } = unpack();
    mkdirSync(at("shop/secrets"));
    for (const cwd of ["shop/secrets", "blog"])
      expect(web.fails("agents", "run", "sh", "true", "--cwd", at(cwd)).code).toBe("run_refused");
    const { sessionId } = web("agents", "run", "reviewer", "Look", "--permission", "full", "--cwd", at("home/notes"));
    expect(web("agents", "wait", sessionId, "--timeout", "60s").sessions[0].result.text).toBe("Looks fine ✓");
    expect(web("agents", "status", sessionId).sessions).toMatchObject([{ model: "small", permission: "full" }]);
  });

  test("a wake still fires, resumes its conversation, and brings the mail of the wake that failed", async () => {
    const { at, web, read } = unpack();
    const binding = { name: "docs", agent: "reviewer", cwd: at("shop/docs"), permission: "full", model: "large" };
    expect(web("wake").bindings).toMatchObject([{ ...binding, remote: true, status: "asleep", runs: 2, tokens: 34 }]);
    expect(web("ask", "docs", "-s", "Still there?", "--wait", "60s").answer.body).toBe("Looks fine ✓");
    await until(() => web("wake").bindings[0].status === "asleep");
    expect(read("home/last-prompt")).toMatch(/Describe the orders table.*Still there\?/);
    expect(read("home/last-arguments")).toContain("--resume=talk-docs");
    // Without its voucher, the old message would allow no more than edit.
    expect(web("agents", "status").sessions[0]).toMatchObject({ title: "Woken as docs", permission: "full" });
    expect(web("wake").bindings).toMatchObject([{ runs: 3, tokens: 68 }]);
    expect(web.subjects("--peer", "docs")).toEqual([]);
  });

  test("a wake can be turned off, and the user's comment in the config stays", () => {
    const { web, read } = unpack();
    web("wake", "docs", "--off");
    expect(web("wake").bindings).toEqual([]);
    expect(read("home/.config/agent-bus/config.json")).toContain("// My own agents");
    expect(web("recv", "--peer", "docs").messages).toMatchObject([
      { subject: "Describe the orders table", redelivered: true },
    ]);
  });
});

stored("the host files of release 0.1.0", () => {
  /** No host has been started here, so Claude Code and Codex have yet to be told to trust the folder. */
  const workingHosts = (shell) =>
    shell
      .checks()
      .filter(({ name, status, detail }) => name === "hosts" && (status === "ok" || detail.includes("does not trust")))
      .map(({ detail }) => detail.split(" ")[0]);

  const setUpAgain = ({ zoe, blog }) => {
    zoe("setup", ...HOSTS);
    blog("setup", "claude", "codex");
  };

  test("setup again leaves every host working, with nothing entered twice", () => {
    const [old, fresh] = [unpack(), unpack()];
    setUpAgain(old);
    expect(old.zoe("doctor").ok).toBe(true);
    expect(workingHosts(old.zoe).sort().join(" ")).toBe("Claude CodeBuddy Codex DeepSeek Gemini OpenClaw OpenCode");
    expect(workingHosts(old.blog)).toEqual(expect.arrayContaining(["Claude", "Codex"]));
    expect(old.zoe("setup", ...HOSTS).files).toEqual([]);

    fresh.zoe("setup", "--remove");
    fresh.blog("setup", "--remove");
    setUpAgain(fresh);
    const mentions = ({ at, read }) =>
      filesUnder(at("before-setup"))
        .sort()
        .map((file) => [file, read(file).split("agent-bus").length]);
    expect(mentions(old)).toEqual(mentions(fresh));
  });

  test("the commit hook stops a commit of a held file, and still runs the user's own", () => {
    const { at, env, web, api } = unpack();
    writeFileSync(at("shop/db/schema.sql"), "drop table users;\n");
    git(at("shop"), "add", "db");
    const commit = ({ cwd }) => tryGit(cwd, ["commit", "-qm", "Change"], env);
    expect(commit(web)).toMatchObject({ status: 1, stderr: expect.stringContaining("held by api") });
    expect(commit(api)).toMatchObject({ status: 0, stderr: "mine\n" });
  });

  test.each([
    ["straight away", () => {}],
    ["after setup again", setUpAgain],
  ])("setup --remove %s gives back the user's own bytes, and leaves no file of ours", (_, prepare) => {
    const user = unpack();
    const { at, read, zoe, blog } = user;
    prepare(user);
    zoe("setup", "--remove");
    blog("setup", "--remove");
    const theirs = filesUnder(at("before-setup")).sort();
    for (const file of theirs) expect([file, read(file)]).toEqual([file, read(join("before-setup", file))]);
    const isForHost = (file) => /\/\.?(mcp|claude|codex|gemini|codebuddy|opencode|openclaw|dsh)\b/.test(file);
    const left = filesUnder(at()).filter((file) => !/^before-setup|\.agent-bus\/|^home\/agents/.test(file));
    expect(left.filter(isForHost).sort()).toEqual(theirs.filter(isForHost));
    expect(read("blog/.git/info/exclude")).not.toContain(".json");
    expect(existsSync(at("shop/bus.json"))).toBe(true);
  });
});
