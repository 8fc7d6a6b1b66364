import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ignoreCodes } from "../../errors.ts";
import { ABSENT } from "../files.ts";
import type { Checkout } from "./checkout.ts";

/** Adds a pattern to the ignore list that is never committed, or takes it out. */
export function setExcluded({ commonDir }: Checkout, pattern: string, excluded: boolean): void {
  const path = join(commonDir, "info", "exclude");
  const text = ignoreCodes(ABSENT, () => readFileSync(path, "utf8")) ?? "";
  const lines = text.split("\n");
  const others = lines.filter((line) => line.trimEnd() !== pattern);
  if (excluded === others.length < lines.length) return;
  mkdirSync(dirname(path), { recursive: true });
  if (excluded) appendFileSync(path, `${lines.at(-1) ? "\n" : ""}${pattern}\n`);
  else writeFileSync(path, others.join("\n"));
}
