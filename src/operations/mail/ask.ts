import * as v from "valibot";
import * as answers from "../../bus/mail/answers.ts";
import * as sending from "../../bus/mail/send.ts";
import { body, duration, hiddenReplyTo, meta, seconds, subject, text } from "../fields.ts";
import { type Context, defineOperation, defineTool } from "../operation.ts";
import { addressee } from "../participants/addressee.ts";
import { next } from "../text/view.ts";
import { usualWaitMs } from "../waiting.ts";
import { receiptOf, type Sent, sendAs } from "./outcome.ts";
import { renderSent } from "./send.ts";
import { awaitAnswer, exitCodeOf, renderWaited, type Waited, withHint } from "./wait.ts";

async function thenAwaitAnswer(asking: Sent | Promise<Sent>, timeoutMs: number, context: Context): Promise<Waited> {
  const sent = await asking;
  const waited = await awaitAnswer(sent, timeoutMs, context);
  return waited.answer ? waited : { ...waited, delivery: sent.delivery };
}

export const ask = defineOperation({
  summary: "Ask a participant a question that needs an answer",
  examples: ['ask api -s "Is the migration done?" -b "I want to release."', 'ask api -s "May I deploy?" --wait 10m'],
  input: v.strictObject({
    to: text("the participant to ask; user is the person"),
    subject,
    body,
    ttl: v.optional(duration("how long it can be answered; 24h by default")),
    wait: v.optional(duration("wait this long for the answer, and exit 124 without one")),
    reply_to: hiddenReplyTo,
    meta,
  }),
  positionals: ["to"],
  stays: ({ wait }) => !!wait,
  run({ to, subject, body, reply_to, meta, ttl, wait }, context): Sent | Promise<Sent | Waited> {
    const sent = sendAs(context, { subject, body, replyTo: reply_to, meta }, (bus, { name }, draft) =>
      sending.ask(bus, name, addressee(context, to), draft, ttl),
    );
    return wait === undefined ? sent : thenAwaitAnswer(sent, wait, context);
  },
  render: (result, view) =>
    "request_id" in result
      ? renderWaited(result, view)
      : [renderSent("Asked", result, view), next(view, "For the answer", `wait ${result.id}`)],
  exitCode: (result) => ("request_id" in result ? exitCodeOf(result) : 0),
});

export const answer = defineOperation({
  summary: "Give the one answer to an ask",
  examples: ['answer 20261018T034512Z-a1b2c3d4 -s "Ten more minutes" -b "Hold the release."'],
  input: v.strictObject({ id: text("the ask's id, as recv and pending show it"), subject, body, meta }),
  positionals: ["id"],
  run: ({ id, ...reply }, context) =>
    sendAs(context, reply, (bus, me, draft) => answers.answer(bus, me.name, id, draft, me.marking)),
  render: (sent, view) => renderSent("Answered", sent, view),
});

export const askTool = defineTool({
  name: "ask",
  description:
    "Ask an agent, or user (the person), and wait for the answer. Only when blocked: try read_state and read_board first. Never ask twice.",
  effect: "adds",
  input: v.strictObject({
    to: v.string(),
    subject: v.string(),
    body: v.optional(v.string()),
    timeout_s: v.optional(seconds("0 returns at once")),
  }),
  keeps: ["answer"],
  quotesPeers: true,
  run: ({ timeout_s, ...question }, context) =>
    withHint(ask.run({ ...question, wait: timeout_s ?? usualWaitMs(context) }, context), context),
});

export const answerTool = defineTool({
  name: "answer",
  description: "Answer an ask to you, once. Its sender is blocked until you do.",
  effect: "adds",
  input: v.strictObject({ request_id: v.string(), subject: v.string(), body: v.optional(v.string()) }),
  run: ({ request_id, ...reply }, context) => receiptOf(answer.run({ id: request_id, ...reply }, context)),
});
