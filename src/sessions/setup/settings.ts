import { isDeepStrictEqual } from "node:util";
import type { Table } from "../../config/formats/format.ts";
import { isObject } from "../../disk/text.ts";
import type { Setting } from "../host.ts";

export function valueAt(config: unknown, at: readonly string[]): unknown {
  return at.reduce((value, key) => (isObject(value) ? value[key] : undefined), config);
}

/** Changes `config` to contain `setting`. Throws when something else is in its way. */
export function addSetting(config: Table, setting: Setting): void {
  const wrongShape = (depth: number, shape: string): Error =>
    new Error(`its "${setting.at.slice(0, depth + 1).join(".")}" is not ${shape}`);
  const tableAt = (keys: readonly string[]): Table =>
    keys.reduce((table, key, depth) => {
      table[key] ??= {};
      if (!isObject(table[key])) throw wrongShape(depth, "an object");
      return table[key];
    }, config);

  if ("items" in setting && setting.items.length === 0) return void removeSetting(config, setting);
  if ("fields" in setting) {
    const table = tableAt(setting.at);
    for (const [key, value] of Object.entries(setting.fields)) {
      if (value === undefined) delete table[key];
      else table[key] = merged(table[key], value);
    }
    return;
  }
  const table = tableAt(setting.at.slice(0, -1));
  const key = setting.at.at(-1) ?? "";
  const list = table[key] ?? [];
  if (!Array.isArray(list)) throw wrongShape(setting.at.length - 1, "a list");
  const kept = list.filter((item) => includesItem(setting.items, item) || !setting.isOurs?.(item));
  table[key] = [...kept, ...setting.items.filter((item) => !includesItem(kept, item))];
}

/** What the user added to a value of ours stays: more arguments, more variables, another choice for one tool. */
function merged(present: unknown, ours: unknown): unknown {
  if (isObject(present) && isObject(ours)) return { ...ours, ...present };
  const isExtended = Array.isArray(present) && Array.isArray(ours) && ours.every((item, at) => item === present[at]);
  return isExtended ? present : ours;
}

/** The keys of the empty table or list that `setting` would go into, if there is one. */
export function emptyPlaceFor(config: Table, { at }: Setting): string[] | undefined {
  const isEmpty = (value: unknown): boolean =>
    typeof value === "object" && value !== null && Object.keys(value).length === 0;
  return at.map((_, depth) => at.slice(0, depth + 1)).find((keys) => isEmpty(valueAt(config, keys)));
}

/** Takes `setting` out of `config`, with the tables that had nothing else, except those in `kept`. */
export function removeSetting(config: Table, setting: Setting, kept: readonly string[][] = []): void {
  if (!hasSetting(config, setting)) return;
  const list = valueAt(config, setting.at);
  let rest: unknown[] | Table =
    "items" in setting && Array.isArray(list) ? list.filter((item) => !isOurItem(setting, item)) : {};
  for (let depth = setting.at.length - 1; depth >= 0; depth--) {
    const table = valueAt(config, setting.at.slice(0, depth)) as Table;
    const key = setting.at[depth] ?? "";
    if (Object.keys(rest).length > 0 || includesItem(kept, setting.at.slice(0, depth + 1))) table[key] = rest;
    else delete table[key];
    rest = table;
  }
}

export function hasSetting(config: unknown, setting: Setting): boolean {
  // What the file needs whoever uses it is not ours.
  if (setting.at.length === 0) return false;
  const value = valueAt(config, setting.at);
  return "fields" in setting ? isObject(value) : Array.isArray(value) && value.some((item) => isOurItem(setting, item));
}

function isOurItem(setting: Extract<Setting, { items: unknown }>, item: unknown): boolean {
  return includesItem(setting.items, item) || (setting.isOurs?.(item) ?? false);
}

function includesItem(list: readonly unknown[], item: unknown): boolean {
  return list.some((other) => isDeepStrictEqual(other, item));
}
