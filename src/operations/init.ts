import { resolve } from "node:path";
import * as v from "valibot";
import { createBus } from "../bus/root.ts";
import { oneLine } from "../text.ts";
import { text } from "./fields.ts";
import { defineOperation } from "./operation.ts";
import { next } from "./view.ts";

export const init = defineOperation({
  summary: "Make a bus in this folder, for every folder below it",
  examples: ["init", "init --name my-thing"],
  input: v.strictObject({
    name: v.optional(text("what to call the bus; the folder's name by default", { value: "NAME" })),
  }),
  run({ name }, { cwd, root }) {
    const { bus, created } = createBus(resolve(cwd, root ?? (process.env.AGENT_BUS_ROOT || ".")), name);
    return { root: bus.root, name: bus.name, created };
  },
  render: ({ root, name, created }, view) => [
    `${view.good("✓")} ${created ? "Made" : "Already have"} bus ${view.bold(oneLine(name))} in ${oneLine(root)}`,
    next(view, "In each agent's folder", "join NAME"),
  ],
});
