// What failed where nobody was looking: in a hook, a doorbell, a server, a waker or a supervisor.

import { renameSync, statSync } from "node:fs";
import { linesForward } from "../disk/lines.ts";
import { append } from "../disk/publish.ts";
import { isObject, parseJson } from "../disk/text.ts";
import { explain } from "../errors.ts";
import { shorten } from "../text.ts";
import { openPrivateFolder, privatePath } from "./private-store.ts";
import { withoutSecrets } from "./secrets.ts";

export interface FailureSubject {
  /** The root folder of the bus. */
  readonly bus?: string | undefined;
  /** A participant's name or a run's id. */
  readonly who?: string | undefined;
}

export interface Failure extends FailureSubject {
  readonly at: string;
  readonly source: string;
  readonly code: string;
  readonly message: string;
}

const FOLDER = "failures";
/** When the newer file reaches this size it replaces the older one. */
const FILE_BYTES = 64 * 1024;
const MESSAGE_LENGTH = 500;

const newerFile = (): string => privatePath(FOLDER, "newer.jsonl");
const olderFile = (): string => privatePath(FOLDER, "older.jsonl");

/**
 * Records a failure for `doctor --log`. Never throws. `source` says what was running, such as "waker".
 * `error` is what was caught, or a sentence of our own. Never pass mail, a prompt or an agent's output.
 */
export function logFailure(source: string, error: unknown, { bus, who }: FailureSubject = {}): void {
  try {
    const { code, message } = describe(error);
    const safe = shorten(withoutSecrets(message), MESSAGE_LENGTH);
    const failure: Failure = { at: new Date().toISOString(), source, code, message: safe, bus, who };
    append(openPrivateFolder(FOLDER), newerFile(), `${JSON.stringify(failure)}\n`);
    if (statSync(newerFile()).size >= FILE_BYTES) renameSync(newerFile(), olderFile());
  } catch {
    // A sandbox or a full disk refuses the log too, and there is nowhere else to report that.
  }
}

/** For a step that the rest can do without. */
export function logIfFails(source: string, action: () => unknown, subject?: FailureSubject): void {
  try {
    action();
  } catch (error) {
    logFailure(source, error, subject);
  }
}

function describe(error: unknown): { code: string; message: string } {
  if (typeof error === "string") return { code: "failed", message: error };
  // A parser's message quotes its input, which may be mail.
  if (error instanceof SyntaxError) return { code: "internal", message: "Some input could not be parsed." };
  return explain(error);
}

/** Oldest first. */
export function readFailures(): Failure[] {
  return [...linesForward(olderFile()), ...linesForward(newerFile())]
    .map(({ text }) => parseJson(text))
    .filter(isFailure);
}

function isFailure(line: unknown): line is Failure {
  return isObject(line) && [line.at, line.source, line.code, line.message].every((field) => typeof field === "string");
}
