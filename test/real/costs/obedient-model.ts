import type { ModelRequest, ScriptedModel, Step } from "../support/model.ts";
import { tool } from "../support/team.ts";
import type { Reply } from "../support/wire.ts";

const ID = String.raw`\d{8}T\d{6}Z-[0-9a-f]{8}`;
const ASKS = new RegExp(`- ask (${ID})|"id":"(${ID})","kind":"ask"`, "g");

/** Every string in `value`, as the model reads it. */
function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  return typeof value === "object" && value !== null ? Object.values(value).map(textOf).join("\n") : "";
}

/** What the host has added to the conversation since the model last spoke. */
export function newText({ body }: ModelRequest): string {
  const items = body.messages ?? body.input;
  const last = items.findLastIndex(({ role, type }) => role === "assistant" || /_call$/.test(type ?? ""));
  // Before the first reply there are also the host's own instructions, which name every tool.
  const text = textOf(items.slice(last + 1));
  return (last < 0 ? (text.match(/\[agent-bus\].*(\n.+)*/g) ?? []).join("\n") : text).replaceAll('\\"', '"');
}

/**
 * Makes `model` do what agent-bus's texts tell it to, and otherwise the steps of `work`, and then end its turn.
 * Gives what it was sent, one text for each request.
 */
export function obey(model: ScriptedModel, ...work: Step[]): string[] {
  const heard: string[] = [];
  const [asked, answered] = [new Set<string>(), new Set<string>()];
  model.otherwise = (request) => {
    const text = newText(request);
    heard.push(text);
    for (const [, inNotice, inResult] of text.matchAll(ASKS)) asked.add(inNotice ?? inResult);
    const cell_id = /Script running with cell ID (\w+)/.exec(text)?.[1];
    if (cell_id) return { tool: "wait", input: { cell_id } };
    const hasNotice = text.includes("[agent-bus] New mail");
    if (hasNotice ? /New mail.*\brecv\b/s.test(text) : /"unread":[1-9]/.test(text)) return tool("recv")(request);
    const request_id = [...asked].find((id) => !answered.has(id));
    if (request_id) {
      answered.add(request_id);
      return tool("answer", { request_id, subject: "8080" })(request);
    }
    if (/"status":"running"/.test(text) && !text.includes("do not poll")) return waitForRun(text, request);
    const step = work.shift() ?? { text: "Done." };
    return typeof step === "function" ? step(request) : step;
  };
  return heard;
}

function waitForRun(text: string, request: ModelRequest): Reply {
  const timeoutMs = Number(/timeoutMs (\d+)/.exec(text)?.[1] ?? 60_000);
  const call = tool("agents_wait", { sessionIds: /run-[0-9a-f]{8}/.exec(text)?.[0], timeoutMs })(request);
  const yieldMs = /loop while timedOut, and set yield_time_ms to (\d+)/.exec(text)?.[1];
  if (!yieldMs) return call;
  const once = String(call.input).replace(/^text\((.*)\)$/, "$1");
  const loop = `let result; do result = ${once}; while (JSON.parse(result.content[0].text).timedOut); text(result);`;
  return { ...call, input: `// @exec: {"yield_time_ms": ${yieldMs}}\n${loop}` };
}
