// The ignore list that is never committed. It is read as bytes, so that the user's lines stay as they are in any encoding.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ignoreCodes } from "../../errors.ts";
import { ABSENT } from "../files.ts";
import type { Checkout } from "./checkout.ts";

const pathIn = ({ commonDir }: Checkout): string => join(commonDir, "info", "exclude");
const readLines = (path: string): string[] =>
  (ignoreCodes(ABSENT, () => readFileSync(path, "latin1")) ?? "").split("\n");
const isLineOf = (line: string, pattern: string): boolean =>
  Buffer.from(line, "latin1").toString().trimEnd() === pattern;

export function isExcluded(checkout: Checkout, pattern: string): boolean {
  return readLines(pathIn(checkout)).some((line) => isLineOf(line, pattern));
}

/** Adds a pattern, or takes it out. A file that ends without a newline goes on doing so. */
export function setExcluded(checkout: Checkout, pattern: string, excluded: boolean): void {
  const path = pathIn(checkout);
  const lines = readLines(path);
  const others = lines.filter((line) => !isLineOf(line, pattern));
  if (excluded === others.length < lines.length) return;
  mkdirSync(dirname(path), { recursive: true });
  if (excluded) appendFileSync(path, lines.at(-1) ? `\n${pattern}` : `${pattern}\n`);
  else writeFileSync(path, others.join("\n"), "latin1");
}
