// One short turn for each driver, as its CLI would print it, and a harness that plays it back in any pieces.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { linesOf } from "../../src/runs/supervisor/agent-process.ts";
import { addUsage, NO_USAGE } from "../../src/runs/usage.ts";
import { FAMILIES } from "../../src/vendors/table.ts";

export const ANSWER = "Done: 世界 🙂";
const lines = (...frames) => frames.map((frame) => `${JSON.stringify(frame)}\n`).join("");

const streamJson = (usage) =>
  lines(
    { type: "system", subtype: "init", session_id: "c1" },
    { type: "assistant", message: { content: [{ type: "tool_use", id: "t", name: "Read", input: {} }] } },
    { type: "assistant", message: { content: [{ type: "text", text: ANSWER }] } },
    { type: "result", result: ANSWER, ...usage },
  );

const reply = (id, result) => lines({ jsonrpc: "2.0", id, result });
const update = (update) => lines({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "c1", update } });
/** A list, since each part waits for a request. */
const acp = (usage, more = "") => [
  reply(0, { protocolVersion: 1 }),
  reply(1, { sessionId: "c1" }),
  update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: ANSWER } }) +
    more +
    reply(2, { stopReason: "end_turn", usage }),
];
const document = (fields) => `${JSON.stringify(fields, null, 2)}\n`;
const TOKENS = { inputTokens: 3, outputTokens: 4 };

/** `stream` is what the agent prints. `before` and `after` are printed by other commands that the driver runs. */
export const TURNS = {
  claude: {
    stream: streamJson({ usage: { input_tokens: 3, output_tokens: 4 } }),
    flag: "--permission-mode=acceptEdits",
  },
  codebuddy: { stream: streamJson({ modelUsage: { m: TOKENS } }), flag: "--permission-mode=default" },
  codex: {
    stream: lines(
      { type: "thread.started", thread_id: "c1" },
      { type: "item.completed", item: { id: "i", type: "agent_message", text: ANSWER } },
      { type: "turn.completed", usage: { input_tokens: 3, output_tokens: 4 } },
    ),
    flag: "workspace-write",
  },
  acp: { stream: acp(TOKENS) },
  gemini: { stream: acp({ ...TOKENS, totalTokens: 7 }), flag: "--approval-mode=default" },
  copilot: { stream: acp(TOKENS), flag: "--no-ask-user" },
  qwen: {
    stream: acp(
      undefined,
      update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "" }, _meta: { usage: TOKENS } }),
    ),
    flag: "--approval-mode=default",
  },
  "codebuddy-acp": {
    stream: acp(undefined, update({ sessionUpdate: "usage_update", used: 1, size: 2, _meta: { usage: TOKENS } })),
    flag: "--permission-mode=default",
  },
  opencode: {
    stream: acp({ inputTokens: 1 }),
    after: document({ info: { tokens: { input: 3, output: 4 } }, messages: [] }),
    flag: "acp",
  },
  openclaw: { stream: document({ payloads: [{ text: ANSWER }], usage: { input: 3, output: 4 } }), flag: "--local" },
  "openclaw connect": {
    before: document({ key: "c1" }),
    stream: acp(undefined),
    after: document({
      messages: [
        { role: "user", timestamp: 9e12 },
        { role: "assistant", timestamp: 9e12, usage: { input: 3, output: 4 } },
      ],
    }),
    flag: "--require-existing",
  },
  dsh: {
    stream: `agent-bus-event ${lines({ type: "assistant/message", data: { message: { content: [{ type: "text", text: ANSWER }] }, usage: TOKENS } })}${ANSWER}\n`,
    flag: "headless",
    endsByExit: true,
  },
  generic: { stream: `${ANSWER}\n`, endsByExit: true, usage: {} },
};

export const bytesOf = (stream) => Buffer.from([stream].flat().join(""));

/** The pieces of `bytes` between these offsets. */
export function cutAt(bytes, offsets) {
  const bounds = [...new Set([0, ...offsets, bytes.length])].filter((at) => at >= 0 && at <= bytes.length);
  return bounds.sort((a, b) => a - b).flatMap((at, n) => (n === 0 ? [] : [bytes.subarray(bounds[n - 1], at)]));
}

/** An agent that prints `stream` in pieces, and dies after `length` bytes. */
function agentPrinting(stream, offsets = [], length = Number.POSITIVE_INFINITY) {
  let requests = 0;
  let heard = () => {};
  async function* pieces() {
    let start = 0;
    for (const [index, part] of [stream].flat().entries()) {
      while (Array.isArray(stream) && requests <= index) await new Promise((resolve) => (heard = resolve));
      const bytes = Buffer.from(part);
      yield* cutAt(
        bytes.subarray(0, length - start),
        offsets.map((at) => at - start),
      );
      start += bytes.length;
      if (start >= length) return;
    }
  }
  const code = length < bytesOf(stream).length ? 1 : 0;
  return {
    lines: linesOf(Readable.from(pieces()), () => {}),
    exit: Promise.resolve({ code, exitMessage: `The agent exited with code ${code}.` }),
    write() {
      requests++;
      heard();
    },
    end() {},
  };
}

/** Runs a driver in this process, and gives all that it told its harness. */
export async function drive(name, cwd, { offsets, length, url } = {}) {
  const [family, mode = "spawn"] = name.split(" ");
  const { before, stream, after } = TURNS[name] ?? {};
  const agents = [before, stream, after].flatMap((text) =>
    text === undefined ? [] : [text === stream ? agentPrinting(text, offsets, length) : agentPrinting(text)],
  );
  const seen = { events: [], answer: "", usage: NO_USAGE, concluded: undefined };
  const args = [];
  const emit = (event) => {
    seen.events.push(event);
    if (event.type === "text") seen.answer += event.text;
  };
  const spend = (usage) => (seen.usage = addUsage(seen.usage, usage));
  const harness = {
    env: {
      HOME: cwd,
      CLAUDE_CONFIG_DIR: cwd,
      CODEBUDDY_CONFIG_DIR: cwd,
      OPENCLAW_HOME: cwd,
      COPILOT_HOME: `${cwd}/.copilot`,
    },
    launch(given) {
      args.push(...given);
      return agents.shift();
    },
    file(file) {
      mkdirSync(dirname(`${cwd}/${file}`), { recursive: true });
      return `${cwd}/${file}`;
    },
    emit,
    stream: (type, text) => emit({ type, text }),
    answer: (text) => (seen.answer = text),
    conclude: (outcome) => (seen.concluded = outcome),
    remember() {},
    spend,
    spendUpTo: spend,
    spendOnCall() {},
    spendUsd() {},
    spendUsdUpTo() {},
    onCancel() {},
  };
  const turn = { prompt: "go", cwd, permission: "edit", mode, mcpServers: [], writableDirs: [], args: [], url };
  const outcome = await (await FAMILIES[family].driver(mode))(turn, harness);
  return { args, told: { ...seen, outcome } };
}
