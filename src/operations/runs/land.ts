import * as v from "valibot";
import { BusError } from "../../errors.ts";
import { getRun } from "../../runs/lifecycle.ts";
import { callingRun, chooseCwd } from "../../runs/policy.ts";
import { nameLeftOut } from "../../runs/worktree/changes.ts";
import type { LeftOut } from "../../runs/worktree/inspect.ts";
import { diffRun, discardRun, landRun } from "../../runs/worktree/land.ts";
import { cut, oneLine, plural, printable } from "../../text.ts";
import { text } from "../fields.ts";
import { type Context, defineOperation, defineTool } from "../operation.ts";
import { next, type View } from "../text/view.ts";
import { callerOf, openRuns } from "./caller.ts";
import { roomFor, runId } from "./results.ts";

/** A model may land or discard only where it may start a run, and a run only what it started. */
function runToChange(typed: string, context: Context) {
  const { config, store } = openRuns();
  const { id, worktree, parentRun } = getRun(store, typed);
  const caller = callerOf(context);
  const own = callingRun(store);
  if ((own?.permission ?? caller.ceiling) === "read-only")
    throw new BusError("land_refused", `A read-only agent cannot land or discard ${id}. Ask the user to.`);
  if (own && own.id !== parentRun)
    throw new BusError("land_refused", `${own.id} did not start ${id}, so it cannot land or discard it.`);
  if (worktree && caller.roots) chooseCwd(config, worktree.source, caller);
  return { store, id };
}

const namesOf = (leftOut: readonly LeftOut[]) => leftOut.map(({ path, why }) => ({ path, why }));

function showDiff(typed: string, context: Context, offset = 0) {
  const { store } = openRuns();
  const run = getRun(store, typed);
  const { base, files, leftOut, diff } = diffRun(store, run);
  const page = context.pageSize ? cut(diff.slice(offset), roomFor(context, 2)) : diff;
  const nextOffset = offset + page.length < diff.length ? offset + page.length : undefined;
  return {
    sessionId: run.id,
    branch: run.worktree?.branch,
    base,
    files,
    leftOut: namesOf(leftOut),
    diff: page,
    nextOffset,
  };
}

function landOne(typed: string, message: string | undefined, context: Context) {
  const { store, id } = runToChange(typed, context);
  context.progress(`Landing ${id}…`);
  const landed = landRun(store, id, message);
  return { sessionId: id, landed: true, ...landed, leftOut: namesOf(landed.leftOut) };
}

function discardOne(typed: string, context: Context) {
  const { store, id } = runToChange(typed, context);
  return { sessionId: id, discarded: discardRun(store, id) };
}

function paintPatch(patch: string, view: View): string {
  const paints: Record<string, View["bold"]> = { d: view.bold, "@": view.name, "+": view.good, "-": view.bad };
  return printable(patch.replace(/\n$/, "")).replace(/^[d@+-].*/gm, (line) => paints[line.charAt(0)]?.(line) ?? line);
}

export const diff = defineOperation({
  summary: "Show what a run changed in its worktree, new files included",
  examples: ["agents diff run-1a2b3c4d"],
  input: v.strictObject({ id: runId }),
  positionals: ["id"],
  run: ({ id }, context) => showDiff(id, context),
  *render({ sessionId, diff, leftOut }, view) {
    if (leftOut.length > 0) yield view.warn(`Left out: ${nameLeftOut(leftOut)}`);
    yield diff ? paintPatch(diff, view) : `${sessionId} changed nothing that a commit would take.`;
  },
});

export const land = defineOperation({
  summary: "Commit a run's changes, merge them into your branch and remove its worktree",
  examples: ["agents land run-1a2b3c4d", 'agents land run-1a2b3c4d -m "Add the orders table"'],
  input: v.strictObject({
    id: runId,
    message: v.optional(text("the commit's message; else the start of the prompt", { short: "m", value: "TEXT" })),
  }),
  positionals: ["id"],
  run: ({ id, message }, context) => landOne(id, message, context),
  *render({ sessionId, into, commit, files, leftOut, kept }, view) {
    const changed = files.length > 0 ? `${plural(files.length, "file")} changed` : "it had nothing new";
    yield `${view.good("✓")} Landed ${view.bold(sessionId)} on ${oneLine(into)} (${commit.slice(0, 7)}): ${changed}.`;
    if (leftOut.length > 0) yield view.warn(`  Left out: ${nameLeftOut(leftOut)}`);
    if (!kept) return;
    yield view.warn(`  ${oneLine(kept.path)} stays, since it holds ${kept.holds}`);
    yield next(view, "To remove it", `agents discard ${sessionId}`);
  },
});

export const discard = defineOperation({
  summary: "Throw away a run's worktree and branch, with all that is in them",
  examples: ["agents discard run-1a2b3c4d"],
  input: v.strictObject({ id: runId }),
  positionals: ["id"],
  run: ({ id }, context) => discardOne(id, context),
  render: ({ sessionId, discarded }, view) =>
    discarded
      ? `${view.good("✓")} Discarded the worktree of ${sessionId}.`
      : `The worktree of ${sessionId} was already gone.`,
});

export const worktreeTool = defineTool({
  name: "agents_worktree",
  description:
    "A worktree run's changes: diff shows them, land merges them or names the conflicts, discard deletes them.",
  effect: "destroys",
  input: v.strictObject({
    action: v.picklist(["diff", "land", "discard"]),
    sessionId: v.string(),
    message: v.optional(v.pipe(v.string(), v.description("land: the commit message"))),
    offset: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.description("diff: from nextOffset"))),
  }),
  run({ action, sessionId, message, offset }, context) {
    if (action === "diff") return showDiff(sessionId, context, offset);
    return action === "land" ? landOne(sessionId, message, context) : discardOne(sessionId, context);
  },
});
