import { realpathSync } from "node:fs";
import { folderOnBus } from "../../bus/layout.ts";
import { projectOf } from "../../bus/participants/workspace.ts";
import type { TaskBus } from "../../bus/tasks/list.ts";
import type { TaskRecord } from "../../bus/tasks/task.ts";
import { resultOrError } from "../../errors.ts";
import { tasksOn } from "../../sessions/task-owners.ts";
import type { Context } from "../operation.ts";

/** The tasks as the caller names them. The library works from the bus's root, and so in no one project. */
export function tasksFor(context: Context): TaskBus {
  const bus = context.bus();
  const folder = bus.isHome ? realpathSync.native(context.cwd) : bus.root;
  if (folder === bus.root) return tasksOn(bus);
  const me = resultOrError(() => context.me());
  const scope = { workspace: folderOnBus(bus, projectOf(folder)), name: me instanceof Error ? undefined : me.name };
  return { ...tasksOn(bus), scope };
}

/** Which tasks are the caller's to list and take. On the home bus those are its own project's, and any that are for it. */
export function isCallersTask(context: Context): (record: TaskRecord) => boolean {
  const { scope } = tasksFor(context);
  return (record) => !scope || record.workspace === scope.workspace || (!!record.for && record.for === scope.name);
}
