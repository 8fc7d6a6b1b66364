import * as v from "valibot";
import { cancelRun } from "../../runs/cancel.ts";
import { getRun } from "../../runs/lifecycle.ts";
import { lastTurn, statusOf } from "../../runs/run.ts";
import { shorten } from "../../text.ts";
import { text } from "../fields.ts";
import { type Context, defineOperation, defineTool } from "../operation.ts";
import { callerOnBus, openRuns } from "./caller.ts";
import { runId } from "./results.ts";

async function stop(typed: string, reason: string | undefined, context: Context) {
  const { config, store } = openRuns();
  const { id } = getRun(store, typed);
  context.progress(`Stopping ${id}…`);
  const by = { name: callerOnBus(context).name, isPerson: context.caller() === "person" };
  const asked = await cancelRun(store, id, reason && shorten(reason, 500), config.graceMs, by);
  const run = getRun(store, id);
  const status = statusOf(run);
  const leftRunning = lastTurn(run).ending?.leftRunning;
  const cancelled = asked && status !== "completed";
  const stopped = leftRunning ? "has ended" : "was stopped, with everything that it started";
  const outcome = cancelled ? stopped : `had already ended (${status})`;
  const note = `${id} ${status === "running" ? "was told to stop, and has not yet" : outcome}.${leftRunning ? ` ${leftRunning}` : ""}`;
  return { sessionId: id, cancelled, status, note };
}

export const cancel = defineOperation({
  summary: "Stop a run and every process that it started",
  examples: ['agents cancel run-1a2b3c4d --reason "wrong direction"'],
  input: v.strictObject({ id: runId, reason: v.optional(text("why, for the record", { value: "TEXT" })) }),
  positionals: ["id"],
  run: ({ id, reason }, context) => stop(id, reason, context),
  render: ({ note }) => note,
});

export const cancelTool = defineTool({
  name: "agents_cancel",
  description: "Stop a run and all that it started.",
  effect: "destroys",
  input: v.strictObject({ sessionId: v.string(), reason: v.optional(v.string()) }),
  run: ({ sessionId, reason }, context) => stop(sessionId, reason, context),
});
