import { realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as v from "valibot";
import { findPeerFile } from "../../bus/participants/peer-file.ts";
import { createBus, findBus, namedRoot } from "../../config/which-bus.ts";
import { resultOrError } from "../../errors.ts";
import { oneLine } from "../../text.ts";
import { text } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import { next } from "../text/view.ts";

export const init = defineOperation({
  summary: "Make a bus in this folder, for every folder below it",
  examples: ["init", "init --name my-thing"],
  input: v.strictObject({
    name: v.optional(text("what to call the bus; the folder's name by default", { value: "NAME" })),
  }),
  run({ name }, { cwd, root }) {
    const named = namedRoot(root);
    const found = named === undefined ? resultOrError(() => findBus(undefined, cwd)) : undefined;
    const outer = found instanceof Error ? undefined : found;
    // A new bus in a participant's own folder would cut it off from its mail.
    const peers = outer && findPeerFile(outer, cwd);
    if (outer && peers?.names.length && dirname(peers.path) === realpathSync.native(cwd))
      return { root: outer.root, name: outer.name, created: false };
    const { bus, created } = createBus(resolve(cwd, named ?? "."), name);
    return { root: bus.root, name: bus.name, created, hides: created ? outer?.root : undefined };
  },
  render: ({ root, name, created, hides }, view) => [
    `${view.good("✓")} ${created ? "Made" : "Already have"} bus ${view.bold(oneLine(name))} in ${oneLine(root)}`,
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
