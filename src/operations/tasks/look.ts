import * as v from "valibot";
import { readTasks } from "../../bus/tasks/list.ts";
import { isClosed, type Task } from "../../bus/tasks/task.ts";
import { oneLine } from "../../text.ts";
import { text, toggle } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";
import { age, next, quoted } from "../text/view.ts";
import { isCallersTask, tasksFor } from "./project.ts";
import { describeTask, drawTasks } from "./text.ts";

/** With `brief`, long texts are left out. Otherwise each is read only as its task is reached. */
export function* listTasks(
  context: Context,
  { ready, all }: { ready?: boolean | undefined; all?: boolean | undefined },
  brief: boolean,
): Generator<Task> {
  const list = readTasks(tasksFor(context));
  for (const record of (all && !ready ? list.withEnded() : list.records).filter(isCallersTask(context)))
    if (ready ? list.statusOf(record) === "ready" : all || !isClosed(record)) yield list.view(record, brief);
}

export const ls = defineOperation({
  summary: "List the tasks, and what each waits for",
  examples: ["task ls", "task ls --ready", "task ls --all --json"],
  input: v.strictObject({
    ready: toggle("only those that can be taken now"),
    all: toggle("also those that are done or cancelled"),
  }),
  run(input, context) {
    const tasks = listTasks(context, input, !context.json);
    // Begun here, so that a list that cannot be read fails before any of the JSON is written.
    const first = tasks.next();
    return { tasks: first.done ? [] : prepend(first.value, tasks) };
  },
  render(result, view, { ready, all }) {
    const tasks = [...result.tasks];
    if (tasks.length === 0)
      return ready
        ? next(view, "No task is ready. To see why", "task ls")
        : next(view, `No ${all ? "" : "open "}tasks. To add one`, 'task add "TITLE"');
    const failed = tasks.find(({ status }) => status === "failed");
    return [
      drawTasks(tasks, view),
      ...(failed ? [next(view, "To have a failed one tried again", `task reopen ${failed.id}`)] : []),
      ...(tasks.some(({ status }) => status === "ready") ? [next(view, "To take one", "task take")] : []),
    ];
  },
});

function* prepend<T>(first: T, rest: Iterable<T>): Generator<T> {
  yield first;
  yield* rest;
}

export const show = defineOperation({
  summary: "Show a task, with its history",
  examples: ["task show t1"],
  input: v.strictObject({ id: text("the task") }),
  positionals: ["id"],
  run({ id }, context) {
    const list = readTasks(tasksFor(context));
    const record = list.require(id);
    return { ...list.viewWithInputs(record), history: list.historyOf(record) };
  },
  *render(task, view) {
    yield* describeTask(task, view);
    for (const { at, event, by, text } of task.history) {
      yield `${view.dim(age(at).padStart(12))}  ${oneLine(event)} by ${view.name(oneLine(by))}`;
      if (text) yield quoted(view, text);
    }
  },
});
