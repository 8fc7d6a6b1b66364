import type { Bus } from "../layout.ts";
import { type Conflict, findConflicts } from "./holding.ts";
import { placeOf } from "./place.ts";
import { readHolds } from "./store.ts";

/** The holds that stand in the way when `name` edits these absolute paths. */
export function conflictsOfEdit(bus: Bus, name: string, paths: readonly string[]): Conflict[] {
  const holds = paths.length > 0 ? readHolds(bus) : [];
  if (holds.length === 0) return [];
  const places = paths.map((path) => placeOf(bus, bus.root, path, true));
  return findConflicts(bus, name, places, holds);
}
