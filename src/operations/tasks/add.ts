import { realpathSync } from "node:fs";
import * as v from "valibot";
import { folderOnBus } from "../../bus/layout.ts";
import { projectOf } from "../../bus/participants/workspace.ts";
import { addTasks, type TaskDraft } from "../../bus/tasks/adding.ts";
import type { Task } from "../../bus/tasks/task.ts";
import { newToken } from "../../disk/disk.ts";
import { BusError, bestEffort, resultOrError } from "../../errors.ts";
import { lowest } from "../../permission.ts";
import { callingRun } from "../../runs/policy.ts";
import { findUsersStore } from "../../runs/store.ts";
import { isRun } from "../../sessions/speaker.ts";
import { plural } from "../../text.ts";
import { vouchForTasks } from "../../work/task-limits.ts";
import { body, text, texts } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";
import { addressee } from "../participants/addressee.ts";
import { next } from "../text/view.ts";
import { speakerOrPerson } from "./caller.ts";
import { draftsOfPlan, parsePlanText } from "./plan.ts";
import { tasksFor } from "./project.ts";
import { drawTasks, headline } from "./text.ts";

/** Adds tasks that carry what the caller is, and the most that it may do. */
export function addAsCaller(context: Context, drafts: readonly TaskDraft[]): Task[] {
  const bus = context.bus();
  const me = speakerOrPerson(context);
  // A config that cannot be read stops no task, but leaves open which run this is.
  const found = resultOrError(() => callingRun(findUsersStore()));
  const run = found instanceof Error ? undefined : found;
  const isUnknownRun = found instanceof Error || (isRun() && !run);
  const isPerson = me.kind === "person" && context.caller() === "person";
  const permission = lowest("full", me.permission, run?.permission, isUnknownRun ? "edit" : undefined);
  const folder = realpathSync.native(context.cwd);
  const voucher = `${Date.now()}-${newToken()}`;
  const author = {
    name: me.name,
    kind: run || isRun() || me.kind === "run" ? "run" : isPerson ? "person" : "agent",
    permission,
    hops: Math.max(me.hops, run?.hops ?? 0),
    workspace: folderOnBus(bus, projectOf(folder)),
    voucher,
    // A sandbox cannot write the private store, and its tasks count as those of someone who may only edit.
    vouch: (tasks: readonly Task[]) => bestEffort(() => vouchForTasks(bus, voucher, tasks)),
  } as const;
  const takers = new Map(
    [...new Set(drafts.map((draft) => draft.for))].map((typed) => [typed, typed && addressee(context, typed.trim())]),
  );
  return addTasks(
    tasksFor(context),
    author,
    drafts.map((draft) => ({ ...draft, for: takers.get(draft.for) })),
  );
}

export const add = defineOperation({
  summary: "Add a task to the shared list",
  examples: [
    'task add "Write the parser" --id parser',
    'task add "Test the parser" "Cover empty input too." --after parser --for qa',
  ],
  input: v.strictObject({
    title: text("what is to be done, in a line"),
    details: v.optional(text("the body, in place of --body")),
    body,
    id: v.optional(text("its id; else t1, t2 and so on", { value: "ID" })),
    after: v.optional(texts("a task that must be done first; may be repeated", { value: "ID" })),
    for: v.optional(text("the only participant that may take it, who is told when it is ready", { value: "NAME" })),
  }),
  positionals: ["title", "details"],
  run({ details, body = details, after, ...draft }, context) {
    if (details !== undefined && body !== details)
      throw new BusError("usage", "The body is given twice. Put quotes around a title that has spaces.");
    // No id has a comma in it.
    const ids = after?.flatMap((each) => each.split(",")).filter((id, _, all) => all.length === 1 || id.trim());
    return addAsCaller(context, [{ ...draft, body, after: ids }])[0] as Task;
  },
  render: (task, view) => headline("Added", task, view),
});

export const importPlan = defineOperation({
  summary: "Add all the tasks of a plan, or none",
  examples: ["task import plan.json", "task import - < plan.json"],
  input: v.strictObject({
    file: text("a JSON list of {id, title, body, after, for}, in any order; - reads standard input", {
      fromFile: true,
    }),
  }),
  positionals: ["file"],
  run: async ({ file }, context) => ({ tasks: addAsCaller(context, draftsOfPlan(await parsePlanText(file))) }),
  render: ({ tasks }, view) => [
    `${view.good("✓")} Added ${plural(tasks.length, "task")}`,
    ...(tasks.length > 0
      ? [
          drawTasks(tasks, view),
          next(view, "To have agents do them", "work --agent AGENT --check COMMAND"),
          next(view, "To take one", "task take"),
        ]
      : []),
  ],
});
