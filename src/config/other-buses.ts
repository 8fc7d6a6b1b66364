import { namesOnBusAt } from "../bus/participants/elsewhere.ts";
import { sameName } from "../bus/participants/names.ts";
import { oneLine } from "../text.ts";
import { knownBuses } from "./known-buses.ts";

const MOST_NAMED = 3;

export const HOW_TO_JOIN_BUSES =
  "To put projects on one bus, run this in each that has a bus of its own: agent-bus setup --global --move";

/** The user's other buses that have participants. */
export function otherBuses(root: string): { root: string; names: string[] }[] {
  return knownBuses()
    .filter((other) => other !== root)
    .map((other) => ({ root: other, names: namesOnBusAt(other) }))
    .filter(({ names }) => names.length > 0);
}

/** Sentences to end an error with, or nothing when no other bus of the user's has that name. */
export function whereElseIs(root: string, typed: string): string {
  const found = otherBuses(root).filter(({ names }) => names.some((name) => sameName(name, typed)));
  if (found.length === 0) return "";
  const places = found.slice(0, MOST_NAMED).map((other) => oneLine(other.root));
  return `That name is on another of your buses, in ${places.join(" and in ")}. ${HOW_TO_JOIN_BUSES}`;
}
