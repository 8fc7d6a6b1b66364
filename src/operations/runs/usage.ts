import * as v from "valibot";
import type { Usage } from "../../runs/drivers/driver.ts";
import { getRun, listRuns } from "../../runs/lifecycle.ts";
import { durationOf, isRunning, type Run, type TurnRecord } from "../../runs/run.ts";
import { endingsOutsideLedger, type Spending, spendingSince, sumUsd } from "../../runs/spending.ts";
import { sumUsage, totalTokens } from "../../runs/usage.ts";
import { inDollars, span } from "../../text.ts";
import { duration, toggle } from "../fields.ts";
import { type Context, defineOperation, defineTool } from "../operation.ts";
import { page } from "../text/paging.ts";
import { table } from "../text/table.ts";
import { openRuns } from "./caller.ts";
import { headOf, runIds, sessionIds } from "./results.ts";

const NOTE =
  "totalTokens adds input, output, cache read and cache write; reasoning is already in output. Where usageReported is false, some spending is unknown, not zero. usd is only what a CLI reports. Live sessions are not counted.";

function totalsOf(lines: readonly Pick<Spending, "usage" | "usd">[]) {
  const usage = sumUsage(lines.map((line) => line.usage));
  return { usage, totalTokens: totalTokens(usage), usd: sumUsd(lines.map(({ usd }) => usd)) };
}

function usageOf(run: Run, lines: readonly Spending[], since: number) {
  const inLedger = new Set(lines.map(({ turn }) => turn));
  const isRecent = ({ ending }: TurnRecord): boolean => !ending || Date.parse(ending.endedAt) >= since;
  const onlyInRecord = endingsOutsideLedger(run, since, (turn) => inLedger.has(turn)).flatMap(({ usage, usd }) =>
    usage ? [{ usage, usd }] : [],
  );
  const turns = run.turns.filter(isRecent);
  return {
    ...headOf(run),
    turns: turns.length,
    durationMs: turns.reduce((sum, turn) => sum + durationOf(turn), 0),
    usageReported: turns.every(({ ending }) => ending?.usage !== undefined && !ending.isUsagePartial),
    ...totalsOf([...lines, ...onlyInRecord]),
  };
}

function readUsage(ids: readonly string[] | undefined, includeFinished: boolean, context: Context, since = 0) {
  const { store } = openRuns();
  const named = ids && [...new Map(ids.map((id) => getRun(store, id)).map((run) => [run.id, run])).values()];
  const runs = (named ?? listRuns(store, includeFinished ? Number.POSITIVE_INFINITY : 0)).filter(
    (run) => includeFinished || isRunning(run),
  );
  const isWhole = !named && includeFinished;
  const earliest = isWhole
    ? 0
    : runs.reduce((time, { turns }) => Math.min(time, Date.parse(turns[0].startedAt)), Date.now());
  const byRun = new Map<string, Spending[]>();
  for (const line of spendingSince(store, Math.max(since, earliest))) {
    if (!byRun.get(line.run)?.push(line)) byRun.set(line.run, [line]);
  }
  const all = runs.map((run) => usageOf(run, byRun.get(run.id) ?? [], since)).filter(({ turns }) => turns > 0);
  for (const { sessionId } of all) byRun.delete(sessionId);
  const removed = isWhole && byRun.size > 0 ? { runs: byRun.size, ...totalsOf([...byRun.values()].flat()) } : undefined;
  const { usage, ...totals } = totalsOf([...all, ...(removed ? [removed] : [])]);
  const summary = {
    sessions: all.length,
    unreported: all.filter((each) => !each.usageReported).length,
    ...usage,
    ...totals,
    durationMs: all.reduce((sum, each) => sum + each.durationMs, 0),
  };
  const { items } = page(all, context.pageSize);
  const cut = items.length < all.length ? ` The summary covers all ${all.length} runs; the latest are listed.` : "";
  return { sessions: items, removed, summary, note: NOTE + cut };
}

function cells(usage: Usage, usd: number | undefined, durationMs?: number): string[] {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens } = usage;
  const counts = [inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, totalTokens(usage), reasoningTokens];
  return [
    ...counts.map(String),
    usd === undefined ? "" : inDollars(usd),
    durationMs === undefined ? "" : span(durationMs),
  ];
}

export const usage = defineOperation({
  summary: "Add up the tokens, dollars and time that runs have used",
  examples: ["agents usage --since 24h", "agents usage run-1a2b3c4d run-5e6f7a8b"],
  input: v.strictObject({
    ids: v.optional(runIds),
    running: toggle("leave out the runs that have ended"),
    since: v.optional(duration("count only what was spent this recently")),
  }),
  positionals: ["ids"],
  run: ({ ids, running, since }, context) =>
    readUsage(ids, !running, context, since === undefined ? 0 : Date.now() - since),
  render: ({ sessions, removed, summary }, view) => [
    table([
      ["run", "agent", "input", "output", "cache read", "cache write", "total", "reasoning", "usd", "time"].map(
        view.dim,
      ),
      ...sessions.map((each) => [
        each.sessionId,
        each.agentId,
        ...cells(each.usage, each.usd, each.durationMs),
        each.usageReported ? "" : view.warn("not all reported"),
      ]),
      ...(removed ? [[`${removed.runs} removed`, "", ...cells(removed.usage, removed.usd)]] : []),
      ["all", "", ...cells(summary, summary.usd, summary.durationMs)].map(view.bold),
    ]),
    view.dim("Reasoning is part of output. Dollars are those that a CLI reports. Live sessions are not counted."),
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
