import { describe, expect, test } from "bun:test";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { claudeSession, context, hooks, participant } from "../hosts/support.ts";
import { newBus, scratch, until } from "../support/bus.ts";

/** Writes entries as Claude Code 2.1 does. Each hangs from the one before, unless it says otherwise. */
function claudeEntries(append) {
  let count = 0;
  const add = (entry) =>
    append({ parentUuid: count ? `u${count}` : null, uuid: `u${++count}`, isSidechain: false, ...entry });
  const shown = (text, more = {}) =>
    add({ type: "attachment", attachment: { type: "hook_additional_context", content: [text] }, ...more });
  const reply = (more = {}) =>
    add({ type: "assistant", message: { id: `m${count}`, model: "a", content: [] }, ...more });
  const prompt = (more = {}) => add({ type: "user", message: { content: "Go on" }, ...more });
  prompt();
  reply();
  return {
    add,
    shown,
    reply,
    blocked: (blockingError) =>
      add({ type: "attachment", attachment: { type: "hook_blocking_error", blockingError: { blockingError } } }),
    compact: () => add({ type: "system", subtype: "compact_boundary", parentUuid: null }),
    rewind: () => prompt({ parentUuid: "u2" }),
    /** A further part of the reply that began before the notice. */
    lateReply: () => reply({ message: { id: "m1", model: "a", content: [] } }),
    quoted: (text) => add({ type: "user", message: { content: [{ type: "tool_result", content: text }] } }),
  };
}

/** The same for Codex 0.177. */
function codexEntries(append) {
  let count = 0;
  const item = (payload, sent = 0) =>
    append({ type: "response_item", payload, metadata: { history_sequence: ++count, sampled_through_sequence: sent } });
  const say = (role, text) => item({ type: "message", role, content: [{ type: "input_text", text }] });
  return {
    shown: (text) => say("developer", text),
    reply: () => item({ type: "message", role: "assistant", content: [] }, count),
    blocked: (text) =>
      say(
        "user",
        `<hook_prompt hook_run_id="stop:1">${text.replaceAll("&", "&amp;").replaceAll(">", "&gt;")}</hook_prompt>`,
      ),
    compact: () => append({ type: "compacted", payload: {} }),
    rewind: () => append({ type: "event_msg", payload: { type: "thread_rolled_back" } }),
    lateReply: () => item({ type: "function_call" }, count - 1),
    quoted: (text) => say("user", text),
  };
}

function session(host = "claude") {
  const bus = newBus("web", "api");
  const path = join(scratch(), "transcript.jsonl");
  writeFileSync(path, "");
  const log = (host === "claude" ? claudeEntries : codexEntries)((entry) =>
    appendFileSync(path, `${JSON.stringify(entry)}\n`),
  );
  const hook = hooks(bus.api.cwd, "one", { host });
  hook("SessionStart", { transcript_path: path });
  /** Sends a note, and gives the notice of it. */
  const note = (subject = "Moved", ...more) => {
    bus.web("send", "api", "-s", subject, "-b", 'It is under <v2> & "v3" now.\nDanke schön.', ...more);
    return context(hook("PostToolUse"));
  };
  const unread = () => bus.api("recv", "--keep").messages.map(({ subject }) => subject);
  return { ...bus, path, log, hook, note, unread };
}

describe.each(["claude", "codex"])("in %s", (host) => {
  test("a note that the model was sent whole is read, and continues no turn", () => {
    const { log, hook, note, unread } = session(host);
    const notice = note();
    expect(notice).not.toContain("recv");
    log.shown(notice);
    expect(unread()).toEqual(["Moved"]);
    log.reply();
    expect(hook("Stop")).toBeUndefined();
    expect(unread()).toEqual([]);
  });

  test("a note that comes as a turn ends continues it once, and is then read", () => {
    const { web, log, hook, unread } = session(host);
    web("send", "api", "-s", "a > b & c");
    const { reason } = hook("Stop");
    expect(reason).not.toContain("recv");
    log.blocked(reason);
    log.reply();
    expect(hook("Stop")).toBeUndefined();
    expect(unread()).toEqual([]);
  });

  test.each([
    ["the host dropped the notice", (log) => log.reply()],
    ["the host cut the notice", (log, notice) => [log.shown(notice.replace(/Danke.*/s, "…")), log.reply()]],
    ["no reply followed", (log, notice) => log.shown(notice)],
    ["the reply had begun before it", (log, notice) => [log.shown(notice), log.lateReply()]],
    ["a compaction came first", (log, notice) => [log.shown(notice), log.compact(), log.reply()]],
    ["the person rewound first", (log, notice) => [log.shown(notice), log.rewind(), log.reply()]],
    ["the text is not a hook's", (log, notice) => [log.quoted(notice), log.reply()]],
  ])("a note stays unread, and the turn goes on for recv, when %s", (_, write) => {
    const { log, hook, note, unread } = session(host);
    write(log, note());
    expect(hook("Stop").reason).toMatch(/"Moved".*recv/s);
    expect(unread()).toEqual(["Moved"]);
  });
});

test.each([
  [
    "only a subagent was sent it",
    (log, notice) => [log.shown(notice, { isSidechain: true }), log.reply({ isSidechain: true }), log.reply()],
  ],
  ["the request failed", (log, notice) => [log.shown(notice), log.reply({ isApiErrorMessage: true })]],
])("a note stays unread when %s", (_, write) => {
  const { log, hook, note, unread } = session();
  write(log, note());
  hook("PostToolUse");
  expect(unread()).toEqual(["Moved"]);
});

test("a transcript that is missing, a folder or damaged proves nothing", () => {
  const { path, hook, note, unread } = session();
  mkdirSync(`${path}.d`);
  writeFileSync(path, 'null\n7\n{"type":"assistant"}\n\u0000{');
  for (const transcript_path of [`${path}.gone`, `${path}.d`, path]) {
    note();
    expect(hook("PostToolUse", { transcript_path })).toBeUndefined();
    expect(hook("PostToolUse", { transcript_path })).toBeUndefined();
  }
  expect(hook("Stop").reason).toContain("recv");
  expect(unread()).toHaveLength(3);
});

test("a fork, a resumed session or the next one is shown a note that the model had yet to get", () => {
  for (const [session_id, source] of [
    ["two", "fork"],
    ["one", "resume"],
    ["two", "startup"],
  ]) {
    const { api, log, hook, note, unread } = session();
    log.shown(note());
    if (source === "startup") hook("SessionEnd", { reason: "other" });
    const greeting = context(
      hooks(api.cwd, session_id)("SessionStart", { source, transcript_path: join(scratch(), "new") }),
    );
    expect(greeting).toContain('"Moved"');
    expect(unread()).toEqual(["Moved"]);
  }
});

test("no note is read before an older one", () => {
  const { log, hook, note, unread } = session();
  note("First");
  log.shown(note("Second"));
  log.reply();
  hook("PostToolUse");
  expect(unread()).toEqual(["First", "Second"]);
});

test("a broadcast is read by the member that was shown it, and by no other", () => {
  const { web, top, log, hook, unread } = session();
  top("join", "db");
  web("group", "create", "team");
  web("group", "add", "team", "web", "api", "db");
  web("send", "#team", "-s", "Freeze");
  log.shown(context(hook("PostToolUse")));
  log.reply();
  hook("PostToolUse");
  expect([unread(), participant(web, "db").unread]).toEqual([[], 1]);
});

test("an ask is shown whole but stays unread until it is answered", () => {
  const { web, api, log, hook, unread } = session();
  const { id } = web("ask", "api", "-s", "Which port?", "-b", "word ".repeat(300));
  const notice = context(hook("PostToolUse"));
  expect(notice).toContain("word ".repeat(300));
  expect(notice).not.toContain("recv");
  log.shown(notice);
  log.reply();
  expect(hook("Stop").reason).toMatch(/Which port.*answer tool/s);
  expect(unread()).toEqual(["Which port?"]);
  api("answer", id, "-s", "8080");
  expect(unread()).toEqual([]);
});

test.each([
  ["a file", ["deliver", "api", "--file", "a.txt", "-s", "First"]],
  ["a long note", ["send", "api", "-s", "First", "-b", "界".repeat(1_500)]],
  ["a note that a notice would alter", ["send", "api", "-s", "First", "-b", "a\u001b[2J"]],
])("%s, and any note after it, is left to recv", (_, args) => {
  const { web, log, hook, note, unread } = session();
  writeFileSync(join(web.cwd, "a.txt"), "a");
  web(...args);
  for (const notice of [context(hook("PostToolUse")), note("Second")]) {
    expect(notice).toContain("recv");
    log.shown(notice);
    log.reply();
  }
  hook("Stop");
  expect(unread()).toEqual(["First", "Second"]);
});

test("where no transcript is known, a note's notice sends the model to recv at once", () => {
  const { web, api } = newBus("web", "api");
  const hook = hooks(api.cwd, "one");
  hook("SessionStart");
  web("send", "api", "-s", "Moved");
  expect(context(hook("PostToolUse"))).toContain("recv");
});

test("neither a ring nor a tool's result sends the model to recv for mail that a notice holds", async () => {
  const { web, api } = newBus("web", "api");
  await using claude = await claudeSession(api.cwd, "one");
  await claude.hook("SessionStart", { transcript_path: join(scratch(), "t.jsonl") });
  web("send", "api", "-s", "Moved");
  const [, { message }] = await until(() => claude.rings[0]);
  expect(message.content).not.toContain("recv");
  expect((await claude.call("pending")).unread).toBe(1);
  expect(context(await claude.hook("UserPromptSubmit", { prompt: message.content }))).toContain('"Moved"');
  expect((await claude.call("pending")).unread).toBeUndefined();
});

test("a ring whose mail was read meanwhile starts no turn, unless there is more to it", async () => {
  const { web, api } = newBus("web", "api");
  await using claude = await claudeSession(api.cwd, "one");
  await claude.hook("SessionStart");
  web("send", "api", "-s", "Moved");
  const prompt = (await until(() => claude.rings[0]))[1].message.content;
  const isDropped = async (prompt) => {
    const reply = await claude.hook("UserPromptSubmit", { prompt });
    await claude.call("recv");
    await claude.hook("Stop");
    return reply?.decision === "block";
  };
  expect(await isDropped(prompt)).toBe(false);
  expect(await isDropped(`What is this? ${prompt}`)).toBe(false);
  expect(await isDropped(prompt)).toBe(true);
});
