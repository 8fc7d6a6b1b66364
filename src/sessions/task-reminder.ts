import type { Bus } from "../bus/layout.ts";
import { readTasks } from "../bus/tasks/list.ts";
import { resultOrError } from "../errors.ts";
import { quotePeer } from "../text.ts";
import { tasksOn } from "./task-owners.ts";

const TASKS_SHOWN = 3;

/** For a session that has lost its memory, by compaction or clearing: the tasks that it still has. */
export function taskReminder(bus: Bus, name: string): string | undefined {
  const list = resultOrError(() => readTasks(tasksOn(bus)));
  if (list instanceof Error) return undefined;
  const own = list.records.filter((record) => record.owner?.tenure.by !== "work" && list.ownerOf(record) === name);
  if (own.length === 0) return undefined;
  const lines = own.slice(0, TASKS_SHOWN).map((record) => {
    const note = record.history?.findLast(({ event }) => event === "noted")?.text;
    const noted = note === undefined ? "" : `; last noted: ${quotePeer(list.text(note), 300)}`;
    return `You have taken task ${record.id}: ${quotePeer(record.title, 200)}${noted}.`;
  });
  const more = own.length > TASKS_SHOWN ? ` You have ${own.length - TASKS_SHOWN} more.` : "";
  return `${lines.join("\n")}${more} Read it with the task tool (show), and end it with done or fail.`;
}
