// What runs have spent: one line for each report of a CLI, in one file for each day. Lines are only ever added.

import { basename } from "node:path";
import { removeFile } from "../disk/disk.ts";
import { linesBackward } from "../disk/lines.ts";
import { append, replaceUnflushed } from "../disk/publish.ts";
import { isObject, parseJson } from "../disk/text.ts";
import { bestEffort } from "../errors.ts";
import { listNames, pathOf } from "../system/files.ts";
import type { Usage } from "./drivers/driver.ts";
import type { Ending, Run } from "./run.ts";
import { readStored, type Store } from "./store.ts";
import { NO_USAGE, totalTokens } from "./usage.ts";

export const DAY_MS = 86_400_000;
/** Writers take the time before they append, so a file is in order only roughly. */
const DISORDER_MS = 60_000;
/** gc leaves the lines of this many days, whatever its cut-off. */
const KEPT_DAYS = 90;

/** What a turn has spent since its last line. A count is below zero where it corrects an earlier one. */
export interface Spending {
  readonly at: number;
  readonly run: string;
  readonly turn: number;
  readonly agent: string;
  /** The root of the run's bus, and the participant whose mail started it. */
  readonly bus?: string | undefined;
  readonly wokenAs?: string | undefined;
  readonly usage: Usage;
  /** Only where the CLI reports dollars. */
  readonly usd?: number | undefined;
}

export const spendingFolder = (store: Store): string => pathOf(store.dir, "spending");
const dayOf = (time: number): string => new Date(Math.max(0, time)).toISOString().slice(0, 10);
const dayPath = (store: Store, day: string): string => pathOf(spendingFolder(store), `${day}.jsonl`);

function daysIn(store: Store, ending: string): string[] {
  const files = listNames(spendingFolder(store)).filter(
    (file) => /^\d{4}-\d\d-\d\d\./.test(file) && file.endsWith(ending),
  );
  return files.map((file) => basename(file, ending)).sort();
}

export function recordSpending(store: Store, spending: Spending): void {
  const line = JSON.stringify(spending, (_, value) => (value === 0 ? undefined : value));
  // The leading line end separates it from a line that a full disk cut short.
  append(store, dayPath(store, dayOf(spending.at)), `\n${line}\n`);
}

function* spendingOn(store: Store, day: string): Generator<Spending> {
  for (const { text } of linesBackward(dayPath(store, day))) {
    const line = text && parseJson(text);
    if (isObject(line) && typeof line.at === "number" && isObject(line.usage))
      yield { ...(line as unknown as Spending), usage: { ...NO_USAGE, ...line.usage } };
  }
}

/** Newest first. Reads no further back than `since`. */
export function* spendingSince(store: Store, since: number): Generator<Spending> {
  for (const day of daysIn(store, ".jsonl").reverse()) {
    if (day < dayOf(since)) return;
    for (const spending of spendingOn(store, day)) {
      if (spending.at < since - DISORDER_MS) break;
      if (spending.at >= since) yield spending;
    }
  }
}

/** Undefined unless some CLI reported dollars. */
export function sumUsd(amounts: readonly (number | undefined)[]): number | undefined {
  const known = amounts.filter((amount) => amount !== undefined);
  // Rounded, so that sums of cents compare as people expect.
  return known.length > 0 ? Math.round(known.reduce((sum, amount) => sum + amount, 0) * 1e9) / 1e9 : undefined;
}

/** By all of this user's runs, on every bus. */
export function spentInLastDay(store: Store): { tokens: number; usd: number } {
  const lines = [...spendingSince(store, Date.now() - DAY_MS)];
  const tokens = lines.reduce((sum, { usage }) => sum + totalTokens(usage), 0);
  return { tokens: Math.max(0, tokens), usd: sumUsd(lines.map(({ usd }) => usd)) ?? 0 };
}

/** Tokens by `wakeKey`. */
type WakeTotals = Record<string, number>;

const wakeKey = (root: string | undefined, name: string): string => `${root}\n${name}`;

/** A day that is over is added up once, and its sums are kept beside it. */
function wakeTotalsOn(store: Store, day: string): WakeTotals {
  const path = pathOf(spendingFolder(store), `${day}.wakes.json`);
  const kept = readStored<{ v: 1; totals: WakeTotals }>(path);
  if (kept) return kept.totals;
  const totals: WakeTotals = {};
  for (const { bus, wokenAs, usage } of spendingOn(store, day))
    if (wokenAs) totals[wakeKey(bus, wokenAs)] = (totals[wakeKey(bus, wokenAs)] ?? 0) + totalTokens(usage);
  if (day < dayOf(Date.now() - DISORDER_MS))
    bestEffort(() => replaceUnflushed(store, path, JSON.stringify({ v: 1, totals })));
  return totals;
}

/** Gives the function that says how many tokens the wakes of a participant have spent. */
export function tokensOfWakes(store: Store, root: string): (name: string) => number {
  const days = [...new Set([...daysIn(store, ".jsonl"), ...daysIn(store, ".wakes.json")])];
  const totals = days.map((day) => wakeTotalsOn(store, day));
  return (name) => totals.reduce((sum, each) => sum + (each[wakeKey(root, name)] ?? 0), 0);
}

/** Removes the lines of old days, and gives how many days. */
export function cleanSpending(store: Store, before: number, dryRun: boolean): number {
  const firstKept = dayOf(Math.min(before, Date.now() - KEPT_DAYS * DAY_MS));
  const old = daysIn(store, ".jsonl").filter((day) => day < firstKept);
  for (const day of dryRun ? [] : old) {
    wakeTotalsOn(store, day);
    removeFile(dayPath(store, day));
  }
  return old.length;
}

/**
 * How each turn ended that began at `since` or later and that the ledger lacks. Version 0.1 kept a turn's figures only
 * in its record, and gc removes old days from the ledger.
 */
export function endingsOutsideLedger(run: Run, since: number, isInLedger: (turn: number) => boolean): Ending[] {
  return run.turns.flatMap(({ startedAt, ending }, index) =>
    ending && Date.parse(startedAt) >= since && !isInLedger(index + 1) ? [ending] : [],
  );
}
