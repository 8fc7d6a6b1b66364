import * as v from "valibot";
import { Sweep } from "../../bus/upkeep/sweep.ts";
import { findBus } from "../../config/which-bus.ts";
import { explain } from "../../errors.ts";
import { cleanRuns } from "../../runs/cleaners.ts";
import { exists } from "../../system/files.ts";
import { realPath } from "../../system/paths.ts";
import { oneLine, plural, span } from "../../text.ts";
import { duration, toggle } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";
import { openRuns } from "../runs/caller.ts";
import { next } from "../text/view.ts";
import { FEATURES } from "./features.ts";

const CLEANERS = FEATURES.flatMap(({ cleaners = {} }) => Object.entries(cleaners));

function cleanAll(sweep: Sweep, context: Context, removed: Record<string, number>): void {
  sweep.problems.clear();
  for (const [key, { noun, clean }] of CLEANERS) {
    context.progress(`Looking for old ${noun}s…`);
    removed[key] ??= 0;
    try {
      removed[key] += clean(sweep);
    } catch (error) {
      sweep.problems.add(explain(error).message);
    }
  }
}

function sweepWith(context: Context, before: number, dryRun: boolean, all: boolean) {
  const removed: Record<string, number> = {};
  // Runs need no bus.
  if (!findBus(context.root, context.cwd) && exists(openRuns().store.dir)) {
    const folder = realPath(context.cwd) ?? context.cwd;
    const sweep = { before, dryRun, all, folder, problems: new Set<string>(), kept: new Map<string, string>() };
    removed.runs = cleanRuns(openRuns().store, sweep);
    return { ...sweep, removed };
  }
  const sweep = new Sweep(context.bus(), before, dryRun, all);
  cleanAll(sweep, context, removed);
  // On a full disk, the first pass makes the room that locks need.
  if (sweep.problems.size > 0 && !dryRun) cleanAll(sweep, context, removed);
  return { ...sweep, removed };
}

export const gc = defineOperation({
  summary: "Remove this bus's old read messages, logs and runs; never anything unread, open or unsaved",
  examples: ["gc --dry-run", "gc --older-than 7d", "gc --all"],
  input: v.strictObject({
    older_than: v.optional(duration("keep everything newer than this"), "30d"),
    all: toggle("also remove old runs that were started from other buses and folders"),
    dry_run: toggle("only say what would be removed"),
  }),
  startsNothing: ({ dry_run }) => dry_run === true,
  run({ older_than, dry_run = false, all = false }, context) {
    const { removed, problems, kept } = sweepWith(context, Date.now() - older_than, dry_run, all);
    return {
      dry_run,
      removed,
      kept: kept.size > 0 ? [...kept].map(([what, why]) => ({ what, why })) : undefined,
      problems: problems.size > 0 ? [...problems] : undefined,
    };
  },
  *render({ dry_run, removed, kept = [], problems = [] }, view, { older_than }) {
    const counts = CLEANERS.flatMap(([key, { noun }]) => (removed[key] ? plural(removed[key], noun) : []));
    if (counts.length === 0) yield `Nothing to remove that is older than ${span(older_than)}.`;
    else yield `${dry_run ? "Would remove" : `${view.good("✓")} Removed`} ${counts.join(", ")}.`;
    for (const { what, why } of kept) yield `Kept ${oneLine(what)}: ${oneLine(why)}`;
    for (const problem of problems) yield view.warn(`! Left alone: ${oneLine(problem)}`);
    if (problems.length > 0) yield next(view, "To see why", "doctor");
  },
  exitCode: ({ problems }) => (problems ? 1 : 0),
});
