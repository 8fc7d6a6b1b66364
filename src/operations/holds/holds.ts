import { dirname } from "node:path";
import * as v from "valibot";
import * as holding from "../../bus/holds/holding.ts";
import { placeOf } from "../../bus/holds/place.ts";
import { type Hold, holdsPath, readHolds } from "../../bus/holds/store.ts";
import { waitFor } from "../../disk/watch.ts";
import { currentHolds } from "../../sessions/ending.ts";
import { oneLine, shorten, span } from "../../text.ts";
import { duration, seconds, text, texts } from "../fields.ts";
import { defineOperation, defineTool, TIMED_OUT } from "../operation.ts";
import { page } from "../text/paging.ts";
import { table } from "../text/table.ts";
import { next, type View } from "../text/view.ts";

export function renderHolds(holds: readonly Hold[], view: View): string {
  return table(
    holds.map(({ path, kind, holder, why, expires_at }) => [
      oneLine(kind === "folder" ? `${path}/` : path),
      view.name(oneLine(holder)),
      view.dim(`${span(Date.parse(expires_at) - Date.now())} left`),
      shorten(oneLine(why), 60),
    ]),
  );
}

const paths = v.pipe(texts("files, folders or quoted globs"), v.minLength(1, "must name at least one path"));

interface Held {
  holds: Hold[];
  conflicts?: holding.Conflict[];
}

export const hold = defineOperation({
  summary: "Tell the others to keep off some files for a while",
  examples: ['hold db/schema.sql --why "Migration 042"', "hold src/api 'test/**/*.api.ts' --ttl 30m --wait 5m"],
  input: v.strictObject({
    paths,
    ttl: v.optional(duration("how long; 1h by default, and holding again renews it")),
    why: v.optional(text("the reason that others see", { value: "TEXT" })),
    wait: v.optional(duration("wait this long for them to be free, and exit 124 if they are not")),
  }),
  positionals: ["paths"],
  stays: ({ wait }) => !!wait,
  run({ paths, ttl, why, wait }, context): Held | Promise<Held> {
    const [bus, me] = [context.bus(), context.me().name];
    const places = paths.map((path) => placeOf(bus, context.cwd, path));
    const attempt = (): ReturnType<typeof holding.tryHold> => holding.tryHold(bus, me, places, { ttlMs: ttl, why });
    // Looked at first without the lock, since every attempt under it would disturb those who wait.
    const attemptIfFree = (): ReturnType<typeof attempt> => {
      const conflicts = holding.findConflicts(bus, me, places, currentHolds(bus));
      return conflicts.length > 0 ? { holds: [], conflicts } : attempt();
    };
    let outcome = attemptIfFree();
    const [first] = outcome.conflicts;
    if (!first) return { holds: outcome.holds };
    if (!wait) throw holding.heldError(outcome.conflicts);
    context.progress(`Waiting: ${holding.describeConflict(first)}`);
    const look = (): Held | undefined => {
      outcome = attemptIfFree();
      return outcome.conflicts.length === 0 ? { holds: outcome.holds } : undefined;
    };
    // Loaded late, since `list` loads this file too.
    return import("../../runs/wait-mark.ts").then(async ({ markingWait }) => {
      const waiting = waitFor(() => [dirname(holdsPath(bus))], look, { timeoutMs: wait, signal: context.signal });
      return (await markingWait(waiting)) ?? outcome;
    });
  },
  render: ({ holds, conflicts }, view) =>
    conflicts
      ? ["The wait ran out, and nothing was taken.", ...conflicts.map(holding.describeConflict)]
      : [renderHolds(holds, view), next(view, "When you are done", "release")],
  exitCode: ({ conflicts }) => (conflicts ? TIMED_OUT : 0),
});

export const release = defineOperation({
  summary: "End some of your holds, or all of them",
  examples: ["release", "release db/schema.sql"],
  input: v.strictObject({ paths: v.optional(texts("what to release; everything by default")) }),
  positionals: ["paths"],
  run({ paths = [] }, context) {
    const [bus, me] = [context.bus(), context.me().name];
    const released = holding.release(
      bus,
      me,
      paths.map((path) => placeOf(bus, context.cwd, path)),
    );
    return { holds: readHolds(bus).filter(({ holder }) => holder === me), released: released.map(({ path }) => path) };
  },
  *render({ holds, released }, view) {
    yield released.length > 0
      ? `${view.good("✓")} Released ${shorten(oneLine(released.join(", ")), 300)}`
      : "You hold nothing.";
    if (holds.length > 0) yield* ["You still hold:", renderHolds(holds, view)];
  },
});

export const holds = defineOperation({
  summary: "List who holds which files",
  examples: ["holds"],
  input: v.strictObject({}),
  run: (_, context) => ({ holds: currentHolds(context.bus()) }),
  render: ({ holds }, view) => (holds.length > 0 ? renderHolds(holds, view) : "Nothing is held."),
});

export const holdTool = defineTool({
  name: "hold",
  description: "Reserve files, folders or globs before you edit what others may touch. Release when done.",
  effect: "adds",
  input: v.strictObject({
    paths: v.pipe(v.array(v.string()), v.minLength(1, "must name at least one path")),
    why: v.optional(v.string()),
    ttl: v.optional(duration("such as 30m; default 1h")),
    wait_s: v.optional(seconds("wait until they are free")),
  }),
  keeps: ["holds"],
  quotesPeers: true,
  async run({ wait_s, ...input }, context) {
    const { holds, conflicts = [] } = await hold.run({ ...input, wait: wait_s }, context);
    return { holds: page(holds, context.pageSize).items, conflicts: page(conflicts, context.pageSize).items };
  },
});

export const releaseTool = defineTool({
  name: "release",
  description: "End your holds on these paths, or all of them.",
  effect: "adds",
  input: v.strictObject({ paths: v.optional(v.array(v.string())) }),
  keeps: ["holds"],
  run: release.run,
});
