// A run as callers see it. The tools call it a session, as the original bridge did.
import * as v from "valibot";
import { approvalOf } from "../../runs/approvals.ts";
import { type Answer, readAnswer, type StoredEvent } from "../../runs/output.ts";
import { durationOf, lastTurn, type Run, statusOf } from "../../runs/run.ts";
import type { Store } from "../../runs/store.ts";
import { markAnswerRead } from "../../runs/unread-answer.ts";
import { describeWorktree } from "../../runs/worktree/changes.ts";
import { oneLine, printable, shorten, span } from "../../text.ts";
import { text, texts } from "../fields.ts";
import type { Context } from "../operation.ts";
import { next, quoted, type View } from "../text/view.ts";

/** The most of an answer that is ever put in a result. The rest is in its `textFile`. */
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

export const runId = text("the run's id");
export const runIds = texts("the runs' ids");
export const sessionIds = v.pipe(
  v.union(
    [v.string(), v.pipe(v.array(v.string()), v.minLength(1, "must name at least one run"))],
    "must be an id or a list of ids",
  ),
  v.transform((ids) => [ids].flat()),
);

/** The room for each of `shares` parts of a result. */
export function roomFor({ pageSize }: Context, shares: number): number {
  return pageSize ? Math.floor((pageSize * 0.75) / shares) : MAX_ANSWER_BYTES;
}

/** JSON spells some characters out, so text that fits the room may not once it is quoted. */
function fitAnswer(store: Store, run: Run, room: number): Answer {
  const answer = readAnswer(store, run, room);
  const size = room < MAX_ANSWER_BYTES ? JSON.stringify(answer.text).length : 0;
  return size > room * 1.25 + 2 ? readAnswer(store, run, Math.floor((room * room) / size)) : answer;
}

/** How the latest turn ended, or undefined while it runs. */
export function resultOf(store: Store, run: Run, room: number) {
  const turn = lastTurn(run);
  if (!turn.ending) return undefined;
  const { path, branch, unfilled, closed } = run.worktree ?? {};
  const { status, error, cause, resetsAt, exitCode, usage, usd, denied, changes } = turn.ending;
  return {
    sessionId: run.id,
    agentId: run.agent,
    status,
    ...fitAnswer(store, run, room),
    error: error && shorten(error, Math.max(room, 300)),
    cause,
    resetsAt,
    exitCode,
    usage,
    usd,
    denied,
    worktree: path && branch ? { path, branch, unfilled, closed, ...changes } : undefined,
    resumed: turn.resumed,
    durationMs: durationOf(turn),
    backendSessionId: run.conversation?.id,
  };
}

type Result = NonNullable<ReturnType<typeof resultOf>>;

/** As `resultOf`, for a caller that came for the answer. gc may remove the run once that is written out. */
export function handOverResult(context: Context, store: Store, run: Run, room: number): Result | undefined {
  const result = resultOf(store, run, room);
  if (result) context.afterOutput((written) => written === "all" && markAnswerRead(store, run.id));
  return result;
}

export function headOf(run: Run) {
  const status = statusOf(run);
  return { sessionId: run.id, agentId: run.agent, status, terminal: status !== "running" };
}

/** What the run waits for the person to approve. A person's own command shows all of it. */
export function awaitedApproval(store: Store, run: Run, room: number) {
  const approval = approvalOf(store, run);
  if (!approval) return undefined;
  const { id, text, expiresAt, next } = approval;
  return { id, text: shorten(text, room), expiresAt, next };
}

export function renderApproval(approval: ReturnType<typeof awaitedApproval>, sessionId: string, view: View): string[] {
  if (!approval) return [];
  return [
    view.warn(`${sessionId} waits for approval: ${approval.text}`),
    `  ${view.dim("To allow it once:")} ${approval.next}`,
    `  ${next(view, "To refuse", `agents deny ${sessionId}`)}`,
  ];
}

export function paintStatus(status: ReturnType<typeof statusOf>, view: View): string {
  return { running: view.name, completed: view.good, failed: view.bad, cancelled: view.warn, timeout: view.warn }[
    status
  ](status);
}

export function renderResult(result: Result, view: View, withText = true): string {
  const { sessionId, agentId, status, text, textFile, error, denied = [] } = result;
  return [
    `${view.bold(sessionId)} ${agentId} ${paintStatus(status, view)} ${view.dim(`after ${span(result.durationMs)}`)}`,
    withText && text.trim() && quoted(view, text),
    withText && textFile && view.dim(`  The whole text is in ${textFile}`),
    error && view.bad(`  ${printable(error).replaceAll("\n", "\n  ")}`),
    result.resumed === false &&
      view.warn("  This turn began a new conversation: the agent did not see the earlier ones."),
    result.worktree && describeWorktree(result.worktree).replace(/^/gm, "  "),
    ...denied.map((what) => view.warn(`  Denied: ${oneLine(what)}`)),
  ]
    .filter(Boolean)
    .join("\n");
}

export function renderEvent({ type, text, tool, isError }: StoredEvent, view: View): string {
  if (type === "text") return quoted(view, text);
  const brief = oneLine(shorten(text.trim(), 300));
  if (type === "tool_use") return `  → ${view.name(oneLine(tool ?? "tool"))} ${brief}`;
  if (type === "tool_result") return (isError ? view.warn : view.dim)(`  ← ${brief}`);
  return (type === "error" ? view.bad : view.dim)(`  ${type}: ${brief}`);
}
