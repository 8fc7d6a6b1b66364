import { readFileSync, statSync } from "node:fs";
import * as v from "valibot";
import { type AgentsConfig, BadConfig, parseConfig, readConfig } from "../../../config/config.ts";
import { editConfig, keyIn } from "../../../config/edit.ts";
import { decodeText, parseLenientJson } from "../../../disk/text.ts";
import { BusError, ignoreCodes } from "../../../errors.ts";
import { requireCallerMay } from "../../../operations/participants/who-may.ts";
import { findDescriptor } from "../../../runs/descriptors.ts";
import { chooseCwd } from "../../../runs/policy.ts";
import { ABSENT } from "../../../system/files.ts";
import { expandHome } from "../../../system/paths.ts";
import { configPath } from "../../../system/user-folders.ts";
import { quote } from "../../../text.ts";
import { defineRoute } from "./route.ts";

/** All that the panel may change: never what is launched, nor with how much permission. */
const FIELDS = ["defaultCwd", "maxConcurrent", "allowedCwd", "deniedCwd", "allowedAgents"] as const;

export type Field = (typeof FIELDS)[number];
export type Values = Pick<AgentsConfig, Field>;
type Table = Record<string, unknown>;

const notSaved = (why: string): BusError => new BusError("invalid_input", `Not saved: ${why}`);

/** As the file spells them, so that `~/` stays `~/`. */
function valuesOf(written: Table): Values {
  const section = (written[keyIn(written, "agents")] ?? {}) as Table;
  const defaults = parseConfig("").agents;
  return Object.fromEntries(
    FIELDS.map((field) => [field, section[keyIn(section, field)] ?? defaults[field]]),
  ) as Values;
}

export const settings = defineRoute({
  input: v.strictObject({}),
  run() {
    const { maxPermission } = readConfig().agents;
    const bytes = ignoreCodes(ABSENT, () => readFileSync(configPath()));
    const written = (parseLenientJson((bytes && decodeText(bytes)) || "") ?? {}) as Table;
    return { path: configPath(), values: valuesOf(written), defaults: valuesOf({}), maxPermission };
  },
});

/** Sets one field, or with null puts its default back. Of a list, only what differs from `was` is changed. */
export const setSetting = defineRoute({
  input: v.strictObject({
    field: v.picklist(FIELDS),
    value: v.nullable(v.union([v.string(), v.number(), v.array(v.string())])),
    was: v.optional(v.array(v.string())),
  }),
  run({ field, value, was }, context) {
    requireCallerMay(context, "change-settings");
    checkShape(field, value);
    let values: Values | undefined;
    editConfig((written, config) => {
      const section = (written[keyIn(written, "agents")] ?? {}) as Table;
      const stored = valuesOf(written)[field];
      const next = Array.isArray(value) && Array.isArray(stored) ? changedList(stored, was ?? stored, value) : value;
      for (const item of [next].flat())
        if (typeof item === "string" && ![stored].flat().includes(item)) checkEffect(field, item, config.agents);
      if (next === null || (Array.isArray(next) && next.length === 0)) delete section[keyIn(section, field)];
      else written[keyIn(written, "agents")] = Object.assign(section, { [keyIn(section, field)]: next });
      values = valuesOf(written);
    });
    return { values };
  },
});

/** Order means nothing in these lists, so what stays keeps its line and its comment. */
function changedList(stored: readonly string[], was: readonly string[], wanted: readonly string[]): string[] {
  const kept = stored.filter((item) => wanted.includes(item) || !was.includes(item));
  return [...kept, ...new Set(wanted.filter((item) => !kept.includes(item) && !was.includes(item)))];
}

/** Checked alone, so that the error is about what was typed and not about a file that is fine. */
function checkShape(field: Field, value: unknown): void {
  try {
    parseConfig(JSON.stringify({ agents: { [field]: value } }));
  } catch (error) {
    throw error instanceof BadConfig ? notSaved(`${field} ${error.problem}.`) : error;
  }
}

/** Refuses a new value that would not do what was meant. */
function checkEffect(field: Field, value: string, config: AgentsConfig): void {
  if (field === "allowedAgents") findDescriptor(config, value);
  else if (!ignoreCodes(ABSENT, () => statSync(expandHome(value)).isDirectory()))
    throw notSaved(
      `there is no folder ${quote(value)}. Write one folder on each line, with no * in it: all that is under it counts.`,
    );
  else if (field === "defaultCwd") chooseCwd(config, value, { cwd: expandHome(value) });
}
