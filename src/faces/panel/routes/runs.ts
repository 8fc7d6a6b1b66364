import * as v from "valibot";
import { count } from "../../../operations/fields.ts";
import { openRuns } from "../../../operations/runs/caller.ts";
import { headOf } from "../../../operations/runs/results.ts";
import { currentRun, getRun, recentIds } from "../../../runs/lifecycle.ts";
import { countEvents, readEvents } from "../../../runs/output.ts";
import { sumUsage, totalTokens } from "../../../runs/usage.ts";
import { shorten } from "../../../text.ts";
import { defineRoute } from "./route.ts";

const EVENTS = 300;
const PAGE_CHARS = 500_000;
const EVENT_CHARS = 50_000;

/** A run with its prompts, and its events from `since` on: by default, only the latest. */
export const transcript = defineRoute({
  input: v.strictObject({ id: v.string(), since: v.optional(count("the index of the first event", 0)) }),
  run({ id, since }) {
    const { store } = openRuns();
    const run = getRun(store, id);
    const first = since ?? Math.max(0, countEvents(store, run.id) - EVENTS);
    const { events, nextIndex, remaining } = readEvents(store, run.id, first, EVENTS, PAGE_CHARS);
    const { cwd, permission, model, turns } = run;
    const tokens = totalTokens(sumUsage(turns.map(({ ending }) => ending?.usage)));
    return {
      run: { ...headOf(run), cwd, permission, model, turns, tokens },
      events: events.map((event) => ({ ...event, text: shorten(event.text, EVENT_CHARS) })),
      nextIndex,
      remaining,
    };
  },
});

/** The tokens of each turn that ended after `since`, in epoch milliseconds. */
export const spending = defineRoute({
  input: v.strictObject({ since: v.number() }),
  run({ since }) {
    const { store } = openRuns();
    const turns: { at: number; agent: string; tokens: number }[] = [];
    let unreported = 0;
    for (const id of recentIds(store, Number.POSITIVE_INFINITY)) {
      const run = currentRun(store, id);
      for (const { ending } of run?.turns ?? []) {
        const at = Date.parse(ending?.endedAt ?? "");
        if (!run || !(at >= since)) continue;
        if (ending?.usage) turns.push({ at, agent: run.agent, tokens: totalTokens(ending.usage) });
        else unreported++;
      }
    }
    return { turns, unreported };
  },
});
