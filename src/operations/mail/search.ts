import * as v from "valibot";
import { searchMessages } from "../../bus/mail/search.ts";
import { quote } from "../../text.ts";
import { count, duration, text } from "../fields.ts";
import { defineOperation, defineTool } from "../operation.ts";
import { offset, page, previews } from "../text/paging.ts";
import { next, renderBrief } from "../text/view.ts";

const entries = {
  text: v.pipe(
    text("words in the subject or body, in any letter case"),
    v.maxLength(1_000, "must be at most 1,000 characters"),
  ),
  from: v.optional(text("only from this participant", { value: "NAME" })),
  since: v.optional(duration("only this recent, such as 24h")),
  limit: v.optional(count("at most this many"), 20),
};

export const search = defineOperation({
  summary: "Find messages by their text, newest first",
  examples: ["search createdAt", 'search "migration failed" --from api --since 7d'],
  input: v.strictObject(entries),
  positionals: ["text"],
  run({ text, from, since, limit }, context) {
    const bus = context.bus();
    context.progress("Searching…");
    return { messages: searchMessages(bus, text, { from, sinceMs: since, limit }) };
  },
  render: ({ messages }, view, { text }) =>
    messages.length === 0
      ? `No message contains ${quote(text)}.`
      : [...messages.map((message) => renderBrief(message, view)), next(view, "To read one", "show ID")],
});

export const searchTool = defineTool({
  name: "search",
  description: "Find earlier messages. Cheaper than asking again.",
  effect: "reads",
  input: v.strictObject({ ...entries, offset }),
  keeps: ["messages"],
  quotesPeers: true,
  async run({ offset, ...query }, context) {
    const { messages } = await search.run(query, context);
    const { items, next_offset } = page(previews(messages, context.pageSize), context.pageSize, offset);
    return { messages: items, next_offset };
  },
});
