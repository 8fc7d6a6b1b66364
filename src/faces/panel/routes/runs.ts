import * as v from "valibot";
import { readConfig } from "../../../config/config.ts";
import { count } from "../../../operations/fields.ts";
import { openRuns } from "../../../operations/runs/caller.ts";
import { headOf } from "../../../operations/runs/results.ts";
import { launch, RunInput } from "../../../operations/runs/run.ts";
import { approvalOf } from "../../../runs/approvals.ts";
import { currentRun, getRun, recentIds } from "../../../runs/lifecycle.ts";
import { countEvents, readAnswer, readEvents, readPrompt } from "../../../runs/output.ts";
import { busRootOf, isRunning, lastTurn } from "../../../runs/run.ts";
import { endingsOutsideLedger, spendingSince, spentInLastDay } from "../../../runs/spending.ts";
import { markAnswerRead } from "../../../runs/unread-answer.ts";
import { sumUsage, totalTokens } from "../../../runs/usage.ts";
import { defineRoute } from "./route.ts";

const EVENTS = 300;
const PAGE_CHARS = 500_000;

/** A run, and its events from `since` on: by default, only the latest. */
export const transcript = defineRoute({
  input: v.strictObject({ id: v.string(), since: v.optional(count("the index of the first event", 0)) }),
  run({ id, since }) {
    const { store } = openRuns();
    const run = getRun(store, id);
    const first = since ?? Math.max(0, countEvents(store, run.id) - EVENTS);
    const { events, nextIndex, remaining } = readEvents(store, run.id, first, EVENTS, PAGE_CHARS);
    const { cwd, permission, model, turns, wokenAs, worktree, task } = run;
    const tokens = totalTokens(sumUsage(turns.map(({ ending }) => ending?.usage)));
    return {
      run: {
        ...headOf(run),
        ...{
          cwd,
          permission,
          model,
          turns,
          tokens,
          wokenAs,
          task: task?.id,
          bus: busRootOf(run),
          approval: approvalOf(store, run),
        },
        worktree: worktree && { branch: worktree.branch, closed: worktree.closed },
      },
      events,
      nextIndex,
      remaining,
    };
  },
});

/** A turn's prompt and final answer, each with the file that holds the rest of a very long one. */
export const turnTexts = defineRoute({
  input: v.strictObject({ id: v.string(), turn: count("the turn's number") }),
  run({ id, turn }) {
    const { store } = openRuns();
    const run = getRun(store, id);
    if (turn === run.turns.length && !isRunning(run)) markAnswerRead(store, run.id);
    return { prompt: readPrompt(store, run, PAGE_CHARS, turn), answer: readAnswer(store, run, PAGE_CHARS, turn) };
  },
});

/** As `agents run`, without the choices that only a terminal or the config may make. */
export const start = defineRoute({
  input: v.strictObject({
    ...v.pick(RunInput, ["agent", "prompt", "cwd", "worktree"]).entries,
    permission: v.picklist(["read-only", "edit"]),
  }),
  run: launch,
});

/** No time zone's hour begins within a quarter of an hour. */
const QUARTER_HOUR_MS = 900_000;

/** What each agent spent in each quarter of an hour after `since`, in epoch milliseconds. */
export const spending = defineRoute({
  input: v.strictObject({ since: v.number() }),
  run({ since }) {
    const { store } = openRuns();
    const sums = new Map<string, { at: number; agent: string; tokens: number; usd: number }>();
    const add = (time: number, agent: string, tokens: number, usd = 0): void => {
      const at = time - (time % QUARTER_HOUR_MS);
      const sum = sums.get(`${at} ${agent}`) ?? { at, agent, tokens: 0, usd: 0 };
      sums.set(`${at} ${agent}`, { ...sum, tokens: sum.tokens + tokens, usd: sum.usd + usd });
    };
    const inLedger = new Set<string>();
    for (const { at, agent, run, turn, usage, usd } of spendingSince(store, since)) {
      inLedger.add(`${run} ${turn}`);
      add(at, agent, totalTokens(usage), usd);
    }
    let unreported = 0;
    for (const id of recentIds(store, Number.POSITIVE_INFINITY)) {
      const run = currentRun(store, id);
      if (!run) continue;
      if (Date.parse(lastTurn(run).startedAt) < since) break;
      for (const ending of endingsOutsideLedger(run, since, (turn) => inLedger.has(`${id} ${turn}`))) {
        if (ending.usage) add(Date.parse(ending.endedAt), run.agent, totalTokens(ending.usage), ending.usd);
        else unreported++;
      }
    }
    return { spent: [...sums.values()], unreported, budget: readConfig().budget, lastDay: spentInLastDay(store) };
  },
});
