import * as v from "valibot";
import type { Bus } from "../bus/layout.ts";
import type { Written } from "../bus/mail/claims.ts";
import type { Speaker } from "../bus/participants/speaker.ts";
import type { Workspace } from "../bus/participants/workspace.ts";
import { BusError } from "../errors.ts";
import type { Permission } from "../permission.ts";
import type { HostWaits } from "../sessions/host.ts";
import type { CallerKind } from "../sessions/speaker.ts";
import { didYouMean, inWords, oneLine, quote, shorten } from "../text.ts";
import type { View } from "./text/view.ts";

/** What a face lends to an operation. An operation asks for what it needs, never for which face this is. */
export interface Context {
  readonly cwd: string;
  /** The `--root` and `--peer` that were given, if any. */
  readonly root?: string | undefined;
  readonly peer?: string | undefined;
  /** Whether the caller reads JSON and not text. */
  readonly json: boolean;
  /** Aborts when the caller cancels or goes away. */
  readonly signal?: AbortSignal | undefined;
  /** The most characters that one result should have; absent where there is no limit. */
  readonly pageSize?: number | undefined;
  /** The mode of the caller's host session, where its host tells it. No run that it starts or wakes has more. */
  permission?(): Permission | undefined;
  /** Throws when there is no bus. */
  bus(): Bus;
  /** Who is speaking. Throws when nobody is. */
  me(): Speaker;
  /** Absent for a caller that may use any folder. */
  workspace?(): Workspace;
  /** Whether a send may start the wakes that it calls for, and says how its message will arrive. */
  readonly startsWakes: boolean;
  /** Whether the caller may grant a wake that edits, or that other sites can start. */
  readonly grantsAnyWake?: boolean;
  /** What is calling. participants/who-may.ts says what each may not do. */
  caller(): CallerKind;
  /** What ends a wait for an answer early: a notice that none is coming, or an ask to the caller. */
  readonly waitEndsOn: readonly ("notice" | "ask")[];
  /** For a model: how its host treats a call that blocks, and whether mail will start a turn once this one has ended. */
  readonly waits?: HostWaits & { willRing(): boolean; isSubagent(): boolean };
  /** Shows the caller as online while it waits, where it is not so already. */
  whileWaiting?<T>(waiting: Promise<T>): Promise<T>;
  /** Throws unless the caller may take that name. */
  checkName?(name: string): void;
  /** Makes `name`, which has joined, the caller's own. Gives any other names that share its place. */
  speakAs?(name: string, alone: boolean): string[];
  /** Undoes `speakAs`, for a name that has left. */
  forgetName?(name: string): void;
  /** Calls `finish` once the result has been written out, or has failed to be. This is when mail is marked read. */
  afterOutput(finish: (written: Written) => void): void;
  /** Writes out one item of a stream. It is out once the result has resolved. */
  emit(item: unknown, render: (view: View) => string): unknown;
  /** Says what is taking time. */
  progress(text: string): void;
  /** Takes over the caller's terminal to show what `draw` gives. Undefined where there is none. */
  screen?(draw: (view: View) => readonly string[]): Promise<Screen | undefined>;
}

export interface Screen {
  redraw(): void;
  close(): void;
}

export type InputSchema = v.StrictObjectSchema<v.ObjectEntries, undefined>;

/** One action. Its flags, help and panel route all derive from this. */
export interface Operation<Schema extends InputSchema = InputSchema, Result = unknown> {
  readonly summary: string;
  readonly examples: readonly string[];
  readonly input: Schema;
  /** The fields given by position on a command line. An array takes the rest. */
  readonly positionals?: readonly string[];
  /** A list in the result may be a generator, which is written out as it runs. Undefined writes nothing. */
  run(input: v.InferOutput<Schema>, context: Context): Result | Promise<Result>;
  /** Text for a person, as whole lines without the last line end. */
  render(result: NonNullable<Result>, view: View, input: v.InferOutput<Schema>): string | Iterable<string>;
  /** Whether it may run for a long time with this input: a server, or a wait. */
  stays?(input: v.InferOutput<Schema>): boolean;
  /** Whether it only looks with this input, and so starts no wake that is due either. */
  startsNothing?(input: v.InferOutput<Schema>): boolean;
  exitCode?(result: NonNullable<Result>, input: v.InferOutput<Schema>): number;
}

export function defineOperation<Schema extends InputSchema, Result>(
  operation: Operation<Schema, Result>,
): Operation<Schema, Result> {
  return operation;
}

/** An operation as a model calls it. */
export interface Tool<Schema extends InputSchema = InputSchema> {
  readonly name: string;
  readonly description: string;
  /** `adds` changes the bus and loses nothing; `launches` starts programs that may do anything. */
  readonly effect: "reads" | "adds" | "destroys" | "launches";
  readonly input: Schema;
  /** Result fields that say something even when empty. */
  readonly keeps?: readonly string[];
  /** The result contains other participants' words, and is labelled so. */
  readonly quotesPeers?: boolean;
  run(input: v.InferOutput<Schema>, context: Context): unknown;
}

export function defineTool<Schema extends InputSchema>(tool: Tool<Schema>): Tool<Schema> {
  return tool;
}

export const TIMED_OUT = 124;

/** Checks input from any face. `label` spells a field as the caller knows it, such as `--reply-to`. */
export function parseInput<Schema extends InputSchema>(
  schema: Schema,
  input: unknown,
  label = (field: string): string => `"${field}"`,
): v.InferOutput<Schema> {
  const parsed = v.safeParse(schema, input, {
    abortEarly: true,
    message: ({ expected }) => `must be ${inWords(expected)}`,
  });
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  const field = v.getDotPath(issue) ?? "";
  const fields = Object.keys(schema.entries);
  const fail = (message: string): BusError => new BusError("invalid_input", message);
  if (!field) throw fail(`The arguments must be an object with these fields: ${fields.join(", ")}.`);
  const unknown = (name: string): string =>
    `There is no argument ${quote(name)}.${didYouMean(name, fields)} The arguments are: ${fields.join(", ") || "none"}.`;
  if (issue.type === "strict_object" && issue.expected === "never") throw fail(unknown(field));
  const entry = schema.entries[field];
  const about = entry && describe(entry);
  if (issue.input === undefined) {
    // It was most likely given under another name.
    const stray = Object.keys(input as object).find((name) => !fields.includes(name));
    throw fail(`${label(field)} is missing${about ? `: ${about}` : ""}.${stray ? ` ${unknown(stray)}` : ""}`);
  }

  const asText = issue.type === "number" && typeof issue.input === "string" && /^\d+$/.test(issue.input);
  const given = oneLine(shorten(JSON.stringify(issue.input) ?? "", 100));
  throw fail(`${label(field)} ${issue.message}, not ${asText ? "the text " : ""}${given}.`);
}

/** Some models send null for an argument that they mean to leave out. */
export function withoutNulls(input: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null && value !== undefined));
}

/** The schema inside `optional`, which carries the type, description and metadata. */
export function unwrap(schema: v.ObjectEntries[string]): v.GenericSchema {
  return ("wrapped" in schema ? schema.wrapped : schema) as v.GenericSchema;
}

export function describe(schema: v.ObjectEntries[string]): string | undefined {
  return v.getDescription(unwrap(schema)) ?? v.getDescription(schema as v.GenericSchema);
}
