import * as v from "valibot";
import { type Bus, busPath } from "../../bus/layout.ts";
import { parseConfig, readConfig } from "../../config/config.ts";
import { knownBuses } from "../../config/known-buses.ts";
import { privatePath } from "../../config/private-store.ts";
import { openBus } from "../../config/which-bus.ts";
import { Watcher } from "../../disk/watch.ts";
import { explain, resultOrError } from "../../errors.ts";
import { activeFolder, approvalsFolder, findStore } from "../../runs/store.ts";
import { sleep } from "../../sleep.ts";
import { exists } from "../../system/files.ts";
import { shellWord } from "../../system/shell.ts";
import { interruption } from "../../system/stdio.ts";
import { oneLine } from "../../text.ts";
import { toggle } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";
import { next, type View } from "../text/view.ts";
import { readStatus, type Status } from "./report.ts";
import { spentLine, statusLines } from "./screen.ts";

/** What no file shows, such as a session's death, appears within this time. */
const POLL_MS = 5_000;
/** The least time between two looks, however busy the bus is. */
const REST_MS = 100;

type Everywhere = { buses: Status[]; problems?: string[] | undefined };
type Input = { all?: boolean | undefined; long?: boolean | undefined };

/** The user's buses that open, with the one that the caller is in, and why the others do not. */
function everyBus(context: Context): { buses: Bus[]; problems: string[] } {
  const here = resultOrError(() => context.bus());
  const roots = new Set([...(here instanceof Error ? [] : [here.root]), ...knownBuses()]);
  const opened = [...roots].map((root) => resultOrError(() => openBus(root)));
  return {
    buses: opened.flatMap((bus) => (bus instanceof Error ? [] : bus)),
    problems: opened.flatMap((bus) => (bus instanceof Error ? explain(bus).message : [])),
  };
}

/** Each command works from any folder. */
function readEverywhere(context: Context): Everywhere {
  const { buses, problems } = everyBus(context);
  const statuses = buses.map(readStatus).map((status) => {
    const needs_you = status.needs_you.map((need) =>
      need.next.startsWith("agent-bus ") ? { ...need, next: `${need.next} --root ${shellWord(status.root)}` } : need,
    );
    return { ...status, needs_you };
  });
  return { buses: statuses, problems: problems.length > 0 ? problems : undefined };
}

function render(result: Status | Everywhere, view: View, { long }: Input): string[] {
  // One line is for what was spent, and one for the shell's prompt.
  const room = long ? Number.POSITIVE_INFINITY : view.rows() - 2;
  if (!("buses" in result)) return [...statusLines(result, view, room), spentLine(result.spent, view)];
  const { buses, problems = [] } = result;
  const [first] = buses;
  if (!first) return [next(view, "You have no bus yet. To make one", "setup"), ...problems.map(oneLine)];
  const isQuiet = ({ needs_you, runs, paused, participants, problems }: Status): boolean =>
    !paused && !problems && needs_you.length + runs.length === 0 && participants.every(({ online }) => !online);
  const [quiet, busy] = [buses.filter(isQuiet), buses.filter((bus) => !isQuiet(bus))];
  const share = Math.floor((room - problems.length - Math.min(quiet.length, 1)) / busy.length);
  return [
    ...busy
      .sort((a, b) => b.needs_you.length - a.needs_you.length)
      .flatMap((bus) => statusLines(bus, view, share, `${bus.name} (${bus.root})`)),
    ...(quiet.length > 0 ? [view.dim(`Quiet: ${oneLine(quiet.map(({ name }) => name).join(", "))}`)] : []),
    ...problems.map((problem) => view.warn(`! ${oneLine(problem)}`)),
    spentLine(first.spent, view),
  ];
}

/** Only those that are there, since the watcher polls fast for one that is not. A parent shows when one is made. */
function foldersToWatch(buses: readonly Bus[]): string[] {
  const config = resultOrError(readConfig);
  const store = findStore((config instanceof Error ? parseConfig("") : config).agents);
  const ofBus = (bus: Bus): string[] => ["log", "wake", "tasks", "running"].map((name) => busPath(bus, name));
  const ofUser = [privatePath("."), privatePath("limits"), store.dir, activeFolder(store), approvalsFolder(store)];
  return [...buses.flatMap((bus) => [bus.disk.dir, ...ofBus(bus)]), ...ofUser].filter(exists);
}

/** Until interrupted. Off a terminal, each change is written out after the last. */
async function watch(input: Input, context: Context): Promise<undefined> {
  const read = (): Status | Everywhere => (input.all ? readEverywhere(context) : readStatus(context.bus()));
  const buses = (): Bus[] => (input.all ? everyBus(context).buses : [context.bus()]);
  let latest = read();
  const signal = interruption();
  const screen = context.json ? undefined : await context.screen?.((view) => render(latest, view, input));
  const watcher = new Watcher(
    () => foldersToWatch(buses()),
    () => POLL_MS,
  );
  try {
    for (let shown = ""; !signal.aborted; latest = read()) {
      if (screen) screen.redraw();
      else if (shown !== JSON.stringify(latest))
        context.emit(latest, (view) => `${render(latest, view, input).join("\n")}\n`);
      shown = JSON.stringify(latest);
      await sleep(REST_MS);
      await watcher.sleep(undefined, signal);
    }
  } finally {
    watcher.close();
    screen?.close();
  }
}

export const status = defineOperation({
  summary: "Show what needs you, who is doing what, the runs and what was spent",
  examples: ["status", "status --watch", "status --all --json"],
  input: v.strictObject({
    all: toggle("for every bus that you have set up or joined"),
    watch: toggle("draw it again at each change, until Ctrl-C"),
    long: toggle("show everything, however many screens it takes"),
  }),
  stays: ({ watch }) => !!watch,
  run(input, context): Status | Everywhere | Promise<undefined> {
    if (input.watch) return watch(input, context);
    return input.all ? readEverywhere(context) : readStatus(context.bus());
  },
  render,
});
