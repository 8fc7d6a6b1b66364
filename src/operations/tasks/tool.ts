import * as v from "valibot";
import type { TakenTask, Task, TaskEvent } from "../../bus/tasks/task.ts";
import { BusError } from "../../errors.ts";
import { shorten } from "../../text.ts";
import { text } from "../fields.ts";
import { type Context, defineTool, type InputSchema, type Operation, parseInput } from "../operation.ts";
import { fitText, offset, page } from "../text/paging.ts";
import { usualWaitMs } from "../waiting.ts";
import { add, addAsCaller } from "./add.ts";
import { listTasks, show } from "./look.ts";
import { done, fail, note, take } from "./own.ts";
import { draftsOfPlan } from "./plan.ts";
import { cancel, reopen } from "./steer.ts";

const CHANGES: Readonly<Record<string, Operation>> = { add, note, done, fail, reopen, cancel };

/** What a model needs of a task that it is not about to do. */
function row(task: Task & { also_cancelled?: string[] }): object {
  const { id, status, owner, waits_for, also_cancelled } = task;
  return { id, title: shorten(task.title, 200), status, for: task.for, owner, waits_for, also_cancelled };
}

/** A task, from `start` on in its body, with its other texts cut so that the whole fits a page. */
function whole(task: TakenTask & { history?: TaskEvent[] }, pageSize = Number.POSITIVE_INFINITY, start = 0): object {
  const { id, title, author, after, attempts, expires_at, inputs, notes, result, history } = task;
  const body = fitText(task.body.slice(start), pageSize / 2);
  const end = start + body.length;
  const next_offset = end < task.body.length ? end : undefined;
  const cut = next_offset && { next_offset, body_cut: "For the rest, use show with this offset" };
  if (start > 0) return { id, body, ...cut };
  const texts = [result, ...notes, ...inputs.map((input) => input.result)].filter(Boolean);
  const fit = (text: string | null): string | null => {
    const part = text && fitText(text, pageSize / 3 / texts.length);
    return part === text ? text : `${part}… [cut; all of it: agent-bus task show ID]`;
  };
  return {
    ...row(task),
    ...{ title, body, ...cut, author, after, attempts, expires_at, result: fit(result), notes: notes.map(fit) },
    inputs: inputs.map((input) => ({ id: input.id, title: shorten(input.title, 40), result: fit(input.result) })),
    history: history?.slice(-10).map(({ event, by }) => `${event} by ${by}`),
  };
}

function call<Schema extends InputSchema, Result>(
  operation: Operation<Schema, Result>,
  fields: object,
  context: Context,
): Result | Promise<Result> {
  return operation.run(parseInput(operation.input, fields), context);
}

export const taskTool = defineTool({
  name: "task",
  description: "Shared tasks. take the oldest ready one; end it with done or fail. Its next owner gets what you note.",
  effect: "adds",
  input: v.strictObject({
    action: v.picklist(["add", "import", "ls", "show", "take", "note", "done", "fail", "reopen", "cancel"]),
    id: v.optional(v.string()),
    title: v.optional(v.string()),
    body: v.optional(v.string()),
    after: v.optional(v.array(v.string())),
    for: v.optional(v.string()),
    tasks: v.optional(v.pipe(v.array(v.looseObject({})), v.description("to import; fields as for add"))),
    message: v.optional(text("note, result or reason")),
    wait: v.optional(v.boolean()),
    all: v.optional(v.boolean()),
    offset,
  }),
  keeps: ["task", "tasks"],
  quotesPeers: true,
  async run({ action, tasks, wait, all, offset, ...given }, context) {
    // Some models fill every field that they have no use for with an empty value.
    const fields = Object.fromEntries(Object.entries(given).filter(([, value]) => value?.length));
    if (action === "ls") {
      const { items, next_offset } = page(Array.from(listTasks(context, { all }, true), row), context.pageSize, offset);
      return { tasks: items, next_offset };
    }
    if (action === "import") {
      if (!tasks) throw new BusError("invalid_input", '"tasks" is missing: the list of tasks to add.');
      const added = addAsCaller(context, draftsOfPlan(tasks)).map(({ id, status }) => ({ id, status }));
      return { added: added.length, tasks: page(added, context.pageSize).items };
    }
    if (action === "show") return whole(await call(show, fields, context), context.pageSize, offset);
    if (action !== "take") return row((await call(CHANGES[action] as Operation, fields, context)) as Task);
    const { task } = await call(take, wait ? { ...fields, wait: `${usualWaitMs(context)}ms` } : fields, context);
    return { task: task && whole(task, context.pageSize) };
  },
});
