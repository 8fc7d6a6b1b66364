import * as v from "valibot";
import { type Bus, busPath, participantPath } from "../../bus/layout.ts";
import { configOrDefaults } from "../../config/config.ts";
import { privatePath } from "../../config/private-store.ts";
import { Watcher } from "../../disk/watch.ts";
import { spendingFolder } from "../../runs/spending.ts";
import { activeFolder, approvalsFolder, findStore } from "../../runs/store.ts";
import { allSeats } from "../../sessions/seats/seats.ts";
import { sleep } from "../../sleep.ts";
import { exists } from "../../system/files.ts";
import { interruption } from "../../system/stdio.ts";
import { everyBus } from "../bus/every-bus.ts";
import { toggle } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";
import type { View } from "../text/view.ts";
import { readStatus, type Status, withCommandsFor } from "./report.ts";
import { statusLines } from "./screen.ts";

/** What no file shows, such as a session's death, appears within this time. */
const POLL_MS = 5_000;
/** The least time between two looks, however busy the bus is. */
const REST_MS = 100;

/** `outside` is for a user with no bus. Otherwise each bus shows what is outside them all. */
type Everywhere = { buses: Status[]; outside?: Status | undefined; problems?: string[] | undefined };
type Input = { all?: boolean | undefined; long?: boolean | undefined };

function read({ all }: Input, context: Context): Status | Everywhere {
  if (!all) return withCommandsFor(readStatus(context.bus()), context.cwd, context.root !== undefined);
  const { buses, problems } = everyBus(context);
  return {
    // With no folder to start from, each command works in all.
    buses: buses.map((bus) => withCommandsFor(readStatus(bus), undefined, true)),
    outside: buses.length === 0 ? readStatus(undefined) : undefined,
    problems: problems.length > 0 ? problems : undefined,
  };
}

function render(result: Status | Everywhere, view: View, input: Input): string[] {
  if (!("buses" in result)) return statusLines([result], view, input);
  const [first = result.outside, ...others] = result.buses;
  return first ? statusLines([first, ...others], view, { ...input, problems: result.problems }) : [];
}

/** Only those that are there, since the watcher polls fast for one that is not. A parent shows when one is made. */
function foldersToWatch(buses: readonly Bus[]): string[] {
  const store = findStore(configOrDefaults().config.agents);
  const ofBus = (bus: Bus): string[] => [
    ...["log", "wake", "tasks", "running"].map((name) => busPath(bus, name)),
    // A turn that begins or ends changes only its session's seat.
    ...allSeats(bus).map(({ name }) => participantPath(bus, name)),
  ];
  const ofUser = [
    privatePath("."),
    privatePath("limits"),
    store.dir,
    activeFolder(store),
    approvalsFolder(store),
    spendingFolder(store),
  ];
  return [...buses.flatMap((bus) => [bus.disk.dir, ...ofBus(bus)]), ...ofUser].filter(exists);
}

/** Until interrupted. Off a terminal, each change is written out after the last. */
async function watch(input: Input, context: Context): Promise<undefined> {
  const buses = (): Bus[] => (input.all ? everyBus(context).buses : [context.bus()]);
  let latest = read(input, context);
  const signal = interruption();
  const screen = context.json ? undefined : await context.screen?.((view) => render(latest, view, input));
  const watcher = new Watcher(
    () => foldersToWatch(buses()),
    () => POLL_MS,
  );
  try {
    for (let shown = ""; !signal.aborted; latest = read(input, context)) {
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
    return input.watch ? watch(input, context) : read(input, context);
  },
  render,
});
