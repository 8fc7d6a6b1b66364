import { keepWaking, wakeDue } from "../agents/wake/due.ts";
import type { Written } from "../bus/claims.ts";
import { type Identity, identify, refuseRenamingRun, shellSeat } from "../bus/identity.ts";
import type { Bus } from "../bus/layout.ts";
import { findBus, openBus } from "../bus/root.ts";
import { speakFromShell } from "../bus/seats-taking.ts";
import { BusError, explain, orProblem } from "../errors.ts";
import { type Context, type Operation, parseInput } from "../operations/operation.ts";
import { type Arguments, assignArguments, globalValue, scanArguments, usage } from "./arguments.ts";
import { flagsOf, labelOf } from "./flags.ts";
import { toInput } from "./input.ts";
import { Output } from "./output.ts";
import { FAMILIES, splitVerb, VERBS } from "./verbs.ts";

/** Runs one command line, and gives its exit code. */
export async function runCli(argv: readonly string[]): Promise<number> {
  const output = new Output();
  const { verb, rest } = splitVerb(argv);
  let scanned = scanArguments(rest, []);
  try {
    const operation = Object.hasOwn(VERBS, verb) ? await VERBS[verb]?.() : undefined;
    if (!operation) return await runWithoutOperation(verb, rest, scanned, output);
    const flags = flagsOf(operation);
    scanned = scanArguments(rest, flags);
    if (globalValue(scanned, "help") !== undefined) return await showHelp(verb, output);
    const given = toInput(assignArguments(scanned, flags, operation.positionals ?? []));
    const label = (field: string): string => flags.filter((flag) => flag.field === field).map(labelOf)[0] ?? field;
    return await perform(operation, parseInput(operation.input, given, label), scanned, output);
  } catch (thrown) {
    const { code, message } = explain(thrown);
    const help = code === "usage" ? ` See: agent-bus ${Object.hasOwn(VERBS, verb) ? `${verb} ` : ""}--help` : "";
    output.clearProgress();
    (await import("./diagnostics.ts")).reportError(
      new BusError(code, message + help),
      globalValue(scanned, "json") !== undefined,
    );
    return 1;
  }
}

async function runWithoutOperation(
  verb: string,
  rest: readonly string[],
  scanned: Arguments,
  output: Output,
): Promise<number> {
  if (verb === "version" || (verb === "" && (rest.includes("--version") || rest.includes("-v")))) {
    const { VERSION } = await import("../version.ts");
    if (globalValue(scanned, "json") === undefined) output.text(VERSION);
    else output.json({ version: VERSION });
    return 0;
  }
  if (verb !== "" && !Object.hasOwn(FAMILIES, verb)) throw (await import("./unknown-verb.ts")).unknownVerb(verb);
  if (scanned.problem) throw usage(scanned.problem);
  return showHelp(verb, output);
}

async function showHelp(verb: string, output: Output): Promise<number> {
  output.text(await (await import("./help.ts")).helpFor(verb));
  return 0;
}

async function perform(
  operation: Operation,
  input: Record<string, unknown>,
  scanned: Arguments,
  output: Output,
): Promise<number> {
  const settlers: ((written: Written) => void)[] = [];
  const context = cliContext(scanned, output, (settle) => settlers.push(settle));
  let stopWaking: (() => void) | undefined;
  try {
    const pending = operation.run(input, context);
    // Whatever stays a while, a server or a wait, starts the wakes that their senders could not.
    if (pending instanceof Promise) stopWaking = keepWaking(() => findBus(context.root, context.cwd));
    const result = await pending;
    if (result === undefined || result === null) return 0;
    if (context.json) output.json(result);
    else output.text(operation.render(result, output.view, input));
    output.written = "all";
    return operation.exitCode?.(result, input) ?? 0;
  } finally {
    output.clearProgress();
    for (const settle of settlers) settle(output.written);
    stopWaking?.();
    const bus = context.openedBus();
    if (bus) await wakeDue(bus);
  }
}

type CliContext = Context & { openedBus(): Bus | undefined };

function cliContext(scanned: Arguments, output: Output, afterOutput: Context["afterOutput"]): CliContext {
  const [root, peer, json] = [
    globalValue(scanned, "root"),
    globalValue(scanned, "peer"),
    globalValue(scanned, "json") !== undefined,
  ];
  if (root === "") throw usage("--root is empty. Give the folder that holds bus.json.");
  let bus: Bus | undefined;
  let me: Identity | undefined;
  const context: CliContext = {
    face: "cli",
    // Asked for when needed, since a hook must succeed even in a folder that has been deleted.
    get cwd() {
      return process.cwd();
    },
    root,
    peer,
    json,
    bus: () => (bus ??= openBus(root, context.cwd)),
    openedBus: () => bus,
    permission() {
      const found = orProblem(context.bus);
      return found instanceof Error ? undefined : shellSeat(found)?.permission;
    },
    me: () => (me ??= identify(context.bus(), peer, context.cwd)),
    checkName: refuseRenamingRun,
    speakAs: (name, alone) => speakFromShell(context.bus(), context.cwd, name, alone),
    afterOutput,
    emit: (item, render) => output.text(json ? JSON.stringify(item) : render(output.view)),
    progress: (text) => output.progress(text),
  };
  return context;
}
