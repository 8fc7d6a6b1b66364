import { resolve } from "node:path";
import * as v from "valibot";
import { addressOf } from "../../bus/mail/message.ts";
import * as sending from "../../bus/mail/send.ts";
import { oneLine, shorten } from "../../text.ts";
import { body, fileSubject, hiddenReplyTo, meta, recipient, subject, text, toggle } from "../fields.ts";
import { defineOperation, defineTool } from "../operation.ts";
import { addressee } from "../participants/addressee.ts";
import type { View } from "../text/view.ts";
import { receiptOf, type Sent, sendAs } from "./outcome.ts";

export function renderSent(verb: string, sent: Sent, view: View): string {
  const headline = `${view.good("✓")} ${verb} ${view.name(addressOf(sent.to))}: ${oneLine(shorten(sent.subject, 100))}`;
  return `${headline}\n  ${view.dim(sent.id)}\n  ${sent.delivery}`;
}

export const send = defineOperation({
  summary: "Tell a participant or a group something that needs no answer",
  examples: ['send api "createdAt is in milliseconds now"', "send '#team' -s \"Build log\" -b - < build.log"],
  input: v.strictObject({
    to: recipient,
    subject,
    body,
    reply_to: v.optional(text("the message that this continues", { value: "ID" })),
    wake: toggle("wake every sleeping member of the group, not only those mentioned"),
    meta,
  }),
  positionals: ["to"],
  run({ to, subject, body, reply_to, wake, meta }, context) {
    const draft = { subject, body, replyTo: reply_to, meta: wake ? { ...meta, wake } : meta };
    return sendAs(context, draft, (bus, { name }, draft) => sending.announce(bus, name, addressee(context, to), draft));
  },
  render: (sent, view) => renderSent("Sent to", sent, view),
});

export const deliver = defineOperation({
  summary: "Hand over a file, with a sha256 that the reader checks",
  examples: ['deliver render --file out/overlay.json -s "Contract v2"'],
  input: v.strictObject({
    to: recipient,
    file: text("the file to hand over; it stays where it is", { short: "f", value: "PATH" }),
    subject: fileSubject,
    body,
    reply_to: hiddenReplyTo,
    meta,
  }),
  positionals: ["to"],
  run({ to, file, subject, body, reply_to, meta }, context) {
    context.progress(`Hashing ${oneLine(file)}…`);
    return sendAs(context, { subject, body, replyTo: reply_to, meta }, (bus, { name }, draft) =>
      sending.deliver(bus, name, addressee(context, to), resolve(context.cwd, file), draft, context.workspace?.()),
    );
  },
  render: (sent, view) => renderSent(`Delivered ${oneLine(sent.artifact?.path ?? "")} to`, sent, view),
});

const to = v.string();

export const announceTool = defineTool({
  name: "announce",
  description: "Tell an agent or #group what needs no answer. Do not reply just to acknowledge.",
  effect: "adds",
  input: v.strictObject({
    to,
    subject: v.string(),
    body: v.optional(v.string()),
    reply_to: v.optional(text("a message id")),
  }),
  run: (input, context) => receiptOf(send.run(input, context)),
});

export const deliverTool = defineTool({
  name: "deliver",
  description: "Hand over a project file by path; recv checks its sha256.",
  effect: "adds",
  input: v.strictObject({ to, file: v.string(), subject: v.optional(v.string()), body: v.optional(v.string()) }),
  run: (input, context) => receiptOf(deliver.run(input, context)),
});
