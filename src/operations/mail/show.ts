import * as v from "valibot";
import { verifyArtifact } from "../../bus/mail/artifacts.ts";
import { readersOf, requireMessage, threadOf } from "../../bus/mail/history.ts";
import { addressOf } from "../../bus/mail/message.ts";
import { isRemote } from "../../bus/sites/sites.ts";
import { resultOrError } from "../../errors.ts";
import { count, text } from "../fields.ts";
import { defineOperation, defineTool } from "../operation.ts";
import { clip, page, previews } from "../text/paging.ts";
import { renderBrief, renderMessage } from "../text/view.ts";

export const show = defineOperation({
  summary: "Show one message with its thread and who has read it",
  examples: ["show 20261018T034512Z-a1b2c3d4"],
  input: v.strictObject({ id: text("the message's id") }),
  positionals: ["id"],
  run({ id }, context) {
    const bus = context.bus();
    // Anyone may look; a name only tells where to look first.
    const me = resultOrError(() => context.me().name);
    const message = requireMessage(bus, id, me instanceof Error ? undefined : me);
    return {
      message: verifyArtifact(bus, message, context.workspace?.()),
      thread: threadOf(bus, message),
      read_by: readersOf(bus, message),
    };
  },
  *render({ message, thread, read_by }, view) {
    yield renderMessage(message, view);
    const nobody = isRemote(addressOf(message.to)) ? "Other sites do not say who has read it" : "Not read yet";
    yield view.dim(`  ${read_by.length > 0 ? `Read by ${read_by.join(", ")}` : nobody}`);
    if (thread.length > 1) yield* [view.bold("\nThread"), ...thread.map((each) => renderBrief(each, view))];
  },
});

export const showTool = defineTool({
  name: "show",
  description: "Show a message with its thread and readers, or the rest of a cut body.",
  effect: "reads",
  input: v.strictObject({ id: v.string(), offset: v.optional(count("where in the body to start", 0)) }),
  quotesPeers: true,
  async run({ id, offset = 0 }, context) {
    const { message, thread, read_by } = await show.run({ id }, context);
    const shown = clip(message, context.pageSize, offset);
    if (offset > 0 || thread.length === 1) return { message: shown, read_by };
    const latest = page(
      previews(thread, context.pageSize).reverse(),
      context.pageSize && context.pageSize / 3,
    ).items.reverse();
    return { message: shown, thread: latest, earlier_in_thread: thread.length - latest.length || undefined, read_by };
  },
});
