import ms from "ms";
import * as v from "valibot";
import { isObject } from "../disk/text.ts";

/** How a field appears on a command line. */
export interface FlagHints {
  /** A one-letter alias. */
  short?: string;
  /** What its value is called in help. */
  value?: string;
  /** `-` stands for standard input. */
  stdin?: boolean;
  /** There is also a `--NAME-file FILE`. */
  file?: boolean;
  /** Its value is the path of a file that contains the field's text. */
  fromFile?: boolean;
  /** Only the library can give it. */
  hidden?: boolean;
  /** A word left over on the command line is its value, when it is not given by name. */
  takesSpareWord?: boolean;
  /** Added to the error when it is missing. */
  missing?: string;
}

export function text(description: string, hints: FlagHints = {}): v.GenericSchema<string> {
  return v.pipe(v.string(), v.description(description), v.metadata({ ...hints }));
}

/** A flag that may be repeated, or the last positional. */
export function texts(description: string, hints: FlagHints = {}): v.GenericSchema<string[]> {
  return v.pipe(v.array(v.string()), v.description(description), v.metadata({ ...hints }));
}

export function choice<const T extends readonly string[]>(
  values: T,
  description: string,
  value: string,
): v.GenericSchema<T[number]> {
  return v.pipe(v.picklist(values), v.description(description), v.metadata({ value }));
}

export function toggle(description: string): v.OptionalSchema<v.GenericSchema<boolean>, undefined> {
  return v.optional(v.pipe(v.boolean(), v.description(description)));
}

export function count(description: string, least = 1): v.GenericSchema<number> {
  const problem = `must be a whole number from ${least}`;
  return v.pipe(
    v.number(problem),
    v.integer(problem),
    v.minValue(least, problem),
    v.description(description),
    v.metadata({ value: "N" }),
  );
}

/** `90s`, `10m`, `24h` or `7d`, as milliseconds. A bare number is refused, since people mean different units by it. */
export function duration(description: string): v.GenericSchema<string, number> {
  const toMs = (typed: string): number => (/[a-z]$|^0$/i.test(typed) ? ms(typed as ms.StringValue) : Number.NaN);
  return v.pipe(
    v.string(),
    v.check((typed) => toMs(typed) >= 0, "must be a duration such as 90s, 10m, 24h or 7d"),
    v.transform((typed) => Math.round(toMs(typed))),
    v.description(description),
    v.metadata({ value: "DURATION" }),
  );
}

/** Seconds, as tools take them, given as milliseconds. */
export function seconds(description: string): v.GenericSchema<number> {
  return v.pipe(
    v.number(),
    v.minValue(0),
    v.description(description),
    v.transform((value) => value * 1000),
  );
}

export const subject = text("what it is about, in a few words; -s may be left out", {
  short: "s",
  value: "TEXT",
  takesSpareWord: true,
});
export const fileSubject = v.optional(text("what it is about, in a few words", { short: "s", value: "TEXT" }));
export const body = v.optional(
  text("the text; - reads standard input", { short: "b", value: "TEXT", stdin: true, file: true }),
);
export const recipient = text("a participant, or '#group'", {
  missing: "A shell drops everything after an unquoted #, so quote a group: '#team'",
});

/** What the library lets a program add to a message. */
export const meta = v.optional(
  v.pipe(v.custom<Record<string, unknown>>(isObject, "must be an object"), v.metadata({ hidden: true })),
);
export const hiddenReplyTo = v.optional(text("the message that this continues", { hidden: true }));
