import * as v from "valibot";
import { getRun, listRuns } from "../../runs/lifecycle.ts";
import { countEvents } from "../../runs/output.ts";
import { durationOf, isRunning, lastTurn } from "../../runs/run.ts";
import { markFailureSeen } from "../../runs/unseen-failures.ts";
import { firstLine, shorten, span } from "../../text.ts";
import { count } from "../fields.ts";
import { type Context, defineOperation, defineTool } from "../operation.ts";
import { page } from "../text/paging.ts";
import { table } from "../text/table.ts";
import { age, next } from "../text/view.ts";
import { openRuns } from "./caller.ts";
import {
  awaitedApproval,
  headOf,
  paintStatus,
  renderApproval,
  renderResult,
  resultOf,
  roomFor,
  runId,
} from "./results.ts";

const DEFAULT_LIMIT = 20;
const PREVIEW_BYTES = 4_000;

function readStatus(id: string | undefined, limit: number, context: Context) {
  const { store } = openRuns();
  const runs = id === undefined ? listRuns(store, limit) : [getRun(store, id)];
  if (id !== undefined && runs[0] && !isRunning(runs[0]) && context.caller() === "person")
    markFailureSeen(store, runs[0].id);
  const sessions = runs.map((run) => {
    const turn = lastTurn(run);
    const { cwd, permission, model, parentRun, turns } = run;
    return {
      ...headOf(run),
      title: turns[0].title,
      cwd,
      permission,
      model,
      parentRun,
      turns: turns.length,
      startedAt: turn.startedAt,
      endedAt: turn.ending?.endedAt,
      durationMs: durationOf(turn),
      messageCount: countEvents(store, run.id),
      approval: awaitedApproval(store, run, roomFor(context, runs.length)),
      error: turn.ending?.error && shorten(turn.ending.error, 300),
      result: id === undefined ? undefined : resultOf(store, run, PREVIEW_BYTES),
    };
  });
  return { sessions: page(sessions, context.pageSize).items };
}

export const status = defineOperation({
  summary: "List the runs, running ones first",
  examples: ["agents status", "agents status run-1a2b3c4d"],
  input: v.strictObject({ id: v.optional(runId), limit: v.optional(count("how many ended runs"), DEFAULT_LIMIT) }),
  positionals: ["id"],
  run: ({ id, limit }, context) => readStatus(id, limit, context),
  render({ sessions }, view) {
    if (sessions.length === 0) return `No runs yet.\n${next(view, "To see which agents can run", "agents probe")}`;
    if (sessions[0]?.result) return renderResult(sessions[0].result, view);
    const rows = table(
      sessions.map((each) => [
        each.sessionId,
        each.agentId,
        paintStatus(each.status, view),
        view.dim(each.endedAt ? age(each.endedAt) : `for ${span(each.durationMs)}`),
        shorten(firstLine(each.title), 60),
      ]),
    );
    return [rows, ...sessions.flatMap(({ approval, sessionId }) => renderApproval(approval, sessionId, view))];
  },
});

export const statusTool = defineTool({
  name: "agents_status",
  description: "Show one run, or list the running runs and the latest ended ones.",
  effect: "reads",
  input: v.strictObject({ sessionId: v.optional(v.string()) }),
  keeps: ["sessions"],
  run: ({ sessionId }, context) => readStatus(sessionId, DEFAULT_LIMIT, context),
});
