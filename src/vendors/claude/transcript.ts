import * as v from "valibot";

const Entry = v.object({
  type: v.string(),
  uuid: v.string(),
  parentUuid: v.nullable(v.string()),
  isSidechain: v.literal(false),
  isApiErrorMessage: v.optional(v.boolean()),
  message: v.optional(v.object({ id: v.optional(v.string()), model: v.optional(v.string()), content: v.unknown() })),
  attachment: v.optional(v.unknown()),
});

const HookText = v.variant("type", [
  v.object({ type: v.literal("hook_additional_context"), content: v.array(v.string()) }),
  v.object({ type: v.literal("hook_blocking_error"), blockingError: v.object({ blockingError: v.string() }) }),
]);

/**
 * A hook's text was sent if the model began a new reply after it. Entries form a tree: a prompt after a rewind hangs
 * from an earlier entry, and a compaction starts a new root. Either leaves behind what was not yet sent.
 */
export function hookTextsSeen(entries: readonly unknown[]): string[] {
  const seen: string[] = [];
  const replies = new Set<string | undefined>();
  let unsent: { text: string; below: Set<string | null> }[] = [];
  for (const entry of entries) {
    if (!v.is(Entry, entry)) continue;
    const { type, uuid, parentUuid, message, attachment } = entry;
    if (parentUuid === null || isPrompt(entry)) unsent = unsent.filter(({ below }) => below.has(parentUuid));
    for (const { below } of unsent) if (below.has(parentUuid)) below.add(uuid);
    if (v.is(HookText, attachment)) {
      const text = "content" in attachment ? attachment.content.join("\n") : attachment.blockingError.blockingError;
      unsent.push({ text, below: new Set([uuid]) });
    }
    // Claude Code writes replies of its own for errors. Tools start while a reply is still being written.
    if (type !== "assistant" || entry.isApiErrorMessage || message?.model === "<synthetic>") continue;
    if (!replies.has(message?.id)) seen.push(...unsent.splice(0).map(({ text }) => text));
    replies.add(message?.id);
  }
  return seen;
}

function isPrompt({ type, message }: v.InferOutput<typeof Entry>): boolean {
  const isToolResult = Array.isArray(message?.content) && message.content[0]?.type === "tool_result";
  return type === "user" && !isToolResult;
}
