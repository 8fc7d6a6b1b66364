import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { PROJECT } from "../support/bus.ts";

// Using one would stop the executable only when that line is reached; see UNUSED in scripts/executable.ts.
test("the source uses nothing that the executables leave out", () => {
  const left =
    /\b(Bun\.\w|Intl\.\w|localeCompare|toLocale(Date|Time)?String|URLPattern|WebSocket|Temporal|node:(dgram|http2|inspector))/;
  const users = readdirSync(join(PROJECT, "src"), { recursive: true })
    .filter((file) => file.endsWith(".ts") && !file.includes(`page${sep}`))
    .filter((file) => left.test(readFileSync(join(PROJECT, "src", file), "utf8")));
  expect(users).toEqual([]);
});
