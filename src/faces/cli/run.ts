import { BusError, explain } from "../../errors.ts";
import { isTerminal, STDOUT } from "../../system/stdio.ts";
import { type Arguments, globalValue, scanArguments, usage } from "./arguments.ts";
import { flagsOf } from "./flags.ts";
import { Output } from "./output.ts";
import { splitVerb, VERB_GROUPS, VERBS } from "./verbs.ts";

/** Runs one command line, and gives its exit code. */
export async function runCli(argv: readonly string[]): Promise<number> {
  const output = new Output();
  const { verb, rest } = splitVerb(argv);
  let scanned: Arguments | undefined;
  try {
    const operation = Object.hasOwn(VERBS, verb) ? await VERBS[verb]?.() : undefined;
    if (!operation) return await runWithoutOperation(verb, rest, output);
    const flags = flagsOf(operation);
    scanned = scanArguments(rest, flags);
    if (globalValue(scanned, "help") !== undefined) return await showHelp(verb, output);
    // Loaded late, since --version and --help need nothing of the bus.
    return await (await import("./perform.ts")).perform(operation, flags, scanned, output);
  } catch (thrown) {
    const { code, message } = explain(thrown);
    const help = code === "usage" ? ` See: agent-bus ${Object.hasOwn(VERBS, verb) ? `${verb} ` : ""}--help` : "";
    output.clearProgress();
    (await import("./diagnostics.ts")).reportError(
      new BusError(code, message + help),
      globalValue(scanned ?? scanArguments(rest, []), "json") !== undefined,
    );
    return 1;
  }
}

async function runWithoutOperation(verb: string, rest: readonly string[], output: Output): Promise<number> {
  const scanned = scanArguments(rest, []);
  if (verb === "version" || (verb === "" && (rest.includes("--version") || rest.includes("-v")))) {
    const { VERSION } = await import("../../version.ts");
    if (globalValue(scanned, "json") === undefined) output.text(VERSION);
    else output.json({ version: VERSION });
    return 0;
  }
  if (verb !== "" && !Object.hasOwn(VERB_GROUPS, verb)) throw (await import("./unknown-verb.ts")).unknownVerb(verb);
  if (scanned.problem) throw usage(scanned.problem);
  const isBare = verb === "" && globalValue(scanned, "help") === undefined && isTerminal(STDOUT);
  if (isBare && (await import("../../config/which-bus.ts")).findBus(globalValue(scanned, "root"), process.cwd()))
    return runCli(["status", ...rest]);
  return showHelp(verb, output);
}

async function showHelp(verb: string, output: Output): Promise<number> {
  output.text(await (await import("./help.ts")).helpFor(verb));
  return 0;
}
