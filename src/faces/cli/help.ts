import { stripVTControlCharacters } from "node:util";
import { type ArgDef, type CommandDef, defineCommand, renderUsage } from "citty";
import { createView, type View } from "../../operations/text/view.ts";
import { width, wrap } from "../../operations/text/width.ts";
import { STDOUT } from "../../system/stdio.ts";
import { VERSION } from "../../version.ts";
import { type Flag, flagsOf, GLOBAL_FLAGS } from "./flags.ts";
import { terminalColumns, usesColour } from "./output.ts";
import { VERB_GROUPS, VERBS, wordsAfter } from "./verbs.ts";

const NARROWEST = 20;
const FIRST_STEPS = ["setup", "status", "ui", "join web", 'send api "The schema changed"', "recv"];

/** The first word of every verb, by what it is for. */
const JOBS: Readonly<Record<string, readonly string[]>> = {
  "GET STARTED": ["setup", "init", "join", "leave", "whoami"],
  "STAY IN CHARGE": ["status", "ui", "stop", "resume"],
  TALK: ["send", "ask", "answer", "deliver", "recv", "wait", "watch", "pending"],
  SHARE: ["list", "state", "group", "board", "hold", "release", "holds"],
  "HAND OUT WORK": ["task", "work", "agents", "wake"],
  "LOOK BACK": ["show", "search", "log"],
  "KEEP IT RUNNING": ["doctor", "gc", "relay", "completion"],
  "FOR HOSTS AND GIT": ["mcp", "hook", "guard"],
};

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
  const name = `agent-bus ${verb}`;
  if (operation) {
    const flags = [...flagsOf(operation), ...GLOBAL_FLAGS];
    return defineCommand({
      meta: { name, description: operation.summary },
      args: Object.fromEntries(flags.map(argOf)),
    });
  }
  return defineCommand({
    meta: { name, description: VERB_GROUPS[verb] },
    subCommands: Object.fromEntries(wordsAfter(verb).map((word) => [word, () => commandFor(`${verb} ${word}`)])),
  });
}

/** citty lists commands under one heading, and there are too many for that. */
async function overview(view: View): Promise<string> {
  const words = wordsAfter("");
  const width = Math.max(...words.map(({ length }) => length));
  const line = async (word: string): Promise<string> =>
    `  ${view.name(word.padStart(width))}    ${VERB_GROUPS[word] ?? (await VERBS[word]?.())?.summary}`;
  const jobs = Object.entries(JOBS).map(async ([job, verbs]) => {
    const lines = await Promise.all(verbs.filter((verb) => words.includes(verb)).map(line));
    return [view.bold(job), ...lines].join("\n");
  });
  return [
    view.dim(`The wire between AI coding agents (agent-bus v${VERSION})`),
    `${view.bold("USAGE")} agent-bus COMMAND [OPTIONS]`,
    ...(await Promise.all(jobs)),
    "Use agent-bus COMMAND --help for more about a command.",
  ].join("\n\n");
}

/** Breaks between words, and continues a description under its own start. */
function wrapBesideLabel(line: string, columns: number): string {
  if (width(line) <= columns) return line;
  const [, label = "", text = ""] = /^(.*\S {4,})?(.*)$/.exec(line) ?? [];
  // The space that ends each line takes no room.
  const lines = wrap(`${text} `, Math.max(NARROWEST, columns - width(label)) + 1).map((each) => each.trimEnd());
  return label + lines.join(`\n${" ".repeat(width(label))}`);
}

/** The help for a verb, for a family such as `group`, or with "" for the whole program. */
export async function helpFor(verb: string, colour = usesColour(STDOUT), columns = terminalColumns()): Promise<string> {
  const operation = await VERBS[verb]?.();
  const usage = verb
    ? (await renderUsage(await commandFor(verb))).replace(/(?:[\w-]+\|){8,}[\w-]+/, "COMMAND [OPTIONS]")
    : await overview(createView(colour));
  const lines = (colour ? usage : stripVTControlCharacters(usage))
    .split("\n")
    .map((line) => wrapBesideLabel(line.trimEnd(), columns));
  const examples = operation?.examples ?? (verb ? [] : FIRST_STEPS);
  const ending =
    examples.length > 0
      ? ["", createView(colour).bold("EXAMPLES"), "", ...examples.map((line) => `  agent-bus ${line}`)]
      : [];
  return [lines.join("\n").trimEnd(), ...ending].join("\n");
}
