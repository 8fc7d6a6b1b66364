// Bun's types allow all of these, and using one fails only when its line is reached.
import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { PROJECT } from "../support/bus.ts";

/** The panel's page runs in a browser, and is left out. */
function filesUsing(pattern) {
  return readdirSync(join(PROJECT, "src"), { recursive: true })
    .filter((file) => file.endsWith(".ts") && !file.includes(`page${sep}`))
    .filter((file) => pattern.test(readFileSync(join(PROJECT, "src", file), "utf8")));
}

test("the source uses nothing that UNUSED in scripts/executable.ts leaves out", () => {
  const left =
    /\b(Intl\.\w|localeCompare|toLocale(Date|Time)?String|URLPattern|WebSocket|Temporal|node:(dgram|http2|inspector))/;
  expect(filesUsing(left)).toEqual([]);
});

test("the source uses nothing that Node 20.16 lacks", () => {
  const newer =
    /Promise\.(withResolvers|try)|\.groupBy\(|Array\.fromAsync|URL\.parse\(|RegExp\.escape|globSync|\.(intersection|difference|isSubsetOf|toArray)\(/;
  expect(filesUsing(newer)).toEqual([]);
});
