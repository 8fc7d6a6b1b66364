import { fold } from "../../../bus/participants/names.ts";
import { globalValue, scanArguments } from "../arguments.ts";
import { type Flag, flagsOf, GLOBAL_FLAGS } from "../flags.ts";
import { splitVerb, VERB_GROUPS, VERBS, wordsAfter } from "../verbs.ts";
import { valuesFor } from "./values.ts";

export interface Candidate {
  readonly word: string;
  readonly about?: string;
}

/** Stands in for the word at the cursor, so that the real parser says which field it fills. No argument can contain it. */
const CURSOR = "\0";

async function verbsAfter(family: string, typed: string): Promise<Candidate[]> {
  const words = wordsAfter(family).filter((word) => word.startsWith(typed));
  return Promise.all(
    words.map(async (word) => {
      const verb = `${family} ${word}`.trim();
      return { word, about: VERB_GROUPS[verb] ?? (await VERBS[verb]?.())?.summary };
    }),
  );
}

function flagNames(flags: readonly Flag[]): Candidate[] {
  return flags.flatMap(({ name, description, positional }) =>
    positional ? [] : { word: `--${name}`, about: description },
  );
}

async function possible(before: readonly string[], typed: string, cwd: string): Promise<Candidate[]> {
  const joinedFlag = /^--[\w-]+=/.exec(typed)?.[0] ?? "";
  const { verb, rest } = splitVerb([...before, joinedFlag + CURSOR]);
  const operation = Object.hasOwn(VERBS, verb) ? await VERBS[verb]?.() : undefined;
  const flags = operation ? flagsOf(operation) : [];
  const scanned = scanArguments(rest, flags);
  let field = [...scanned.values].find(([, values]) => values.includes(CURSOR))?.[0];
  if (!field && typed.startsWith("-")) return flagNames([...flags, ...GLOBAL_FLAGS]);
  if (verb.endsWith(CURSOR)) return verbsAfter(verb.slice(0, -CURSOR.length).trim(), typed);
  if (!field && scanned.words.includes(CURSOR)) {
    const positionals = operation?.positionals?.map((name) => flags.find((flag) => flag.field === name)) ?? [];
    const last = positionals.at(-1);
    field = positionals[scanned.words.length - 1] ?? (last?.type === "array" ? last : undefined);
    if (!field) return flagNames([...flags, ...GLOBAL_FLAGS]);
  }
  if (!field) return [];
  const [root, peer] = (["root", "peer"] as const).map((name) => globalValue(scanned, name));
  const values = await valuesFor(verb, field, { root, peer, cwd });
  return values.map((value) => ({ ...value, word: joinedFlag + value.word }));
}

/** What may stand in place of the last of a command's arguments. None means that a file may. */
export async function candidatesFor(args: readonly string[], cwd: string): Promise<Candidate[]> {
  const typed = args.at(-1) ?? "";
  return (await possible(args.slice(0, -1), typed, cwd)).filter(({ word }) => fold(word).startsWith(fold(typed)));
}
