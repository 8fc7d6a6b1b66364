import { stripVTControlCharacters } from "node:util";
import { type ArgDef, type CommandDef, defineCommand, renderUsage } from "citty";
import { createView } from "../operations/view.ts";
import { STDOUT } from "../stdio.ts";
import { VERSION } from "../version.ts";
import { type Flag, flagsOf, GLOBAL_FLAGS } from "./flags.ts";
import { usesColour } from "./output.ts";
import { FAMILIES, VERBS, wordsAfter } from "./verbs.ts";

const FIRST_STEPS = ["init", "join web", 'send api -s "The schema changed"', "recv"];

function argOf({ name, positional, type, description, required, short, value, fallback }: Flag): [string, ArgDef] {
  const shared = {
    description: fallback === undefined ? description : `${description} (default ${fallback})`,
    required: required ?? false,
  };
  if (positional) return [type === "array" ? `${name}…` : name, { ...shared, type: "positional" }];
  return [
    name,
    type === "boolean"
      ? { ...shared, type, alias: short }
      : { ...shared, type: "string", alias: short, valueHint: value },
  ];
}

async function commandFor(verb: string): Promise<CommandDef> {
  const operation = await VERBS[verb]?.();
  const name = `agent-bus ${verb}`.trim();
  if (operation) {
    const flags = [...flagsOf(operation), ...GLOBAL_FLAGS];
    return defineCommand({
      meta: { name, description: operation.summary },
      args: Object.fromEntries(flags.map(argOf)),
    });
  }
  return defineCommand({
    meta: {
      name,
      description: FAMILIES[verb] ?? "The wire between AI coding agents",
      version: verb ? undefined : VERSION,
    },
    subCommands: Object.fromEntries(wordsAfter(verb).map((word) => [word, () => commandFor(`${verb} ${word}`.trim())])),
  });
}

/** The help for a verb, for a family such as `group`, or with "" for the whole program. */
export async function helpFor(verb: string, colour = usesColour(STDOUT)): Promise<string> {
  const operation = await VERBS[verb]?.();
  const usage = (await renderUsage(await commandFor(verb))).replace(/(?:[\w-]+\|){8,}[\w-]+/, "COMMAND [OPTIONS]");
  const lines = (colour ? usage : stripVTControlCharacters(usage)).split("\n").map((line) => line.trimEnd());
  const examples = operation?.examples ?? (verb ? [] : FIRST_STEPS);
  const ending =
    examples.length > 0
      ? ["", createView(colour).bold("EXAMPLES"), "", ...examples.map((line) => `  agent-bus ${line}`)]
      : [];
  return [lines.join("\n").trimEnd(), ...ending].join("\n");
}
