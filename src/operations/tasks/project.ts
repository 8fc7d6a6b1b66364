import { realpathSync } from "node:fs";
import { folderOnBus } from "../../bus/layout.ts";
import { projectOf } from "../../bus/participants/workspace.ts";
import type { TaskRecord } from "../../bus/tasks/task.ts";
import { resultOrError } from "../../errors.ts";
import type { Context } from "../operation.ts";

/**
 * Which tasks are the caller's to list and take. On the home bus those are its own project's, and any that are for it.
 * The library works from the bus's root, and has them all.
 */
export function isCallersTask(context: Context): (record: TaskRecord) => boolean {
  const bus = context.bus();
  const folder = bus.isHome ? realpathSync.native(context.cwd) : bus.root;
  if (folder === bus.root) return () => true;
  const project = folderOnBus(bus, projectOf(folder));
  const me = resultOrError(() => context.me());
  return (record) => record.workspace === project || (!(me instanceof Error) && record.for === me.name);
}
