import * as v from "valibot";
import type { Message } from "../../bus/mail/message.ts";
import { pendingAsks } from "../../bus/mail/open-asks.ts";
import { defineOperation, defineTool } from "../operation.ts";
import { offset, page, previews } from "../text/paging.ts";
import { age, next, renderBrief } from "../text/view.ts";

export const pending = defineOperation({
  summary: "List the open asks to you and from you, read or not",
  examples: ["pending"],
  input: v.strictObject({}),
  run: (_, context) => pendingAsks(context.bus(), context.me().name),
  *render({ to_me, from_me }, view) {
    const brief = (ask: Message): string =>
      renderBrief(
        ask,
        view,
        `asked ${age(ask.created_at)}${ask.expires_at ? ` · expires ${age(ask.expires_at)}` : ""}`,
      );
    if (to_me.length + from_me.length === 0) yield "No open asks.";
    if (to_me.length > 0)
      yield* [view.bold("Waiting for your answer"), ...to_me.map(brief), next(view, "To answer", 'answer ID -s "…"')];
    if (to_me.length > 0 && from_me.length > 0) yield "";
    if (from_me.length > 0)
      yield* [view.bold("Waiting for theirs"), ...from_me.map(brief), next(view, "To wait", "wait ID")];
  },
});

export const pendingTool = defineTool({
  name: "pending",
  description: "List the open asks to you and from you, read or not.",
  effect: "reads",
  input: v.strictObject({ offset }),
  keeps: ["to_me", "from_me"],
  quotesPeers: true,
  async run({ offset = 0 }, context) {
    const { to_me, from_me } = await pending.run({}, context);
    const { items, next_offset } = page(previews([...to_me, ...from_me], context.pageSize), context.pageSize, offset);
    const split = Math.max(0, to_me.length - offset);
    return { to_me: items.slice(0, split), from_me: items.slice(split), next_offset };
  },
});
