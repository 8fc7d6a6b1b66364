import type { TakenTask, Task, TaskStatus } from "../../bus/tasks/task.ts";
import { oneLine, shorten } from "../../text.ts";
import { table } from "../text/table.ts";
import { age, quoted, type View } from "../text/view.ts";

/** Deeper tasks are drawn at this depth, so that a long chain still fits a screen. */
const DEEPEST = 8;
const MOST_NAMED = 6;

function paintStatus(status: TaskStatus, view: View): string {
  const paints = { ready: view.good, taken: view.name, failed: view.bad, waiting: view.warn };
  return (paints[status as keyof typeof paints] ?? view.dim)(status);
}

export function few(ids: readonly string[]): string {
  const rest = ids.length - MOST_NAMED;
  return ids.slice(0, MOST_NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** Who has it, or what it waits for. */
function standing(task: Task, failed?: ReadonlySet<string>): string {
  const { status, owner, waits_for, result, expires_at, attempts, work } = task;
  if (status === "ready" && task.for === null && attempts === 0) return "";
  const facts = [
    waits_for.length > 0 && `waits for ${few(waits_for.map((id) => (failed?.has(id) ? `${id} (failed)` : id)))}`,
    owner ? `by ${work ? "work for " : ""}${owner}` : task.for && `for ${task.for}`,
    expires_at && `ends ${age(expires_at)}`,
    status === "ready" && attempts > 0 && "its last owner lost it",
    status === "taken" && attempts > 1 && `attempt ${attempts}`,
    status === "failed" && result && shorten(result, 60),
  ];
  return oneLine(facts.filter(Boolean).join(", "));
}

export function headline(verb: string, task: Task, view: View): string {
  const facts = [task.status === verb.toLowerCase() ? "" : paintStatus(task.status, view), standing(task)];
  const line = `${view.good("✓")} ${verb} ${view.name(task.id)}: ${oneLine(shorten(task.title, 100))}`;
  return [line, facts.filter(Boolean).join(", ")].filter(Boolean).join("\n  ");
}

/** The whole of a task, for whoever is to do it. */
export function* describeTask(task: TakenTask, view: View): Generator<string> {
  yield `${view.name(task.id)} ${view.bold(oneLine(task.title))}`;
  const facts = [standing(task), task.after.length > 0 && `after ${few(task.after)}`, `from ${oneLine(task.author)}`];
  yield `  ${[paintStatus(task.status, view), ...facts].filter(Boolean).join(" · ")}`;
  if (task.body.trim()) yield quoted(view, task.body);
  for (const { id, title, result } of task.inputs)
    if (result) yield* [view.dim(`  The result of ${id} (${oneLine(shorten(title, 60))}):`), quoted(view, result)];
}

/** Draws each task under the last one that it comes after. Its row names any others that it waits for. */
export function drawTasks(tasks: readonly Task[], view: View): string {
  const failed = new Set(tasks.filter(({ status }) => status === "failed").map(({ id }) => id));
  const rows = inTreeOrder(tasks).map(({ task, branch }) => [
    view.dim(branch) + view.name(task.id),
    paintStatus(task.status, view),
    oneLine(shorten(task.title, 100)),
    view.dim(standing(task, failed)),
  ]);
  return table(rows, view.columns());
}

function inTreeOrder(tasks: readonly Task[]): { task: Task; branch: string }[] {
  const namesakes = new Map<string, Task[]>();
  for (const task of tasks) if (!namesakes.get(task.id)?.push(task)) namesakes.set(task.id, [task]);
  // An id may have been used again. A task means the latest of that id at the time that it was added.
  const meant = (id: string, by: Task): Task | undefined =>
    namesakes.get(id)?.findLast(({ number, added_at }) => number < by.number || added_at === by.added_at);
  const children = new Map<Task | undefined, Task[]>();
  for (const task of tasks) {
    const ids = task.waits_for.length > 0 ? task.waits_for : task.after;
    const parent = ids.map((id) => meant(id, task)).findLast(Boolean);
    if (!children.get(parent)?.push(task)) children.set(parent, [task]);
  }
  const drawn: { task: Task; branch: string }[] = [];
  const pending = (children.get(undefined) ?? []).map((task) => ({ task, branch: "", trunk: "" })).reverse();
  for (let row = pending.pop(); row; row = pending.pop()) {
    drawn.push(row);
    const below = children.get(row.task) ?? [];
    for (let index = below.length - 1; index >= 0; index--) {
      const isLast = index === below.length - 1;
      const trunk = row.trunk.length < 2 * DEEPEST ? row.trunk + (isLast ? "  " : "│ ") : row.trunk;
      pending.push({ task: below[index] as Task, branch: row.trunk + (isLast ? "└ " : "├ "), trunk });
    }
  }
  // Only a list that was edited by hand has a cycle, whose tasks hang from nothing.
  return drawn.length === tasks.length ? drawn : tasks.map((task) => ({ task, branch: "" }));
}
