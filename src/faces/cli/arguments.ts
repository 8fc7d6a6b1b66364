import { BusError } from "../../errors.ts";
import { didYouMean, quote } from "../../text.ts";
import { type Flag, GLOBAL_FLAGS, labelOf } from "./flags.ts";

/** A command line, taken apart. `problem` is its first mistake: `--json` and `--help` must count even after one. */
export interface Arguments {
  readonly values: Map<Flag, string[]>;
  readonly words: string[];
  problem: string | undefined;
}

/**
 * citty's own parser passes unknown flags, cannot repeat one, and drops a value that starts with `--no-`.
 * Loading `util.parseArgs` would slow every start.
 * Here the word after a flag that takes a value is that value, whatever it looks like.
 */
export function scanArguments(argv: readonly string[], ownFlags: readonly Flag[]): Arguments {
  const flags = [...ownFlags.filter((flag) => !flag.positional), ...GLOBAL_FLAGS];
  const scanned: Arguments = { values: new Map(), words: [], problem: undefined };
  for (let index = 0; index < argv.length; index++) {
    const word = argv[index] as string;
    if (word === "--") return { ...scanned, words: [...scanned.words, ...argv.slice(index + 1)] };
    if (word === "-" || !word.startsWith("-")) {
      scanned.words.push(word);
      continue;
    }
    const equals = word.indexOf("=");
    const typed = equals < 0 ? word : word.slice(0, equals);
    const flag = flags.find(({ name, short }) => typed === `--${name}` || (short && typed === `-${short}`));
    if (!flag) {
      scanned.problem ??= `Unknown flag ${quote(typed)}.${cureForUnknown(typed, flags)}`;
      continue;
    }
    const takesValue = flag.type !== "boolean";
    const value = equals >= 0 ? word.slice(equals + 1) : takesValue ? argv[++index] : "";
    const earlier = scanned.values.get(flag) ?? [];
    if (value === undefined) scanned.problem ??= `${labelOf(flag)} needs a value: ${flag.description}.`;
    else if (!takesValue && equals >= 0) scanned.problem ??= `${labelOf(flag)} takes no value.`;
    else if (takesValue && flag.type !== "array" && earlier.length > 0)
      scanned.problem ??= `${labelOf(flag)} is given twice. Keep one.`;
    else scanned.values.set(flag, [...earlier, value]);
  }
  return scanned;
}

function cureForUnknown(typed: string, flags: readonly Flag[]): string {
  if (!/^(-[a-z]|--[a-z][\w-]*)$/i.test(typed)) return " Put -- before text that starts with a dash.";
  const nearest = didYouMean(typed, typed.startsWith("--") ? flags.map(({ name }) => `--${name}`) : []);
  return nearest || ` The flags are: ${flags.map(labelOf).join(", ")}.`;
}

export function globalValue({ values }: Arguments, name: "root" | "peer" | "json" | "help"): string | undefined {
  return values.get(GLOBAL_FLAGS.find((flag) => flag.name === name) as Flag)?.[0];
}

/** The values of an operation's own flags, with `words` dealt out to its positionals. */
export function assignArguments(
  scanned: Arguments,
  flags: readonly Flag[],
  positionals: readonly string[],
): Map<Flag, string[]> {
  if (scanned.problem) throw usage(scanned.problem);
  const values = new Map([...scanned.values].filter(([flag]) => flags.includes(flag)));
  const words = [...scanned.words];
  for (const field of positionals) {
    const flag = flags.find((each) => each.field === field) as Flag;
    if (words.length > 0) values.set(flag, words.splice(0, flag.type === "array" ? words.length : 1));
  }
  // One word more stands for the flag that would be missing without it.
  const spare = flags.find((flag) => flag.takesSpareWord && flag.required && !values.has(flag));
  if (spare && words.length > 1) throw usage(`Put quotes around the ${spare.name}, since it has spaces.`);
  if (spare && words.length === 1) values.set(spare, words.splice(0));
  const given = [...values.keys()];
  const clash = given.find(
    (flag) => flag.fromFile && given.some((other) => other !== flag && other.field === flag.field),
  );
  if (clash) throw usage(`Give either --${clash.field} or --${clash.name}, not both.`);
  const missing = [...flags]
    .sort((a, b) => Number(b.positional ?? 0) - Number(a.positional ?? 0))
    .find((flag) => flag.required && !given.some(({ field }) => field === flag.field));
  if (words[0] !== undefined)
    throw usage(`Unexpected argument ${quote(words[0])}. ${cureForSurplus(flags, given, missing)}`);
  if (missing)
    throw usage(
      `${labelOf(missing)} is missing: ${missing.description}.${missing.missing ? ` ${missing.missing}.` : ""}`,
    );
  return values;
}

/** A surplus word lacks its flag, or is the rest of a text that lacks its quotes. */
function cureForSurplus(flags: readonly Flag[], given: readonly Flag[], missing: Flag | undefined): string {
  if (missing) return `Did you mean it for ${labelOf(missing)}?`;
  if (given.some(({ value }) => value === "TEXT")) return "Put quotes around text that has spaces.";
  const unused = [...flags, ...GLOBAL_FLAGS].filter(
    (flag) => !flag.positional && flag.type !== "boolean" && !given.includes(flag),
  );
  const quotes = given.length > 0 ? "quotes around text that has spaces, or " : "";
  return `Put ${quotes}its flag before it: ${unused.map(({ name }) => `--${name}`).join(", ")}.`;
}

export function usage(message: string): BusError {
  return new BusError("usage", message);
}
