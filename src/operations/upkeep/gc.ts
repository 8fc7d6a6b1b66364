import * as v from "valibot";
import { Sweep } from "../../bus/upkeep/sweep.ts";
import { findBus } from "../../config/which-bus.ts";
import { explain } from "../../errors.ts";
import { cleanRuns } from "../../runs/upkeep.ts";
import { exists } from "../../system/files.ts";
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

export const gc = defineOperation({
  summary: "Remove old read messages, logs and runs; never anything unread, or an open ask",
  examples: ["gc --dry-run", "gc --older-than 7d"],
  input: v.strictObject({
    older_than: v.optional(duration("keep everything newer than this"), "30d"),
    dry_run: toggle("only say what would be removed"),
  }),
  run({ older_than, dry_run = false }, context) {
    const before = Date.now() - older_than;
    const removed: Record<string, number> = {};
    // Runs need no bus.
    if (!findBus(context.root, context.cwd) && exists(openRuns().store.dir)) {
      removed.runs = cleanRuns(openRuns().store, before, dry_run).length;
      return { dry_run, removed, problems: undefined };
    }
    const sweep = new Sweep(context.bus(), before, dry_run);
    cleanAll(sweep, context, removed);
    // On a full disk, the first pass makes the room that locks need.
    if (sweep.problems.size > 0 && !dry_run) cleanAll(sweep, context, removed);
    return { dry_run, removed, problems: sweep.problems.size > 0 ? [...sweep.problems] : undefined };
  },
  *render({ dry_run, removed, problems = [] }, view, { older_than }) {
    const counts = CLEANERS.flatMap(([key, { noun }]) => (removed[key] ? plural(removed[key], noun) : []));
    if (counts.length === 0) yield `Nothing to remove that is older than ${span(older_than)}.`;
    else yield `${dry_run ? "Would remove" : `${view.good("✓")} Removed`} ${counts.join(", ")}.`;
    for (const problem of problems) yield view.warn(`! Left alone: ${oneLine(problem)}`);
    if (problems.length > 0) yield next(view, "To see why", "doctor");
  },
  exitCode: ({ problems }) => (problems ? 1 : 0),
});
