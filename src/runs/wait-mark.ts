// How a command tells the supervisor of its run that the agent is waiting for someone, and is not idle.

import { writeFileSync } from "node:fs";
import { bestEffort } from "../errors.ts";

/** Names a file that a waiting command keeps making, and that the supervisor removes each time it looks. */
export const WAIT_MARK_VARIABLE = "AGENT_BUS_WAIT_MARK";
const MARK_MS = 100;

export function markingWait<T>(waiting: Promise<T>): Promise<T> {
  const path = process.env[WAIT_MARK_VARIABLE];
  if (!path) return waiting;
  const timer = setInterval(() => bestEffort(() => writeFileSync(path, "", { flag: "wx" })), MARK_MS);
  return waiting.finally(() => clearInterval(timer));
}
