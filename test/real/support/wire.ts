/** One answer of the model: any of thinking, text and a tool call, or an HTTP failure. */
export interface Reply {
  readonly think?: string;
  readonly text?: string;
  readonly tool?: string;
  /** A string makes a Responses `custom_tool_call`, as Codex's `exec` and `apply_patch` are. */
  readonly input?: unknown;
  /** Responses only: the tool's namespace. */
  readonly namespace?: string;
  readonly status?: number;
}

/** What each call to the model costs, as four disjoint buckets. Reasoning is part of the output. */
export const CALL_USAGE = { input: 40, cacheRead: 60, output: 20, reasoning: 5 };
const { input, cacheRead, output, reasoning } = CALL_USAGE;

const data = (value: unknown): string => `data: ${JSON.stringify(value)}\n\n`;
const event = (type: string, fields: object = {}): string => `event: ${type}\n${data({ type, ...fields })}`;

function anthropic(reply: Reply, id: number, model: string): string {
  const blocks: [object, ...object[]][] = [];
  if (reply.think) {
    const thinking = { type: "thinking_delta", thinking: reply.think };
    blocks.push([{ type: "thinking", thinking: "" }, thinking, { type: "signature_delta", signature: "sig" }]);
  }
  if (reply.text) {
    const text = { type: "text_delta", text: reply.text };
    blocks.push([{ type: "text", text: "" }, text]);
  }
  if (reply.tool) {
    const json = { type: "input_json_delta", partial_json: JSON.stringify(reply.input ?? {}) };
    blocks.push([{ type: "tool_use", id: `toolu_${id}`, name: reply.tool, input: {} }, json]);
  }
  const usage = { input_tokens: input, cache_read_input_tokens: cacheRead, output_tokens: 1 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], stop_reason: null, usage };
  const stop_reason = reply.tool ? "tool_use" : "end_turn";
  return [
    event("message_start", { message }),
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      event("content_block_start", { index, content_block }),
      ...deltas.map((delta) => event("content_block_delta", { index, delta })),
      event("content_block_stop", { index }),
    ]),
    event("message_delta", { delta: { stop_reason }, usage: { output_tokens: output } }),
    event("message_stop"),
  ].join("");
}

function responses({ think, text, tool, input: args, namespace }: Reply, id: number): string {
  const call = { call_id: `call_${id}`, name: tool, namespace };
  const items = [
    think && { type: "reasoning", id: `rs_${id}`, summary: [{ type: "summary_text", text: think }] },
    text && { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] },
    tool && typeof args === "string" && { type: "custom_tool_call", ...call, input: args },
    tool && typeof args !== "string" && { type: "function_call", ...call, arguments: JSON.stringify(args ?? {}) },
  ].filter(Boolean);
  const usage = {
    input_tokens: input + cacheRead,
    input_tokens_details: { cached_tokens: cacheRead },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + cacheRead + output,
  };
  return [
    event("response.created", { response: { id: `resp_${id}` } }),
    ...items.map((item, output_index) => event("response.output_item.done", { output_index, item })),
    event("response.completed", { response: { id: `resp_${id}`, usage } }),
  ].join("");
}

function chat(reply: Reply, id: number, model: string): string {
  const chunk = (delta: object, finish_reason: string | null = null, usage?: object): string =>
    data({
      id: `chat_${id}`,
      object: "chat.completion.chunk",
      created: 1,
      model,
      choices: [{ index: 0, delta, finish_reason }],
      usage,
    });
  const called = { name: reply.tool, arguments: JSON.stringify(reply.input ?? {}) };
  return [
    chunk({ role: "assistant" }),
    reply.think ? chunk({ reasoning_content: reply.think }) : "",
    reply.text ? chunk({ content: reply.text }) : "",
    reply.tool ? chunk({ tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: called }] }) : "",
    chunk({}, reply.tool ? "tool_calls" : "stop", {
      prompt_tokens: input + cacheRead,
      prompt_tokens_details: { cached_tokens: cacheRead },
      completion_tokens: output,
      completion_tokens_details: { reasoning_tokens: reasoning },
      total_tokens: input + cacheRead + output,
    }),
    "data: [DONE]\n\n",
  ].join("");
}

export function geminiDocument(reply: Reply): object {
  const parts = [
    reply.think && { text: reply.think, thought: true },
    reply.text && { text: reply.text },
    reply.tool && { functionCall: { name: reply.tool, args: reply.input ?? {} } },
  ].filter(Boolean);
  return {
    candidates: [{ index: 0, content: { role: "model", parts }, finishReason: "STOP" }],
    usageMetadata: {
      promptTokenCount: input + cacheRead,
      cachedContentTokenCount: cacheRead,
      candidatesTokenCount: output - reasoning,
      thoughtsTokenCount: reasoning,
      totalTokenCount: input + cacheRead + output,
    },
  };
}

/** Each wire format: the path that it is asked on, and a reply as its server-sent events. */
export const WIRES = {
  anthropic: { path: /\/v1\/messages$/, stream: anthropic },
  responses: { path: /\/responses$/, stream: responses },
  chat: { path: /\/chat\/completions$/, stream: chat },
  gemini: { path: /[gG]enerateContent$/, stream: (reply: Reply): string => data(geminiDocument(reply)) },
};

export type Wire = keyof typeof WIRES;
