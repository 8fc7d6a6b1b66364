import * as v from "valibot";
import * as answers from "../bus/answers.ts";
import * as sending from "../bus/send.ts";
import { body, DEFAULT_BLOCK_SECONDS, duration, seconds, subject, text } from "./fields.ts";
import { defineOperation, defineTool } from "./operation.ts";
import { reach, type Sent } from "./reach.ts";
import { renderSent } from "./send.ts";
import { next } from "./view.ts";
import { awaitAnswer, exitCodeOf, renderWaited, type Waited } from "./wait.ts";

export const ask = defineOperation({
  summary: "Ask a participant a question that needs an answer",
  examples: ['ask api -s "Is the migration done?" -b "I want to release."', 'ask api -s "May I deploy?" --wait 10m'],
  input: v.strictObject({
    to: text("the participant to ask"),
    subject,
    body,
    ttl: v.optional(duration("how long it can be answered; 24h by default")),
    wait: v.optional(duration("wait this long for the answer, and exit 124 without one")),
  }),
  positionals: ["to"],
  async run({ to, subject, body, ttl, wait }, context): Promise<Sent | Waited> {
    const sent = await reach(sending.ask(context.bus(), context.me().name, to, { subject, body }, ttl), context);
    if (wait === undefined) return sent;
    const waited = await awaitAnswer(sent, wait, context);
    return waited.answer ? waited : { ...waited, delivery: sent.delivery };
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
  input: v.strictObject({ id: text("the ask's id, as recv and pending show it"), subject, body }),
  positionals: ["id"],
  run: ({ id, subject, body }, context) =>
    reach(answers.answer(context.bus(), context.me().name, id, { subject, body }), context),
  render: (sent, view) => renderSent("Answered", sent, view),
});

export const askTool = defineTool({
  name: "ask",
  description:
    "Ask one participant and wait for the answer. Only when you are blocked: try read_state and read_board first. " +
    "A timeout withdraws nothing; continue with wait, do not ask again. Returns early with questions if someone asks you.",
  effect: "adds",
  input: v.strictObject({
    to: v.string(),
    subject: v.string(),
    body: v.optional(text("enough context to answer from")),
    timeout_s: v.optional(seconds("0 returns at once"), DEFAULT_BLOCK_SECONDS),
  }),
  keeps: ["answer"],
  quotesPeers: true,
  run: ({ timeout_s, ...question }, context) => ask.run({ ...question, wait: timeout_s }, context),
});

export const answerTool = defineTool({
  name: "answer",
  description: "Answer an ask addressed to you. Its sender is blocked until you do. Each ask takes one answer.",
  effect: "adds",
  input: v.strictObject({ request_id: text("the ask's id"), subject: v.string(), body: v.optional(v.string()) }),
  run: ({ request_id, ...reply }, context) => answer.run({ id: request_id, ...reply }, context),
});
