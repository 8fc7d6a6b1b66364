import { resolve } from "node:path";
import type * as v from "valibot";
import { type Bus, busPath } from "../../bus/layout.ts";
import { requireSpeaker } from "../../bus/participants/participants.ts";
import { flushesWrites, openBus } from "../../config/which-bus.ts";
import { BusError } from "../../errors.ts";
import {
  type Context,
  type InputSchema,
  type Operation,
  parseInput,
  withoutNulls,
} from "../../operations/operation.ts";
import { shellCaller, shellSeat, speakerOf } from "../../sessions/speaker.ts";
import { exists } from "../../system/files.ts";

let lastOpened: { key: string; bus: Bus } | undefined;

/** Plain JavaScript has no types to stop a value of the wrong kind. */
export function checkText(value: string, what: string): string {
  if (typeof value === "string") return value;
  throw new BusError("invalid_input", `${what} must be a string. See docs/library.md for each function's arguments.`);
}

function open(root: string): Bus {
  const folder = resolve(checkText(root, "The root"));
  const key = `${flushesWrites()} ${folder}`;
  if (lastOpened?.key !== key || !exists(busPath(lastOpened.bus, "format.json")))
    lastOpened = { key, bus: openBus(folder) };
  return lastOpened.bus;
}

/** For a function that acts as nobody. Paths are relative to the root. */
export function onBus(root: string): Context {
  const bus = open(root);
  return {
    cwd: bus.root,
    json: true,
    startsWakes: false,
    waitEndsOn: [],
    caller: shellCaller,
    bus: () => bus,
    me() {
      throw new BusError("no_peer", "This function acts as no participant.");
    },
    afterOutput: (finish) => finish("all"),
    emit() {},
    progress() {},
  };
}

export function asParticipant(root: string, name: string): Context {
  const context = onBus(root);
  const bus = context.bus();
  const me = speakerOf(
    bus,
    requireSpeaker(bus, checkText(name, "The participant's name")),
    "the library",
    () => shellSeat(bus)?.permission,
  );
  return { ...context, me: () => me };
}

/**
 * Runs an operation that has nothing to wait for. `typed` is checked as a command line's words are; `given` is in the
 * form that the operation takes, such as milliseconds for a duration.
 */
export function perform<Schema extends InputSchema, Result>(
  operation: Operation<Schema, Result>,
  context: Context,
  typed: object,
  given: Partial<v.InferOutput<Schema>> = {},
): NonNullable<Result> {
  const input = { ...parseInput(operation.input, withoutNulls(typed)), ...withoutNulls(given) };
  return operation.run(input, context) as NonNullable<Result>;
}
