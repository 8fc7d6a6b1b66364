import * as v from "valibot";
import type { Task } from "../../../bus/tasks/task.ts";
import { listTasks } from "../../../operations/tasks/look.ts";
import { defineRoute } from "./route.ts";

/** The first `limit` tasks, without their long texts. */
export const tasks = defineRoute({
  input: v.strictObject({ all: v.boolean(), limit: v.number() }),
  run({ all, limit }, context) {
    const found: Task[] = [];
    for (const task of listTasks(context, { all }, true)) if (found.push(task) > limit) break;
    return { tasks: found.slice(0, limit), more: found.length > limit };
  },
});
