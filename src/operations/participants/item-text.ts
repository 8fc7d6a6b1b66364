import type { StateItem } from "../../bus/participants/state.ts";

/** An entry of one of a state's lists, on one line. The panel's page bundles this file. */
export function itemText(item: StateItem): string {
  return typeof item === "string"
    ? item
    : Object.values(item)
        .map((part) => (typeof part === "string" ? part : JSON.stringify(part)))
        .join(" · ");
}
