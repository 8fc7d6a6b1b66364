import * as v from "valibot";
import type { Message } from "../../bus/mail/message.ts";
import { openReading, type Reading, waitForMail } from "../../bus/mail/reading.ts";
import { sendDueTaskMail } from "../../bus/tasks/owed-mail.ts";
import { markingWait } from "../../runs/wait-mark.ts";
import { oneLine, plural, span } from "../../text.ts";
import { count, duration, seconds, toggle } from "../fields.ts";
import { type Context, defineOperation, defineTool, TIMED_OUT } from "../operation.ts";
import { clip } from "../text/paging.ts";
import { age, next, renderBrief, renderMessage } from "../text/view.ts";

function* clipped(messages: Iterable<Message>, size: number | undefined): Generator<Message> {
  for (const message of messages) yield clip(message, size);
}

function resultOf(reading: Reading, hasWaited: boolean, context: Context) {
  context.afterOutput((written) => reading.close(written));
  // In this order: the last three are known only once the messages have been written out.
  return {
    peer: context.me().name,
    timed_out: (hasWaited && !reading.hasMail()) || undefined,
    messages: clipped(reading.messages(), context.pageSize),
    expired: clipped(reading.expired(), context.pageSize),
    get remaining(): number {
      return reading.remaining;
    },
    get problems(): string[] | undefined {
      return reading.problems.length > 0 ? reading.problems : undefined;
    },
  };
}

export const recv = defineOperation({
  summary: "Read your new messages, oldest first",
  examples: ["recv", "recv --keep --json", "recv --wait 10m"],
  input: v.strictObject({
    keep: toggle("only look; leave them unread"),
    limit: v.optional(count("read at most this many")),
    wait: v.optional(duration("wait this long for mail, and exit 124 without any")),
  }),
  stays: ({ wait }) => !!wait,
  run({ keep, limit, wait }, context) {
    const { pageSize, signal } = context;
    const [bus, { name, marking }] = [context.bus(), context.me()];
    sendDueTaskMail(bus);
    const options = { keep, limit, pageSize, marking, workspace: context.workspace?.() };
    if (!wait) return resultOf(openReading(bus, name, options), wait !== undefined, context);
    context.progress(`Waiting up to ${span(wait)} for mail to ${name}…`);
    const waiting = markingWait(waitForMail(bus, name, options, { timeoutMs: wait, signal }));
    const found = (!keep && context.whileWaiting?.(waiting)) || waiting;
    return found.then((reading) => resultOf(reading ?? openReading(bus, name, options), true, context));
  },
  *render(result, view, { keep }) {
    let shown = 0;
    for (const message of result.messages) {
      yield `${shown++ > 0 ? "\n" : ""}${renderMessage(message, view)}`;
      if (message.kind === "ask") yield `  ${next(view, "To answer", `answer ${message.id} -s "…"`)}`;
    }
    if (shown === 0) yield `No new messages for ${result.peer}.`;
    let expired = 0;
    for (const ask of result.expired) {
      if (expired++ === 0) yield view.warn("\nExpired, and no longer answerable:");
      yield renderBrief(ask, view, `expired ${age(ask.expires_at)}`);
    }
    for (const problem of result.problems ?? []) yield view.warn(`! ${oneLine(problem)}`);
    if (keep && shown > 0) yield view.dim(`\n${plural(shown, "message")} left unread.`);
    if (result.remaining > 0) yield next(view, `${result.remaining} more waiting`, "recv");
  },
  exitCode: ({ timed_out }) => (timed_out ? TIMED_OUT : 0),
});

export const recvTool = defineTool({
  name: "recv",
  description:
    "Take your unread mail. Call it when you start and when a result shows unread, unless notices show you your mail.",
  effect: "adds",
  input: v.strictObject({
    limit: v.optional(count("at most")),
    wait_s: v.optional(seconds("wait for mail; 50 at most")),
  }),
  keeps: ["messages"],
  quotesPeers: true,
  run: ({ limit, wait_s }, context) => recv.run({ limit, wait: wait_s }, context),
});
