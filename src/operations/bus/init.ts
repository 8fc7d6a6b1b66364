import { realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as v from "valibot";
import { findPeerFile } from "../../bus/participants/peer-file.ts";
import { shareWithGroup } from "../../bus/privacy.ts";
import { createBus, findBus, namedRoot } from "../../config/which-bus.ts";
import { resultOrError } from "../../errors.ts";
import { oneLine } from "../../text.ts";
import { text, toggle } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import { requireCallerMay } from "../participants/who-may.ts";
import { next } from "../text/view.ts";

export const init = defineOperation({
  summary: "Make a bus in this folder, for every folder below it",
  examples: ["init", "init --name my-thing", "init --shared"],
  input: v.strictObject({
    name: v.optional(text("what to call the bus; the folder's name by default", { value: "NAME" })),
    shared: toggle("let your Unix group use the bus too; it is private to you by default"),
  }),
  run({ name, shared }, context) {
    if (shared) requireCallerMay(context, "share");
    const { cwd, root } = context;
    const named = namedRoot(root);
    const found = named === undefined ? resultOrError(() => findBus(undefined, cwd)) : undefined;
    const outer = found instanceof Error ? undefined : found;
    // A new bus in a participant's own folder would cut it off from its mail.
    const peers = outer && findPeerFile(outer, cwd);
    const keepsOuter = outer && peers?.names.length && dirname(peers.path) === realpathSync.native(cwd);
    const { bus, created } = keepsOuter ? { bus: outer, created: false } : createBus(resolve(cwd, named ?? "."), name);
    if (shared) shareWithGroup(bus.root, bus.disk);
    return { root: bus.root, name: bus.name, created, shared, hides: created ? outer?.root : undefined };
  },
  render: ({ root, name, created, shared, hides }, view) => [
    `${view.good("✓")} ${created ? "Made" : "Already have"} bus ${view.bold(oneLine(name))} in ${oneLine(root)}`,
    ...(shared
      ? [
          `  Your group may use it, with --root ${oneLine(root)} or AGENT_BUS_ROOT. Restart any agent that is on it now.`,
        ]
      : []),
    ...(hides
      ? [
          view.warn(
            `! Commands here no longer reach the bus in ${oneLine(hides)}. To undo that, delete bus.json and .agent-bus here.`,
          ),
        ]
      : []),
    next(view, "In each agent's folder", "join NAME"),
  ],
});
