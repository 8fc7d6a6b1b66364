import * as v from "valibot";
import type { Usage } from "../../runs/drivers/driver.ts";
import { getRun, listRuns } from "../../runs/lifecycle.ts";
import { durationOf, isRunning, type Run } from "../../runs/run.ts";
import { sumUsage, totalTokens } from "../../runs/usage.ts";
import { span } from "../../text.ts";
import { toggle } from "../fields.ts";
import { type Context, defineOperation, defineTool } from "../operation.ts";
import { page } from "../text/paging.ts";
import { table } from "../text/table.ts";
import { openRuns } from "./caller.ts";
import { headOf, runIds, sessionIds } from "./results.ts";

const NOTE =
  "totalTokens adds input, output, cache read and cache write; reasoning is already in output. Where usageReported is false, some spending is unknown, not zero.";

function usageOf(run: Run) {
  const usage = sumUsage(run.turns.map(({ ending }) => ending?.usage));
  return {
    ...headOf(run),
    turns: run.turns.length,
    durationMs: run.turns.reduce((sum, turn) => sum + durationOf(turn), 0),
    usageReported: run.turns.every(({ ending }) => ending?.usage !== undefined),
    usage,
    totalTokens: totalTokens(usage),
  };
}

function readUsage(ids: readonly string[] | undefined, includeFinished: boolean, context: Context) {
  const { store } = openRuns();
  const named = ids && [...new Map(ids.map((id) => getRun(store, id)).map((run) => [run.id, run])).values()];
  const runs = named ?? listRuns(store, includeFinished ? Number.POSITIVE_INFINITY : 0);
  const all = runs.filter((run) => includeFinished || isRunning(run)).map(usageOf);
  const usage = sumUsage(all.map((each) => each.usage));
  const summary = {
    sessions: all.length,
    unreported: all.filter((each) => !each.usageReported).length,
    ...usage,
    totalTokens: totalTokens(usage),
    durationMs: all.reduce((sum, each) => sum + each.durationMs, 0),
  };
  const { items } = page(all, context.pageSize);
  const cut = items.length < all.length ? ` The summary covers all ${all.length} runs; the latest are listed.` : "";
  return { sessions: items, summary, note: NOTE + cut };
}

function cells(usage: Usage, durationMs: number): string[] {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens } = usage;
  const counts = [inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, totalTokens(usage), reasoningTokens];
  return [...counts.map(String), span(durationMs)];
}

export const usage = defineOperation({
  summary: "Add up the tokens and time that runs have used",
  examples: ["agents usage", "agents usage run-1a2b3c4d run-5e6f7a8b"],
  input: v.strictObject({ ids: v.optional(runIds), running: toggle("leave out the runs that have ended") }),
  positionals: ["ids"],
  run: ({ ids, running }, context) => readUsage(ids, !running, context),
  render: ({ sessions, summary }, view) => [
    table([
      ["run", "agent", "input", "output", "cache read", "cache write", "total", "reasoning", "time"].map(view.dim),
      ...sessions.map((each) => [
        each.sessionId,
        each.agentId,
        ...cells(each.usage, each.durationMs),
        each.usageReported ? "" : view.warn("not all reported"),
      ]),
      ["all", "", ...cells(summary, summary.durationMs)].map(view.bold),
    ]),
    view.dim("Reasoning is part of output."),
  ],
});

export const usageTool = defineTool({
  name: "agents_usage",
  description: "Tokens and time, per run and in sum, for the named runs or all.",
  effect: "reads",
  input: v.strictObject({ sessionIds: v.optional(sessionIds), includeFinished: v.optional(v.boolean(), true) }),
  keeps: ["sessions"],
  run: ({ sessionIds, includeFinished }, context) => readUsage(sessionIds, includeFinished, context),
});
