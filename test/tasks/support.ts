import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/bus.ts";

/** The path of a file that holds this plan, which is a list or the file's very content. */
export function planFile(plan) {
  const path = join(scratch(), "plan.json");
  writeFileSync(path, Array.isArray(plan) ? JSON.stringify(plan) : plan);
  return path;
}

/** Each task's status by its id. */
export function statuses(shell, ...flags) {
  return Object.fromEntries(shell("task", "ls", ...flags).tasks.map(({ id, status }) => [id, status]));
}

export function finish(shell, id, result = `${id} is in`) {
  shell("task", "take", id);
  return shell("task", "done", id, "-m", result);
}

export const DIAMOND = [
  { id: "ship", title: "Ship it", after: ["api", "web"] },
  { id: "api", title: "Write the API", after: ["schema"] },
  { id: "schema", title: "Design the schema", body: "Keep it small." },
  { id: "web", title: "Write the page", after: ["schema"] },
];
