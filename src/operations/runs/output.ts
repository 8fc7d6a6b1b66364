import * as v from "valibot";
import { waitFor } from "../../disk/watch.ts";
import { getRun } from "../../runs/lifecycle.ts";
import { countEvents, readEvents } from "../../runs/output.ts";
import { isRunning } from "../../runs/run.ts";
import { runPaths, type Store } from "../../runs/store.ts";
import { count, toggle } from "../fields.ts";
import { type Context, defineOperation, defineTool } from "../operation.ts";
import { next } from "../text/view.ts";
import { openRuns } from "./caller.ts";
import { handOverResult, headOf, renderEvent, renderResult, roomFor, runId } from "./results.ts";

const DEFAULT_LIMIT = 80;

function readOutput(store: Store, id: string, since: number, limit: number, context: Context) {
  // The record is read first: once it says that the run has ended, every event is on disk.
  const run = getRun(store, id);
  const room = roomFor(context, 2);
  const { events, nextIndex, remaining } = readEvents(store, run.id, since, limit, room);
  const after = isRunning(run) ? "Still running: pass nextIndex as sinceIndex later." : "That is all.";
  const hint = remaining > 0 ? `${remaining} more events: pass nextIndex as sinceIndex.` : after;
  return {
    ...headOf(run),
    messages: events,
    nextIndex,
    moreEvents: remaining,
    result: handOverResult(context, store, run, room),
    hint,
  };
}

async function followOutput(store: Store, typed: string, since: number, context: Context): Promise<undefined> {
  const { id } = getRun(store, typed);
  const { folder, output } = runPaths(store, id);
  for (let index = since; ; ) {
    const hasNews = (): true | undefined =>
      !isRunning(getRun(store, id)) || countEvents(store, id) > index || undefined;
    await waitFor(() => [folder, output], hasNews, { signal: context.signal });
    const run = getRun(store, id);
    const page = readEvents(store, id, index, 1_000, roomFor(context, 1));
    for (const event of page.events) context.emit(event, (view) => renderEvent(event, view));
    index = page.nextIndex;
    const result = page.remaining === 0 && handOverResult(context, store, run, roomFor(context, 1));
    if (!result) continue;
    context.emit({ ...headOf(run), nextIndex: index, result }, (view) => renderResult(result, view, false));
    return undefined;
  }
}

export const output = defineOperation({
  summary: "Print what a run has done so far",
  examples: ["agents output run-1a2b3c4d --follow", "agents output run-1a2b3c4d --since 80 --json"],
  input: v.strictObject({
    id: runId,
    since: v.optional(count("the index of the first event", 0), 0),
    limit: v.optional(count("how many events"), DEFAULT_LIMIT),
    follow: toggle("print each event as it comes, until the run ends"),
  }),
  positionals: ["id"],
  stays: ({ follow }) => !!follow,
  run({ id, since, limit, follow }, context) {
    const { store } = openRuns();
    return follow ? followOutput(store, id, since, context) : readOutput(store, id, since, limit, context);
  },
  render({ sessionId, messages, nextIndex, moreEvents, result }, view) {
    const more = next(
      view,
      moreEvents > 0 ? `${moreEvents} more` : "Still running",
      `agents output ${sessionId} --since ${nextIndex} --follow`,
    );
    const last = result && moreEvents === 0 ? renderResult(result, view, false) : more;
    return [...messages.map((event) => renderEvent(event, view)), last];
  },
});

export const outputTool = defineTool({
  name: "agents_output",
  description: "Read a run's events so far.",
  effect: "reads",
  input: v.strictObject({
    sessionId: v.string(),
    sinceIndex: v.optional(count("from nextIndex", 0), 0),
    limit: v.optional(count("events"), DEFAULT_LIMIT),
  }),
  keeps: ["messages"],
  run: ({ sessionId, sinceIndex, limit }, context) =>
    readOutput(openRuns().store, sessionId, sinceIndex, limit, context),
});
