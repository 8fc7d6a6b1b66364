import type { Bus } from "../../bus/layout.ts";
import type { Written } from "../../bus/mail/claims.ts";
import { forgetName } from "../../bus/participants/peer-file.ts";
import type { Speaker } from "../../bus/participants/speaker.ts";
import { isStillThere } from "../../bus/root.ts";
import { findBus, openBus } from "../../config/which-bus.ts";
import { resultOrError } from "../../errors.ts";
import { type Context, type Operation, parseInput } from "../../operations/operation.ts";
import { bindShellToName } from "../../sessions/seats/assign.ts";
import type { Seat } from "../../sessions/seats/seats.ts";
import { refuseRenamingRun, shellCaller, shellSeat, shellSpeaker } from "../../sessions/speaker.ts";
import { isTerminal, STDOUT } from "../../system/stdio.ts";
import { keepStartingWakes, startDueWakes } from "../../wake/due.ts";
import { type Arguments, assignArguments, globalValue, usage } from "./arguments.ts";
import { type Flag, labelOf } from "./flags.ts";
import { toInput } from "./input.ts";
import { onlineWhileWaiting } from "./online-while-waiting.ts";
import type { Output } from "./output.ts";

/** Checks a verb's arguments, runs it and prints its result. Gives its exit code. */
export async function perform(
  operation: Operation,
  flags: readonly Flag[],
  scanned: Arguments,
  output: Output,
): Promise<number> {
  const given = toInput(assignArguments(scanned, flags, operation.positionals ?? []));
  const label = (field: string): string => flags.filter((flag) => flag.field === field).map(labelOf)[0] ?? field;
  const input = parseInput(operation.input, given, label);
  const callbacks: ((written: Written) => void)[] = [];
  const context = cliContext(scanned, output, (finish) => callbacks.push(finish));
  // Whatever stays a while, a server or a wait, starts the wakes that their senders could not.
  const stopWaking = operation.stays?.(input) ? keepStartingWakes(() => findBus(context.root, context.cwd)) : undefined;
  try {
    const result = await operation.run(input, context);
    if (result === undefined || result === null) return 0;
    if (context.json) output.json(result);
    else output.text(operation.render(result, output.view, input));
    output.written = "all";
    return operation.exitCode?.(result, input) ?? 0;
  } finally {
    output.clearProgress();
    for (const finish of callbacks) finish(output.written);
    stopWaking?.();
    const bus = context.openedBus();
    if (bus && !operation.startsNothing?.(input)) await startDueWakes(bus);
  }
}

type CliContext = Context & { openedBus(): Bus | undefined };

function cliContext(scanned: Arguments, output: Output, afterOutput: Context["afterOutput"]): CliContext {
  const [root, peer, json] = [
    globalValue(scanned, "root"),
    globalValue(scanned, "peer"),
    globalValue(scanned, "json") !== undefined,
  ];
  if (root === "") throw usage("--root is empty. Give the folder that contains bus.json.");
  let bus: Bus | undefined;
  let me: Speaker | undefined;
  let found: { seat: Seat | undefined } | undefined;
  const seat = (): Seat | undefined => {
    found ??= { seat: shellSeat(context.bus()) };
    return found.seat;
  };
  const context: CliContext = {
    startsWakes: true,
    grantsAnyWake: true,
    caller: shellCaller,
    waitEndsOn: ["notice"],
    whileWaiting: (waiting) => onlineWhileWaiting(context, waiting),
    forgetName: (name) => forgetName(context.bus(), context.cwd, name),
    // Asked for when needed, since a hook must succeed even in a folder that has been deleted.
    get cwd() {
      return process.cwd();
    },
    root,
    peer,
    json,
    bus() {
      if (!bus || !isStillThere(bus)) bus = openBus(root, context.cwd);
      return bus;
    },
    openedBus: () => bus,
    permission() {
      return resultOrError(context.bus) instanceof Error ? undefined : seat()?.permission;
    },
    me: () => (me ??= shellSpeaker(context.bus(), peer, context.cwd, seat)),
    checkName: refuseRenamingRun,
    speakAs: (name, alone) => bindShellToName(context.bus(), seat(), context.cwd, name, alone),
    afterOutput,
    emit: (item, render) => output.text(json ? JSON.stringify(item) : render(output.view)),
    progress: (text) => output.progress(text),
    screen: async (draw) =>
      isTerminal(STDOUT) && process.env.TERM !== "dumb"
        ? (await import("./screen.ts")).openScreen(output.view, draw)
        : undefined,
  };
  return context;
}
