import { basename } from "node:path";
import { logFiles } from "../log.ts";
import { timeOfId } from "../mail/ids.ts";
import type { Sweep } from "./sweep.ts";

const DAY_MS = 86_400_000;

/** Removes the logs of days that ended before the cut-off. */
export function cleanLogs(sweep: Sweep): number {
  const dayOf = (path: string): number => timeOfId(`${basename(path, ".jsonl")}T000000Z-00000000`);
  const old = logFiles(sweep.bus).filter((path) => dayOf(path) + DAY_MS <= sweep.before);
  for (const path of old) sweep.remove(path);
  return old.length;
}
