// A status as text that fits a given number of lines.

import { RUN_ID } from "../../bus/layout.ts";
import { inDollars } from "../../runs/spending.ts";
import { oneLine, shorten, span } from "../../text.ts";
import { paintActivity } from "../participants/list.ts";
import { paintStatus } from "../runs/results.ts";
import { heightOf, table } from "../text/table.ts";
import { age, next, type View } from "../text/view.ts";
import type { Need } from "./needs-you.ts";
import type { Status } from "./report.ts";

const ACTIVITIES = ["waiting for you", "working", "idle", "asleep", "gone"];
/** Off a terminal nothing says how wide a line may be. */
const TEXT_CHARS = 200;
/** A command to approve is shown whole up to this length, and otherwise not offered for approval here. */
const COMMAND_CHARS = 600;

interface Section {
  readonly title: string;
  /** Each has one or more lines. */
  readonly entries: readonly (readonly string[])[];
}

const brief = (text: string): string => oneLine(shorten(text.replace(/\s*\n\s*/g, " "), TEXT_CHARS));

function tableLines(rows: readonly (readonly string[])[], view: View): string[] {
  if (rows.length === 0) return [];
  return table(rows, view.columns() - 2)
    .split("\n")
    .map((line) => `  ${line}`);
}

/** Nobody should approve a command of which they saw only the start. */
function needLines(need: Need, head: string, view: View): string[] {
  const { kind, who, text } = need;
  const command = (line: string): string => `    ${view.dim("→")} ${oneLine(line)}`;
  if (kind !== "approval") return [head, command(need.next)];
  if (text.length > COMMAND_CHARS) return [head, command(`agent-bus agents status ${who}`)];
  return [head, ...(head.includes(text) ? [] : [`    ${view.dim("│")} ${text}`]), command(need.next)];
}

function needsSection({ needs_you: needs }: Status, view: View): Section {
  const rows = needs.map(({ kind, who, text, since }) => [
    (kind === "failed" ? view.bad : view.warn)(kind),
    view.name(oneLine(who)),
    brief(text),
    view.dim(age(since)),
  ]);
  const heads = tableLines(rows, view);
  return {
    title: `Needs you (${needs.length})`,
    entries: needs.map((need, index) => needLines(need, heads[index] ?? "", view)),
  };
}

function agentsSection({ participants }: Status, view: View): Section {
  const rows = participants
    .flatMap(({ activity, ...rest }) => (activity && !RUN_ID.test(rest.name) ? [{ ...rest, activity }] : []))
    .sort((a, b) => ACTIVITIES.indexOf(a.activity) - ACTIVITIES.indexOf(b.activity))
    .map(({ name, activity, host, now }) => [
      view.name(name),
      paintActivity(activity, view),
      view.dim(oneLine(host ?? "")),
      brief(now),
    ]);
  return { title: "Agents", entries: tableLines(rows, view).map((line) => [line]) };
}

function runsSection({ runs }: Status, view: View): Section {
  const rows = runs.map(({ sessionId, agentId, status, title, wokenAs, task, startedAt, endedAt }) => [
    sessionId,
    oneLine(agentId),
    paintStatus(status, view),
    view.dim(endedAt ? age(endedAt) : `for ${span(Date.now() - Date.parse(startedAt))}`),
    brief(wokenAs ? `mail for ${wokenAs}` : task ? `task ${task}` : title),
  ]);
  return { title: "Runs", entries: tableLines(rows, view).map((line) => [line]) };
}

export function spentLine({ tokens, usd, tokensPerDay, usdPerDay }: Status["spent"], view: View): string {
  const count = (amount: number): string => String(amount).replace(/\B(?=(\d{3})+$)/g, ",");
  const parts = [
    `${count(tokens)}${tokensPerDay === undefined ? "" : ` of ${count(tokensPerDay)}`} tokens`,
    (usd > 0 || usdPerDay !== undefined) &&
      `${inDollars(usd)}${usdPerDay === undefined ? "" : ` of ${inDollars(usdPerDay)}`}`,
  ];
  return `${view.bold("Spent")} ${parts.filter(Boolean).join(", ")} ${view.dim("in 24 h; live sessions are not counted")}`;
}

/** Cuts the later sections first, down to a few lines each, and then the needs. Each cut says how much it hides. */
function fit(sections: readonly Section[], room: number, view: View): string[] {
  const shown = sections.map(({ entries }) => entries.length);
  const draw = (): string[] =>
    sections.flatMap(({ title, entries }, index) => {
      const hidden = entries.length - (shown[index] ?? 0);
      const rest = hidden > 0 ? [`  ${next(view, `${hidden} more`, "status --long")}`] : [];
      return entries.length > 0 ? [view.bold(title), ...entries.slice(0, shown[index]).flat(), ...rest] : [];
    });
  for (const [index, count] of shown.entries()) shown[index] = Math.min(count, room);
  for (const least of [2, 0]) {
    for (let index = sections.length - 1; index >= 0; index--) {
      const floor = index === 0 ? Math.max(1, 2 * least) : least;
      while ((shown[index] ?? 0) > floor && heightOf(draw(), view) > room) shown[index] = (shown[index] ?? 0) - 1;
    }
  }
  return draw();
}

/** `room` is how many lines it may take. */
export function statusLines(status: Status, view: View, room: number, title = status.name): string[] {
  const { paused, needs_you, tasks, problems = [] } = status;
  const counts = Object.entries(tasks).flatMap(([state, count]) => (count > 0 ? `${count} ${state}` : []));
  const head = [
    `${view.bold(oneLine(title))}${needs_you.length === 0 ? `  ${view.good("Nothing needs you.")}` : ""}`,
    ...(paused ? [`${view.warn("Paused.")} ${next(view, "To go on", "resume")}`] : []),
    ...problems.slice(0, 2).map((problem) => view.warn(`! ${oneLine(problem)}`)),
  ];
  const foot = counts.length > 0 ? [`${view.bold("Tasks")} ${counts.join(", ")}`] : [];
  const sections = [needsSection(status, view), agentsSection(status, view), runsSection(status, view)];
  return [...head, ...fit(sections, room - heightOf([...head, ...foot], view), view), ...foot];
}
