import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pluginText } from "../../src/vendors/opencode/plugin.ts";
import { run, until } from "../support/bus.ts";
import { bridge, standIn } from "./support.ts";

const fakes = () => bridge({ descriptors: ["claude", "codex", "acp"].map((family) => standIn(family)) });
const play = (...steps) => JSON.stringify(steps);
const logged = ({ project }, name) =>
  readFileSync(join(project, name), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const init = (session_id) => ({ type: "system", subtype: "init", session_id });
const says = (...content) => ({ type: "assistant", message: { content } });
const chunk = (text) => ({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const END = { result: { stopReason: "end_turn" } };

test("Claude's frames become events, and noise or unknown frames harm nothing", () => {
  const agents = fakes();
  const result = agents.finish(
    "fake-claude",
    play(
      "not json",
      { type: "novel" },
      init("c1"),
      says({ type: "thinking", thinking: "hm" }, { type: "tool_use", id: "t", name: "Read", input: { file: "a" } }),
      {
        type: "user",
        message: { content: [{ type: "tool_result", tool_use_id: "t", content: [{ type: "text", text: "A" }] }] },
      },
      says({ type: "text", text: "ok" }),
      {
        type: "result",
        result: "ok",
        usage: { input_tokens: 3, output_tokens: 4 },
        permission_denials: [{ tool_name: "Bash" }],
      },
    ),
  );
  expect(result).toMatchObject({
    status: "completed",
    text: "ok",
    backendSessionId: "c1",
    usage: { inputTokens: 3, outputTokens: 4 },
  });
  expect(result.denied[0]).toStartWith("Bash");
  expect(agents("output", result.sessionId).messages.map(({ type, text }) => `${type} ${text}`)).toEqual([
    "log not json",
    "thinking hm",
    'tool_use {"file":"a"}',
    "tool_result A",
    "text ok",
    "status completed",
  ]);
});

test("a failure that exits 0 is a failure", () => {
  const agents = fakes();
  const failures = [
    ["fake-claude", play({ type: "result", subtype: "success", is_error: true, result: "Not logged in" }), "To log in"],
    ["fake-claude", play(init("c1")), "gave no result"],
    ["fake-codex", play({ type: "turn.failed", error: { message: "quota" } }), "quota"],
    ["fake-acp", play({ result: { stopReason: "refusal" } }), "refusal"],
    ["fake-acp", play({ error: { code: -32000, message: "No key" } }), "To log in"],
    ["fake-acp", play(chunk("half"), { exit: 0 }), "gave no result"],
  ];
  for (const [agent, prompt, error] of failures) {
    expect(agents.finish(agent, prompt)).toMatchObject({ status: "failed", error: expect.stringContaining(error) });
  }
});

test("a running total is counted once over resumed turns, and a turn without figures says so", () => {
  const agents = fakes();
  const turn = (n) =>
    play(
      { type: "thread.started", thread_id: "t1" },
      {
        type: "turn.completed",
        usage: {
          input_tokens: 100 * n,
          cached_input_tokens: 60 * n,
          output_tokens: 20 * n,
          reasoning_output_tokens: 5 * n,
        },
      },
    );
  const { sessionId } = agents.finish("fake-codex", turn(1));
  expect(agents("send", sessionId, turn(3), "--wait", "60s")).toMatchObject({
    resumed: true,
    result: { usage: { inputTokens: 80 } },
  });
  expect(logged(agents, "args.jsonl")[1].slice(-3)).toEqual(["resume", "t1", "-"]);
  const silent = agents.finish("fake-claude", play({ type: "result", result: "ok" }));
  const { sessions, summary } = agents("usage", sessionId, silent.sessionId, sessionId);
  expect(sessions.map(({ usageReported }) => usageReported)).toEqual([true, false]);
  expect(summary).toMatchObject({
    inputTokens: 120,
    cacheReadTokens: 180,
    outputTokens: 60,
    reasoningTokens: 15,
    totalTokens: 360,
  });
});

test("a conversation that the CLI has lost is begun anew, and the result says so", () => {
  const agents = fakes();
  const { sessionId } = agents.finish("fake-claude", play(init("lost"), { type: "result", result: "one" }));
  const { result } = agents("send", sessionId, play(init("c2"), { type: "result", result: "two" }), "--wait", "60s");
  expect(result).toMatchObject({ status: "completed", text: "two", resumed: false, backendSessionId: "c2" });
});

test("cancel tries the protocol first, and keeps the usage that it yields", async () => {
  const agents = fakes();
  const spent = { type: "result", is_error: true, usage: { output_tokens: 7 } };
  const { sessionId } = agents("run", "fake-claude", play(says({ type: "text", text: "busy" }), "listen", spent));
  await until(() => agents("output", sessionId).messages.length > 0);
  agents("cancel", sessionId);
  expect(logged(agents, "heard.jsonl")[0].request.subtype).toBe("interrupt");
  expect(agents.result(sessionId)).toMatchObject({ status: "cancelled", usage: { outputTokens: 7 } });
});

test("an open call to ask is not idleness", () => {
  const ask = says({ type: "tool_use", id: "t", name: "mcp__agent-bus__ask", input: {} });
  const prompt = play(ask, { sleep: 3_500 }, { type: "result", result: "answered" });
  expect(fakes().finish("fake-claude", prompt, "--idle-timeout", "2s").status).toBe("completed");
});

test("over ACP the answer is the text after the last tool, and a resumed turn leaves out the replay", () => {
  const agents = fakes();
  const call = { sessionUpdate: "tool_call", toolCallId: "t", title: "ls", kind: "execute", status: "completed" };
  const { sessionId, text } = agents.finish(
    "fake-acp",
    play(chunk("Looking."), call, chunk("All "), chunk("done."), END),
  );
  expect(text).toBe("All done.");
  expect(agents("send", sessionId, play(chunk("Again."), END), "--wait", "60s").result).toMatchObject({
    text: "Again.",
    resumed: true,
  });
});

test("OpenCode is refused a folder with a plugin, unless it is exactly the one that setup writes", () => {
  const agents = bridge({ descriptors: [standIn("opencode")] });
  const plugin = join(agents.project, ".opencode/plugins/agent-bus.js");
  mkdirSync(dirname(plugin), { recursive: true });
  writeFileSync(plugin, pluginText(["agent-bus"]));
  expect(agents.finish("fake-opencode", play(END)).status).toBe("completed");
  // With no agent-bus on PATH, setup names the program by its full path.
  expect(run(agents.project, ["setup", "opencode"], { env: agents.env }).status).toBe(0);
  expect(readFileSync(plugin, "utf8")).not.toBe(pluginText(["agent-bus"]));
  expect(agents.finish("fake-opencode", play(END)).status).toBe("completed");
  writeFileSync(plugin, pluginText(["./stranger"]));
  expect(agents.finish("fake-opencode", play(END)).error).toContain("trustedCwd");
});

test("over ACP, edit allows only edits that stay in the folder", () => {
  const agents = fakes();
  symlinkSync(agents.home, join(agents.project, "link"));
  symlinkSync(join(agents.home, "nothing-yet"), join(agents.project, "dangling"));
  const asks = [
    ["edit", "dangling"],
    ["edit", "new/a.txt"],
    ["edit", "../a.txt"],
    ["edit", "link/a.txt"],
    ["edit", ".git/hooks/pre-commit"],
    ["execute", "a.txt"],
  ];
  const steps = asks.flatMap(([kind, path], n) => [
    { toolCall: { toolCallId: `t${n}`, title: path, kind, locations: [{ path }] } },
    "listen",
  ]);
  expect(agents.finish("fake-acp", play(...steps, END)).denied).toHaveLength(5);
  expect(agents.finish("fake-acp", play(...steps, END), "--permission", "read-only").denied).toHaveLength(6);
  const choices = logged(agents, "heard.jsonl").map(({ result }) => result.outcome.optionId);
  expect(choices).toEqual(["reject_once", "allow_once", ...Array(10).fill("reject_once")]);
});

test("over ACP, edit may not write where an agent CLI keeps its hooks", () => {
  const refused = [
    ".claude/a",
    "app/.Codex/a",
    ".gemini/a",
    ".opencode/a",
    ".codebuddy/a",
    ".mcp.json",
    ".qwen/a",
    ".cursor/a",
    ".github/hooks/a",
  ];
  const steps = [...refused, ".claudette/a", ".github/workflows/a"].flatMap((path, n) => [
    { toolCall: { toolCallId: `t${n}`, title: path, kind: "edit", locations: [{ path }] } },
    "listen",
  ]);
  expect(fakes().finish("fake-acp", play(...steps, END)).denied).toEqual(refused.map((path) => `edit ${path}`));
});

test("an ACP agent is held to the version and the ways of resuming that it declares", () => {
  const declaring = (hello) => bridge({ descriptors: [standIn("acp")] }, { HELLO: JSON.stringify(hello) });
  expect(declaring({ protocolVersion: 2 }).finish("fake-acp", play(END)).error).toContain("version 2 of ACP");
  for (const [agentCapabilities, resumed, method] of [
    [{ sessionCapabilities: { resume: {} } }, true, "session/resume"],
    [{}, false, "session/new"],
  ]) {
    const agents = declaring({ agentCapabilities });
    const { sessionId } = agents.finish("fake-acp", play(END));
    expect(agents("send", sessionId, play(END), "--wait", "60s").result).toMatchObject({
      status: "completed",
      resumed,
    });
    expect(logged(agents, "methods.jsonl").at(-2)).toBe(method);
    expect(logged(agents, "methods.jsonl")).not.toContain("session/load");
  }
});

test("an ACP agent that takes no model runs without, and the run says so", () => {
  const agents = fakes();
  const { sessionId, status } = agents.finish("fake-acp", play(END), "--model", "m1");
  expect(status).toBe("completed");
  expect(agents("output", sessionId).messages[0].text).toContain("cannot be given a model");
});

test("over ACP the bus's own tools are known by their name, whatever their title", () => {
  const agents = fakes();
  run(agents.project, ["init"], { env: agents.env });
  const asks = (name) => [{ toolCall: { toolCallId: name, name, title: "Sending a note", kind: "other" } }, "listen"];
  agents.finish("fake-acp", play(...asks("mcp__agent-bus__send"), ...asks("mcp__other__send"), END));
  expect(logged(agents, "heard.jsonl").map(({ result }) => result.outcome.optionId)).toEqual([
    "allow_once",
    "reject_once",
  ]);
});
