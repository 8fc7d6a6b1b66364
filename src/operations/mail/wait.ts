import * as v from "valibot";
import { type Bus, busPath, participantPath } from "../../bus/layout.ts";
import { claimAnswer, claimOne, requireAsk, waitForAnswer } from "../../bus/mail/answers.ts";
import { isInInbox } from "../../bus/mail/mailbox.ts";
import { addressOf, isExpired, type Message, readGoodMessage } from "../../bus/mail/message.ts";
import { isRemote } from "../../bus/sites/sites.ts";
import { markingWait } from "../../runs/wait-mark.ts";
import { listNames } from "../../system/files.ts";
import { span } from "../../text.ts";
import { duration, seconds, text } from "../fields.ts";
import { type Context, defineOperation, defineTool, TIMED_OUT } from "../operation.ts";
import { clip } from "../text/paging.ts";
import { next, quoted, renderMessage, type View } from "../text/view.ts";
import { COMES_AS_MAIL, usualWaitMs } from "../waiting.ts";
import { newQuestions } from "./questions.ts";
import { whyNotRelayed } from "./relay-outcome.ts";

export interface Waited {
  request_id: string;
  answer: Message | null;
  expired?: true;
  questions?: Message[];
  /** Why no answer is coming for now: the run that was to give it failed, or a limit stopped it. */
  notice?: Message;
  delivery?: string | undefined;
}

/** A notice ends one wait of the asker, which may then wait again. */
function unreadNotice(bus: Bus, ask: Message): Message | undefined {
  return listNames(busPath(bus, "replies", ask.id))
    .filter((file) => isInInbox(bus, ask.from, file))
    .flatMap((file) => readGoodMessage(participantPath(bus, ask.from, "inbox", file)) ?? [])
    .find(({ from, meta }) => meta?.notice !== undefined && from === addressOf(ask.to));
}

export async function awaitAnswer(ask: Message, timeoutMs: number, context: Context): Promise<Waited> {
  const [bus, request_id] = [context.bus(), ask.id];
  let questions: Message[] = [];
  let notice: Message | undefined;
  const asked = addressOf(ask.to);
  const obstacle = isRemote(asked) && whyNotRelayed(bus);
  context.progress(
    `Waiting up to ${span(timeoutMs)} for ${asked}${obstacle ? `, but ${obstacle}` : ` to answer ${request_id}`}…`,
  );
  const waiting = waitForAnswer(bus, ask, { timeoutMs, signal: context.signal }, () => {
    notice = context.waitEndsOn.includes("notice") ? unreadNotice(bus, ask) : undefined;
    questions = notice ? [] : newQuestions(context);
    return notice !== undefined || questions.length > 0;
  });
  const answer = await markingWait(context.whileWaiting?.(waiting) ?? waiting);
  const { name, marking } = context.me();
  if (answer) {
    const claims = claimAnswer(bus, name, request_id, answer, marking);
    context.afterOutput((written) => claims.close(written));
    return { request_id, answer: clip(answer, context.pageSize) };
  }
  if (isExpired(ask)) return { request_id, answer: null, expired: true };
  if (notice) {
    const claims = claimOne(bus, name, notice, marking);
    context.afterOutput((written) => claims.close(written));
    return { request_id, answer: null, notice: clip(notice, context.pageSize) };
  }
  return { request_id, answer: null, ...(questions.length > 0 && { questions }) };
}

/** Tells a model what to do after a wait that ended with the ask still open. */
export async function withHint(waiting: unknown, context: Context): Promise<Waited & { hint?: string }> {
  const waited = (await waiting) as Waited;
  if (waited.answer || waited.expired || waited.notice) return waited;
  const hint = waited.questions
    ? "You were asked something. Answer it, then call wait again."
    : context.waits?.willRing()
      ? `Still open. The answer ${COMES_AS_MAIL}`
      : "Still open. Call wait again, or carry on: the answer will come as mail.";
  return { ...waited, hint };
}

export function renderWaited({ request_id, answer, expired, notice, delivery }: Waited, view: View): string {
  if (answer) return renderMessage(answer, view);
  if (notice) return `No answer; the ask is still open.\n${quoted(view, notice.body)}`;
  if (expired) return `${request_id} expired with no answer. Ask again if it still matters.`;
  return `No answer yet; the ask is still open. ${delivery ?? ""}\n${next(view, "To wait more", `wait ${request_id}`)}`;
}

export function exitCodeOf({ answer, notice }: Waited): number {
  if (notice) return 1;
  return answer ? 0 : TIMED_OUT;
}

export const wait = defineOperation({
  summary: "Wait for the answer to an ask",
  examples: ["wait 20261018T034512Z-a1b2c3d4 --timeout 10m"],
  input: v.strictObject({
    id: text("the ask's id"),
    timeout: v.optional(duration("how long to wait before exit 124"), "2m"),
  }),
  positionals: ["id"],
  stays: () => true,
  run: ({ id, timeout }, context) => awaitAnswer(requireAsk(context.bus(), id, context.me().name), timeout, context),
  render: renderWaited,
  exitCode: exitCodeOf,
});

export const waitTool = defineTool({
  name: "wait",
  description: "Keep waiting for the answer to an ask that you sent.",
  effect: "adds",
  input: v.strictObject({ request_id: v.string(), timeout_s: v.optional(seconds("how long")) }),
  keeps: ["answer"],
  quotesPeers: true,
  run: ({ request_id, timeout_s }, context) =>
    withHint(wait.run({ id: request_id, timeout: timeout_s ?? usualWaitMs(context) }, context), context),
});
