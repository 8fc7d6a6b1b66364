import * as v from "valibot";

const Entry = v.object({
  type: v.string(),
  payload: v.object({ type: v.optional(v.string()), role: v.optional(v.string()), content: v.optional(v.unknown()) }),
  metadata: v.optional(
    v.object({ history_sequence: v.optional(v.number()), sampled_through_sequence: v.optional(v.number()) }),
  ),
});

const Texts = v.array(v.object({ text: v.string() }));
const CALLS = ["custom_tool_call", "function_call"];
const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** Codex numbers its history, and notes with each reply how much of that the model was sent. A subagent has its own file. */
export function hookTextsSeen(entries: readonly unknown[]): string[] {
  const seen: string[] = [];
  let unsent: { text: string; number: number }[] = [];
  for (const entry of entries) {
    if (!v.is(Entry, entry)) continue;
    const { type, payload, metadata: { history_sequence: number, sampled_through_sequence: sent = -1 } = {} } = entry;
    if (type === "compacted" || payload.type === "thread_rolled_back") unsent = [];
    if (type !== "response_item") continue;
    const text = hookText(payload);
    if (text !== undefined && number !== undefined) unsent.push({ text, number });
    if (payload.role !== "assistant" && !CALLS.includes(payload.type ?? "")) continue;
    seen.push(...unsent.filter((each) => each.number <= sent).map((each) => each.text));
    unsent = unsent.filter((each) => each.number > sent);
  }
  return seen;
}

function hookText({ role, content }: v.InferOutput<typeof Entry>["payload"]): string | undefined {
  const text = v.is(Texts, content) ? content.map((part) => part.text).join("\n") : undefined;
  if (role === "developer") return text;
  // What a Stop hook says comes as XML.
  const inner = role === "user" ? /^<hook_prompt [^>]*>(.*)<\/hook_prompt>$/s.exec(text ?? "")?.[1] : undefined;
  return inner?.replace(/&(\w+);/g, (entity, name) => ENTITIES[name] ?? entity);
}
