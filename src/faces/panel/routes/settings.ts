import * as v from "valibot";
import { type AgentsConfig, BadConfig, parseConfig, readConfig } from "../../../config/config.ts";
import { editConfig, keyIn } from "../../../config/edit.ts";
import { BusError } from "../../../errors.ts";
import { findDescriptor } from "../../../runs/descriptors.ts";
import { configPath } from "../../../system/user-folders.ts";
import { defineRoute } from "./route.ts";

/** All that the panel may change: never what is launched, nor with how much permission. */
const FIELDS = ["defaultCwd", "maxConcurrent", "allowedCwd", "deniedCwd", "allowedAgents"] as const;

export type Field = (typeof FIELDS)[number];
export type Values = Pick<AgentsConfig, Field>;

function valuesOf(config: AgentsConfig): Values {
  return Object.fromEntries(FIELDS.map((field) => [field, config[field]])) as Values;
}

export const settings = defineRoute({
  input: v.strictObject({}),
  run() {
    const { agents } = readConfig();
    const defaults = valuesOf(parseConfig("").agents);
    return { path: configPath(), values: valuesOf(agents), defaults, maxPermission: agents.maxPermission };
  },
});

/** Sets one field, or with null puts its default back. */
export const setSetting = defineRoute({
  input: v.strictObject({
    field: v.picklist(FIELDS),
    value: v.nullable(v.union([v.string(), v.number(), v.array(v.string())])),
  }),
  run({ field, value }) {
    checkValue(field, value);
    const { agents } = editConfig((written, config) => {
      // A mistyped id would bar the agent that was meant.
      if (field === "allowedAgents" && Array.isArray(value)) for (const id of value) findDescriptor(config.agents, id);
      const section = (written[keyIn(written, "agents")] ?? {}) as Record<string, unknown>;
      if (value === null) delete section[keyIn(section, field)];
      else written[keyIn(written, "agents")] = Object.assign(section, { [keyIn(section, field)]: value });
    });
    return { values: valuesOf(agents) };
  },
});

/** Checked alone, so that the error is about what was typed and not about a file that is fine. */
function checkValue(field: Field, value: unknown): void {
  try {
    parseConfig(JSON.stringify({ agents: { [field]: value } }));
  } catch (error) {
    throw error instanceof BadConfig ? new BusError("invalid_input", `Not saved: ${field} ${error.problem}.`) : error;
  }
}
