import * as v from "valibot";
import { cleanRuns } from "../agents/clean.ts";
import { findBus } from "../bus/root.ts";
import { cleanLeftovers } from "../bus/upkeep/leftovers.ts";
import { cleanBroadcasts, cleanDeletedGroups } from "../bus/upkeep/old-broadcasts.ts";
import { cleanLogs, cleanMessages } from "../bus/upkeep/old-mail.ts";
import { cleanEndedRuns } from "../bus/upkeep/old-runs.ts";
import { cleanSessions } from "../bus/upkeep/old-sessions.ts";
import { cleanParcels } from "../bus/upkeep/relay-upkeep.ts";
import { Sweep } from "../bus/upkeep/sweep.ts";
import { exists } from "../disk/read.ts";
import { explain } from "../errors.ts";
import { oneLine, plural, span } from "../text.ts";
import { openRuns } from "./agents/caller.ts";
import { duration, toggle } from "./fields.ts";
import { type Context, defineOperation } from "./operation.ts";
import { next } from "./view.ts";

interface Cleaner {
  /** One of what it removes, for a person. */
  readonly noun: string;
  /** Gives how many it removed, or in a dry run would remove. */
  clean(sweep: Sweep, context: Context): number | Promise<number>;
}

/** By their key in the result, in the order they run: a member's copy of a broadcast goes after the broadcast. */
const CLEANERS: Record<string, Cleaner> = {
  broadcasts: { noun: "broadcast", clean: cleanBroadcasts },
  messages: { noun: "read message", clean: cleanMessages },
  files: { noun: "relayed file", clean: cleanParcels },
  delegates: { noun: "run folder", clean: cleanEndedRuns },
  groups: { noun: "deleted group", clean: cleanDeletedGroups },
  logs: { noun: "daily log", clean: cleanLogs },
  sessions: { noun: "ended session", clean: cleanSessions },
  runs: { noun: "ended run", clean: ({ before, dryRun }) => cleanRuns(openRuns().store, before, dryRun).length },
  leftovers: { noun: "leftover file", clean: cleanLeftovers },
};

async function cleanAll(sweep: Sweep, context: Context, removed: Record<string, number>): Promise<void> {
  sweep.problems.clear();
  for (const [key, { noun, clean }] of Object.entries(CLEANERS)) {
    context.progress(`Looking for old ${noun}s…`);
    removed[key] ??= 0;
    try {
      removed[key] += await clean(sweep, context);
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
  async run({ older_than, dry_run = false }, context) {
    const before = Date.now() - older_than;
    const removed: Record<string, number> = {};
    // Runs need no bus.
    if (!findBus(context.root, context.cwd) && exists(openRuns().store.dir)) {
      removed.runs = cleanRuns(openRuns().store, before, dry_run).length;
      return { dry_run, removed, problems: undefined };
    }
    const sweep = new Sweep(context.bus(), before, dry_run);
    await cleanAll(sweep, context, removed);
    // On a full disk, the first pass makes the room that locks need.
    if (sweep.problems.size > 0 && !dry_run) await cleanAll(sweep, context, removed);
    return { dry_run, removed, problems: sweep.problems.size > 0 ? [...sweep.problems] : undefined };
  },
  *render({ dry_run, removed, problems = [] }, view, { older_than }) {
    const counts = Object.entries(CLEANERS).flatMap(([key, { noun }]) =>
      removed[key] ? plural(removed[key], noun) : [],
    );
    if (counts.length === 0) yield `Nothing to remove that is older than ${span(older_than)}.`;
    else yield `${dry_run ? "Would remove" : `${view.good("✓")} Removed`} ${counts.join(", ")}.`;
    for (const problem of problems) yield view.warn(`! Left alone: ${oneLine(problem)}`);
    if (problems.length > 0) yield next(view, "To see why", "doctor");
  },
  exitCode: ({ problems }) => (problems ? 1 : 0),
});
