import type { Bus } from "../layout.ts";
import { describeConflict, findConflicts } from "./holding.ts";
import { placeOf } from "./place.ts";
import { readHolds } from "./store.ts";

/** Why `name` must not edit these absolute paths, in words for its model. Undefined when it may. */
export function whyNotEdit(bus: Bus, name: string, paths: readonly string[]): string | undefined {
  const holds = paths.length > 0 ? readHolds(bus) : [];
  if (holds.length === 0) return undefined;
  const places = paths.map((path) => placeOf(bus, bus.root, path, true));
  const conflicts = findConflicts(bus, name, places, holds).slice(0, 5);
  if (conflicts.length === 0) return undefined;
  const holders = [...new Set(conflicts.map(({ holder }) => holder))].join(" and ");
  return `[agent-bus] ${conflicts.map(describeConflict).join(" ")} Ask ${holders} to release it with the agent-bus ask tool, or work on something else.`;
}
