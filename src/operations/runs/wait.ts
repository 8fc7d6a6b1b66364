import * as v from "valibot";
import { participantPath } from "../../bus/layout.ts";
import type { Message } from "../../bus/mail/message.ts";
import { unreadAsks } from "../../bus/mail/open-asks.ts";
import { bestEffort } from "../../errors.ts";
import { approvalOf } from "../../runs/approvals.ts";
import { getRun, waitForRuns } from "../../runs/lifecycle.ts";
import { countEvents, readEvents } from "../../runs/output.ts";
import { markingWait } from "../../runs/wait-mark.ts";
import { span } from "../../text.ts";
import { choice, count, duration } from "../fields.ts";
import { newQuestions } from "../mail/questions.ts";
import { type Context, defineOperation, defineTool, TIMED_OUT } from "../operation.ts";
import { next, renderMessage, type View } from "../text/view.ts";
import { callerOnBus, openRuns } from "./caller.ts";
import { howToGetResults, longestWaitMs, takeReports } from "./reports.ts";
import {
  awaitedApproval,
  handOverResult,
  headOf,
  paintStatus,
  renderApproval,
  renderEvent,
  renderResult,
  roomFor,
  runIds,
  sessionIds,
} from "./results.ts";

const UNTIL = ["all", "any"] as const;
const DEFAULT_WAIT_MS = 20_000;
const EVENTS_PER_RUN = 80;
const PROGRESS_MS = 1_000;

export async function awaitRuns(
  typed: readonly string[],
  until: "all" | "any",
  timeoutMs: number,
  since: number | undefined,
  context: Context,
) {
  const { store } = openRuns();
  const ids = [...new Set(typed.map((id) => getRun(store, id).id))];
  const began = Date.now();
  let shown = "";
  const showProgress = (): void => {
    const [approval] = ids.flatMap((id) => approvalOf(store, getRun(store, id)) ?? []);
    const text = approval
      ? `${approval.sessionId} waits for approval. See it with: agent-bus agents status ${approval.sessionId}`
      : `Waiting up to ${span(timeoutMs)} for ${ids.join(", ")}…`;
    if (text !== shown) context.progress(text);
    shown = text;
  };
  showProgress();
  const { bus, name } = callerOnBus(context);
  let questions: Message[] = [];
  // A run that waits for its parent's answer would never end.
  const question =
    bus && name !== undefined
      ? {
          folders: [participantPath(bus, name, "inbox")],
          hasCome(): boolean {
            questions = context.waitEndsOn.includes("ask")
              ? newQuestions(context)
              : unreadAsks(bus, name, () => true).filter(({ from }) => ids.includes(from));
            return questions.length > 0;
          },
        }
      : undefined;
  const ticker = setInterval(() => bestEffort(showProgress), PROGRESS_MS);
  const timedOut = !(await markingWait(
    waitForRuns(store, ids, until, { timeoutMs, signal: context.signal }, question),
  ).finally(() => clearInterval(ticker)));
  const waitedMs = Date.now() - began;
  const room = roomFor(context, ids.length * (since === undefined ? 1 : 2));
  const sessions = ids.map((id) => {
    const run = getRun(store, id);
    const page = since === undefined ? undefined : readEvents(store, id, since, EVENTS_PER_RUN, room);
    const nextIndex = page?.nextIndex ?? countEvents(store, id);
    const approval = awaitedApproval(store, run, room);
    return {
      ...headOf(run),
      waitedMs,
      nextIndex,
      approval,
      result: handOverResult(context, store, run, room),
      events: page?.events,
    };
  });
  if (questions.length > 0) {
    const hint =
      "You were asked something, in a peer's words. Reply with the answer tool, then call agents_wait again.";
    return { waitedMs, timedOut, until, timeoutMs, sessions, questions, hint };
  }
  const hint = sessions.every(({ terminal }) => terminal)
    ? "All have ended. Follow up with agents_send."
    : sessions.some(({ approval }) => approval)
      ? "A run waits for an approval, which only the person can give. Tell them, then call agents_wait again."
      : `Some are still running, and nothing was cancelled. ${howToGetResults(context, ids)}`;
  return { waitedMs, timedOut, until, timeoutMs, sessions, questions: undefined, hint };
}

export type Waited = Awaited<ReturnType<typeof awaitRuns>>;

export function renderWaited(
  { sessions, questions = [] }: Pick<Waited, "sessions"> & { questions: Message[] | undefined },
  view: View,
): string {
  const lines = sessions.flatMap(({ sessionId, agentId, status, result, approval, events = [] }) => [
    ...events.map((event) => renderEvent(event, view)),
    result ? renderResult(result, view) : `${view.bold(sessionId)} ${agentId} ${paintStatus(status, view)}`,
    ...renderApproval(approval, sessionId, view),
  ]);
  for (const ask of questions) lines.push(renderMessage(ask, view), next(view, "To answer", `answer ${ask.id} -s "…"`));
  const running = sessions.filter(({ terminal }) => !terminal).map(({ sessionId }) => sessionId);
  if (running.length > 0) lines.push(next(view, "To wait more", `agents wait ${running.join(" ")} --timeout 10m`));
  return lines.join("\n");
}

export const wait = defineOperation({
  summary: "Wait for runs to end, and print their results",
  examples: ["agents wait run-1a2b3c4d --timeout 10m", "agents wait run-1a2b3c4d run-5e6f7a8b --until any"],
  input: v.strictObject({
    ids: runIds,
    timeout: v.optional(
      duration("how long to wait before exit 124; nothing is cancelled"),
      `${DEFAULT_WAIT_MS / 1000}s`,
    ),
    until: v.optional(choice(UNTIL, "all or any", "WHICH"), "all"),
    since: v.optional(count("also give the events from this index on", 0)),
  }),
  positionals: ["ids"],
  stays: () => true,
  run: ({ ids, until, timeout, since }, context) => awaitRuns(ids, until, timeout, since, context),
  render: renderWaited,
  exitCode: ({ timedOut, questions }) => (timedOut || questions ? TIMED_OUT : 0),
});

export const waitTool = defineTool({
  name: "agents_wait",
  description: "Wait for runs to end, and get their results. A timeout cancels nothing.",
  effect: "reads",
  input: v.strictObject({
    sessionIds,
    timeoutMs: v.optional(v.pipe(v.number(), v.minValue(0, "must be 0 or more")), DEFAULT_WAIT_MS),
    until: v.optional(v.picklist(UNTIL), "all"),
    sinceIndex: v.optional(count("adds events from here", 0)),
  }),
  async run({ sessionIds, until, timeoutMs, sinceIndex }, context) {
    const waited = await awaitRuns(sessionIds, until, Math.min(timeoutMs, longestWaitMs(context)), sinceIndex, context);
    takeReports(
      waited.sessions.flatMap(({ result }) => result?.sessionId ?? []),
      context,
    );
    return waited;
  },
});
