// npm run bench [-- SUITE… --rounds N --peer NAME=PATH]: ratios from one run, worst first within each suite.
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { table } from "../src/operations/text/table.ts";
import type { Bench, Row, Suite } from "./bench/suite.ts";
import { BINARY, compile } from "./compile.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "40" }, peer: { type: "string", multiple: true, default: [] } },
});

const figureOf = ({ measured, baseline }: Row): number => measured / (baseline ?? 1);
const digits = (value: number): string =>
  value >= 100 || Number.isInteger(value) ? value.toFixed(0) : value.toPrecision(3);

function cells(row: Row): string[] {
  const { name, measured, baseline, against = "", unit = "ms", target } = row;
  const verdict =
    target === undefined
      ? ""
      : `${figureOf(row) <= target ? "within" : "MISSES"} ${target}${baseline === undefined ? ` ${unit}` : "x"}`;
  if (baseline === undefined) return [name, `${digits(measured)} ${unit}`, "", verdict];
  return [
    name,
    `${figureOf(row).toFixed(2)}x`,
    `${digits(measured)} / ${digits(baseline)} ${unit} ${against}`,
    verdict,
  ];
}

const folder = realpathSync(mkdtempSync(join(tmpdir(), "agent-bus-bench-")));
try {
  const home = join(folder, "home");
  mkdirSync(home);
  const bench: Bench = {
    folder,
    floor: join(folder, "floor"),
    env: { HOME: home, AGENT_BUS_HOME: join(home, "agent-bus"), PATH: "/usr/bin:/bin" },
    peers: new Map(values.peer.map((peer) => peer.split(/=(.*)/, 2) as [string, string])),
    rounds: Number(values.rounds),
  };
  for (const name of Object.keys(process.env)) if (name.startsWith("AGENT_BUS_")) delete process.env[name];
  compile("src/main.ts", BINARY);
  compile("scripts/bench/floor.ts", bench.floor);
  // A file in bench/ is a suite if it has a default export.
  for (const file of readdirSync(join(import.meta.dirname, "bench"))
    .filter((name) => name.endsWith(".ts"))
    .sort()) {
    const name = file.slice(0, -".ts".length);
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    const suite: Suite | undefined = (await import(`./bench/${file}`)).default;
    const rows = (await suite?.(bench)) ?? [];
    const distance = (row: Row): number => figureOf(row) / (row.target ?? Number.POSITIVE_INFINITY) || 0;
    if (rows.length > 0)
      console.log(`\n== ${name}\n${table(rows.toSorted((a, b) => distance(b) - distance(a)).map(cells))}`);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
