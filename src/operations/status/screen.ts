// The status of one bus or of several, as text that fits a given number of lines.

import { RUN_ID } from "../../bus/layout.ts";
import { shellWord } from "../../system/shell.ts";
import { firstLine, inDollars, oneLine, plural, printable, shorten, span } from "../../text.ts";
import { paintActivity } from "../participants/list.ts";
import { paintStatus } from "../runs/results.ts";
import { table } from "../text/table.ts";
import { age, next, type View } from "../text/view.ts";
import { wrap } from "../text/width.ts";
import { type Entry, fit, type Section } from "./layout.ts";
import { byUrgency, type Need } from "./needs-you.ts";
import type { Status } from "./report.ts";

const ACTIVITIES = ["waiting for you", "working", "idle", "asleep", "gone"];
/** Off a terminal nothing says how wide a line may be. */
const TEXT_CHARS = 100;
/** Up to this length a command to approve is shown whole even on a crowded screen. */
const COMMAND_CHARS = 600;
const PROBLEMS_SHOWN = 2;

const brief = (text: string): string => oneLine(shorten(text.replace(/\s*\n\s*/g, " "), TEXT_CHARS));

function tableLines(rows: readonly (readonly string[])[], view: View): string[] {
  if (rows.length === 0) return [];
  return table(rows, view.columns() - 2)
    .split("\n")
    .map((line) => `  ${line}`);
}

const tableEntries = (rows: readonly (readonly string[])[], view: View): Entry[] =>
  tableLines(rows, view).map((line) => ({ short: [line] }));

/** `where` is the bus's name, if several are shown. What is shown on every bus is given once. */
function gather<T extends { shared?: true | undefined }>(buses: readonly Status[], of: (bus: Status) => readonly T[]) {
  return buses.flatMap((bus, index) =>
    of(bus)
      .filter(({ shared }) => !shared || index === 0)
      .map((item) => ({ ...item, where: buses.length > 1 && !item.shared ? oneLine(bus.name) : "" })),
  );
}

/** `head` has as much of the text as fits on its line, and `bareHead` none of it. */
function needEntry({ kind, who, text, detail, next }: Need, head: string, bareHead: string, view: View): Entry {
  const command = (line: string): string => `    ${view.dim("→")} ${oneLine(line)}`;
  // Each line is marked, so that a peer's text cannot pass for one of ours.
  const quoted = (words = ""): string[] =>
    printable(words)
      .replaceAll("\t", " ")
      .split("\n")
      .flatMap((line) => (line.trim() ? wrap(line, view.columns() - 6) : []))
      .map((line) => `    ${view.dim("│")} ${line}`);
  const isCut = !head.includes(text);
  const whole = [...(isCut ? [bareHead, ...quoted(text)] : [head]), ...quoted(detail), command(next)];
  if (kind !== "approval") return { short: [head, command(next)], whole };
  // Nobody should approve a command of which they saw only the start.
  return { short: text.length > COMMAND_CHARS ? [head, command(`agent-bus agents status ${who}`)] : whole, whole };
}

function needsSection(buses: readonly Status[], view: View): Section {
  const needs = gather(buses, ({ needs_you }) => needs_you).sort(byUrgency);
  const rows = (textOf: (text: string) => string) =>
    needs.map(({ kind, where, who, text, since }) => [
      (kind === "failed" ? view.bad : view.warn)(kind),
      where,
      view.name(oneLine(who)),
      textOf(text),
      view.dim(age(since)),
    ]);
  const [heads, bareHeads] = [brief, () => ""].map((textOf) => tableLines(rows(textOf), view));
  return {
    title: `Needs you (${needs.length})`,
    entries: needs.map((need, index) => needEntry(need, heads?.[index] ?? "", bareHeads?.[index] ?? "", view)),
  };
}

function agentsSection(buses: readonly Status[], view: View): Section {
  const rows = buses
    .flatMap(({ name: bus, participants }) => participants.map((each) => ({ ...each, bus })))
    .flatMap(({ activity, ...rest }) => (activity && !RUN_ID.test(rest.name) ? [{ ...rest, activity }] : []))
    .sort((a, b) => ACTIVITIES.indexOf(a.activity) - ACTIVITIES.indexOf(b.activity))
    .map(({ name, bus, activity, host, now }) => [
      view.name(name),
      buses.length > 1 ? oneLine(bus) : "",
      paintActivity(activity, view),
      view.dim(oneLine(host ?? "")),
      brief(now),
    ]);
  return { title: "Agents", entries: tableEntries(rows, view) };
}

function runsSection(buses: readonly Status[], view: View): Section {
  const rows = gather(buses, ({ runs }) => runs)
    .sort((a, b) => Number(!!a.endedAt) - Number(!!b.endedAt))
    .map(({ sessionId, where, agentId, status, activity, title, wokenAs, task, startedAt, endedAt }) => [
      sessionId,
      where,
      oneLine(agentId),
      activity === "waiting for you" ? paintActivity(activity, view) : paintStatus(status, view),
      view.dim(endedAt ? age(endedAt) : `for ${span(Date.now() - Date.parse(startedAt))}`),
      brief(wokenAs ? `mail for ${wokenAs}` : task ? firstLine(title) : title),
    ]);
  return { title: "Runs", entries: tableEntries(rows, view) };
}

function taskCounts({ tasks }: Status): string {
  return Object.entries(tasks)
    .flatMap(([state, count]) => (count > 0 ? `${count} ${state}` : []))
    .join(", ");
}

function busesSection(buses: readonly Status[], view: View): Section {
  const rows = buses.map((bus) => [
    oneLine(bus.name),
    bus.paused ? view.warn("paused") : "",
    taskCounts(bus) && `tasks: ${taskCounts(bus)}`,
    view.dim(oneLine(bus.root ?? "")),
  ]);
  return { title: "Buses", entries: tableEntries(rows, view) };
}

function spentLine({ tokens, usd, tokensPerDay, usdPerDay }: Status["spent"], view: View): string {
  const count = (amount: number): string => String(amount).replace(/\B(?=(\d{3})+$)/g, ",");
  const parts = [
    `${count(tokens)}${tokensPerDay === undefined ? "" : ` of ${count(tokensPerDay)}`} tokens`,
    (usd > 0 || usdPerDay !== undefined) &&
      `${inDollars(usd)}${usdPerDay === undefined ? "" : ` of ${inDollars(usdPerDay)}`}`,
  ];
  return `${view.bold("Spent")} ${parts.filter(Boolean).join(", ")} ${view.dim("in 24 h; live sessions are not counted")}`;
}

function pauseLines(buses: readonly Status[], isAll: boolean, view: View): string[] {
  const [first, ...others] = buses.filter(({ paused }) => paused);
  if (!first) return [];
  if (!isAll) return [`${view.warn("Paused.")} ${next(view, "To go on", "resume")}`];
  const root = others.length === 0 && first.root;
  const which = others.length === 0 ? oneLine(first.name) : `${others.length + 1} buses`;
  const command = root ? `resume --root ${oneLine(shellWord(root))}` : "resume --all";
  return [`${view.warn(`Paused: ${which}.`)} ${next(view, "To go on", command)}`];
}

interface Options {
  readonly all?: boolean | undefined;
  readonly long?: boolean | undefined;
  /** Besides those of each bus. */
  readonly problems?: readonly string[] | undefined;
}

export function statusLines(buses: readonly [Status, ...Status[]], view: View, options: Options): string[] {
  const { all = false, long } = options;
  const [first] = buses;
  const needs = needsSection(buses, view);
  const title = buses.length > 1 ? `${buses.length} buses` : oneLine(first.name);
  const problems = [...new Set([options, ...buses].flatMap(({ problems = [] }) => problems))];
  const shownProblems = long ? problems : problems.slice(0, PROBLEMS_SHOWN);
  const seeAll = `status${all ? " --all" : ""} --long`;
  const untold = problems.length - shownProblems.length;
  const head = [
    `${view.bold(title)}${needs.entries.length === 0 ? `  ${view.good("Nothing needs you.")}` : ""}`,
    ...pauseLines(buses, all, view),
    ...shownProblems.map((problem) => view.warn(`! ${oneLine(problem)}`)),
    ...(untold > 0 ? [next(view, `! ${plural(untold, "more problem")}`, seeAll)] : []),
  ];
  const listsBuses = all && first.root !== undefined;
  const sections = [needs, agentsSection(buses, view), runsSection(buses, view)];
  const foot = [
    ...(!listsBuses && taskCounts(first) ? [`${view.bold("Tasks")} ${taskCounts(first)}`] : []),
    spentLine(first.spent, view),
  ];
  // One line is left for the shell's prompt.
  const room = long ? Number.POSITIVE_INFINITY : view.rows() - 1;
  return fit(
    { head, sections: listsBuses ? [...sections, busesSection(buses, view)] : sections, foot },
    room,
    seeAll,
    view,
  );
}
