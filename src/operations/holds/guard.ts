import * as v from "valibot";
import { type Conflict, describeConflict, findConflicts } from "../../bus/holds/holding.ts";
import { placeOf } from "../../bus/holds/place.ts";
import { findBus } from "../../config/which-bus.ts";
import { BusError, resultOrError } from "../../errors.ts";
import { currentHolds } from "../../sessions/ending.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { oneLine } from "../../text.ts";
import { texts, toggle } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import { next } from "../text/view.ts";

/** What the next commit would change, from the top of the checkout. A rename counts as both of its paths. */
async function stagedPaths(cwd: string): Promise<string[]> {
  const { runGit } = await import("../../system/git/run.ts");
  const args = ["diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z"];
  const { status, stdout, stderr, error } = runGit(cwd, args);
  if (status === 0) return stdout.split("\0").filter(Boolean);
  throw new BusError(
    "exec_failed",
    `git could not list the staged files (${oneLine(error?.message ?? stderr.split("\n")[0] ?? "")}). Name the paths instead.`,
  );
}

export const guard = defineOperation({
  summary: "Exit 1 if another participant holds any of these files",
  examples: ["guard db/schema.sql", "guard --staged"],
  input: v.strictObject({
    paths: v.optional(texts("the files to check")),
    staged: toggle("check what git would commit"),
  }),
  positionals: ["paths"],
  async run({ paths = [], staged }, context): Promise<{ conflicts: Conflict[] }> {
    const { cwd } = context;
    if (paths.length === 0 && !staged) throw new BusError("usage", "Give the paths to check, or --staged.");
    const top = staged ? findCheckout(cwd)?.top : cwd;
    if (!top)
      throw new BusError(
        "invalid_input",
        `--staged needs a git repository, and ${oneLine(cwd)} is in none. Name the paths instead.`,
      );
    // A commit hook must not fail where there is no bus, nor for a person who never joined it.
    const bus = findBus(context.root, cwd);
    const holds = bus ? currentHolds(bus) : [];
    if (!bus || holds.length === 0) return { conflicts: [] };
    const me = resultOrError(() => context.me().name);
    if (me instanceof Error && context.peer !== undefined) throw me;
    const places = [
      ...paths.map((path) => placeOf(bus, cwd, path)),
      ...(staged ? await stagedPaths(top) : []).map((path) => placeOf(bus, top, path, true)),
    ];
    return { conflicts: findConflicts(bus, me instanceof Error ? undefined : me, places, holds) };
  },
  *render({ conflicts }, view) {
    for (const conflict of conflicts) yield `${view.bad("✗")} ${describeConflict(conflict)}`;
    if (conflicts[0]) yield next(view, "To ask for it", `ask ${oneLine(conflicts[0].holder)} -s "May I edit this?"`);
  },
  exitCode: ({ conflicts }) => (conflicts.length > 0 ? 1 : 0),
});
