// The verbs of a task's owner.

import * as v from "valibot";
import { readTasks, taskFolders } from "../../bus/tasks/list.ts";
import { finishTask, noteOnTask, takeTask } from "../../bus/tasks/taking.ts";
import type { TakenTask } from "../../bus/tasks/task.ts";
import { waitFor } from "../../disk/watch.ts";
import { BusError } from "../../errors.ts";
import { markingWait } from "../../runs/wait-mark.ts";
import { oneLine } from "../../text.ts";
import { duration, text } from "../fields.ts";
import { type Context, defineOperation, TIMED_OUT } from "../operation.ts";
import { next, quoted } from "../text/view.ts";
import { takerOf } from "./caller.ts";
import { isCallersTask, tasksFor } from "./project.ts";
import { describeTask, headline } from "./text.ts";

const id = text("the task");
const message = (description: string): v.GenericSchema<string> =>
  text(`${description}; - reads standard input`, { short: "m", value: "TEXT", stdin: true, file: true });

async function waitAndTake(
  context: Context,
  attempt: () => TakenTask | undefined,
  timeoutMs: number,
): Promise<{ task: TakenTask | null }> {
  const look = (): TakenTask | undefined => {
    try {
      return attempt();
    } catch (error) {
      if (error instanceof BusError && ["task_waiting", "task_taken"].includes(error.code)) return undefined;
      throw error;
    }
  };
  context.progress("Waiting for a task…");
  const waiting = waitFor(() => taskFolders(context.bus()), look, { timeoutMs, signal: context.signal });
  return { task: (await markingWait(waiting)) ?? null };
}

export const take = defineOperation({
  summary: "Take the oldest ready task that is for you or for anyone",
  examples: ["task take", "task take parser", "task take --wait 10m --ttl 30m --json"],
  input: v.strictObject({
    id: v.optional(text("that task; take your own again to start its time anew")),
    wait: v.optional(duration("wait this long for one to be ready")),
    ttl: v.optional(duration("keep it this long at most; else 1h for a script, and a session or run while it lives")),
  }),
  positionals: ["id"],
  stays: ({ wait }) => !!wait,
  run({ id, wait, ttl }, context) {
    const [on, taker] = [tasksFor(context), takerOf(context)];
    const accepts = isCallersTask(context);
    const named = id !== undefined && on.bus.isHome ? readTasks(on).find(id) : undefined;
    if (named && !accepts(named))
      throw new BusError("not_owner", `Task ${named.id} belongs to ${oneLine(named.workspace)}. Take it from there.`);
    const attempt = (): TakenTask | undefined => takeTask(on, taker, { id, ttlMs: ttl, accepts });
    return wait ? waitAndTake(context, attempt, wait) : { task: attempt() ?? null };
  },
  *render({ task }, view) {
    if (!task) {
      yield next(view, "No task is ready for you. To see why", "task ls");
      return;
    }
    yield* describeTask(task, view);
    if (task.notes.length > 0) yield* [view.dim("  Noted so far:"), ...task.notes.map((note) => quoted(view, note))];
    yield next(view, "When it is finished", `task done ${task.id} -m "RESULT"`);
  },
  exitCode: ({ task }, { wait }) => (wait && !task ? TIMED_OUT : 0),
});

export const note = defineOperation({
  summary: "Note how far your task has got, for whoever has it next",
  examples: ['task note parser -m "Strings parse; numbers are next"'],
  input: v.strictObject({ id, message: message("the note") }),
  positionals: ["id"],
  run: ({ id, message }, context) => noteOnTask(tasksFor(context), takerOf(context), id, message),
  render: (task, view) => headline("Noted on", task, view),
});

export const done = defineOperation({
  summary: "Finish your task, which lets those after it start",
  examples: ['task done parser -m "It is in src/parse.ts"'],
  input: v.strictObject({ id, message: v.optional(message("the result, which the tasks after it get")) }),
  positionals: ["id"],
  run: ({ id, message }, context) => finishTask(tasksFor(context), takerOf(context), id, "done", message),
  render: (task, view) => headline("Finished", task, view),
});

export const fail = defineOperation({
  summary: "Give up your task, which holds back those after it",
  examples: ['task fail parser -m "The grammar is ambiguous"'],
  input: v.strictObject({ id, message: message("why") }),
  positionals: ["id"],
  run: ({ id, message }, context) => finishTask(tasksFor(context), takerOf(context), id, "failed", message),
  render: (task, view) => [
    headline("Gave up", task, view),
    next(view, "To have it tried again", `task reopen ${task.id}`),
  ],
});
