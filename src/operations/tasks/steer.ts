import * as v from "valibot";
import { cancelTask, reopenTask } from "../../bus/tasks/steering.ts";
import { text, toggle } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import { speakerOrPerson } from "./caller.ts";
import { tasksFor } from "./project.ts";
import { few, headline } from "./text.ts";

const id = text("the task");

export const reopen = defineOperation({
  summary: "Offer a task again: one that has ended, or that someone has",
  examples: ["task reopen parser", 'task reopen parser -m "Use the grammar in docs/"'],
  input: v.strictObject({ id, message: v.optional(text("a note for its next owner", { short: "m", value: "TEXT" })) }),
  positionals: ["id"],
  run: ({ id, message }, context) => reopenTask(tasksFor(context), speakerOrPerson(context), id, message),
  render: (task, view) => headline("Reopened", task, view),
});

export const cancel = defineOperation({
  summary: "Cancel a task, and those that come after it",
  examples: ["task cancel parser", "task cancel parser --only"],
  input: v.strictObject({ id, only: toggle("let those that come after it go on without it") }),
  positionals: ["id"],
  run: ({ id, only }, context) => cancelTask(tasksFor(context), speakerOrPerson(context), id, only),
  render: (task, view) => [
    headline("Cancelled", task, view),
    ...(task.also_cancelled.length > 0 ? [`  And those after it: ${few(task.also_cancelled)}`] : []),
  ],
});
