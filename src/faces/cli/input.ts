import { closeSync, openSync } from "node:fs";
import { MAX_BODY_BYTES, textTooLarge } from "../../bus/mail/message.ts";
import { cannotRead } from "../../disk/read.ts";
import { decodeText } from "../../disk/text.ts";
import { BusError } from "../../errors.ts";
import { readUpTo, STDIN } from "../../system/stdio.ts";
import { oneLine } from "../../text.ts";
import type { Flag } from "./flags.ts";

/** UTF-16 takes two bytes where the limit counts one. The exact limit is checked on the text. */
const MAX_INPUT_BYTES = 2 * MAX_BODY_BYTES + 2;

/** Turns the words of a command line into an operation's input. */
export function toInput(values: ReadonlyMap<Flag, string[]>): Record<string, unknown> {
  return Object.fromEntries([...values].map(([flag, words]) => [flag.field, toValue(flag, words)]));
}

function toValue(flag: Flag, words: string[]): unknown {
  const [word = ""] = words;
  if (flag.type === "boolean") return true;
  if (flag.type === "array") return words;
  if (flag.type === "number") return /^-?\d+(\.\d+)?$/.test(word) ? Number(word) : word;
  if (word === "-" && (flag.stdin || flag.fromFile)) return readTextFrom(STDIN, "Standard input");
  return flag.fromFile ? readTextFile(word) : word;
}

/** A file means the same whichever editor saved it; standard input is the way to send bytes as they are. */
function readTextFile(path: string): string {
  let fd: number | undefined;
  try {
    fd = openSync(path, "r");
    return readTextFrom(fd, oneLine(path)).replaceAll("\r\n", "\n");
  } catch (error) {
    throw cannotRead(path, error);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function readTextFrom(fd: number, source: string): string {
  const bytes = readUpTo(fd, MAX_INPUT_BYTES);
  if (!bytes) throw textTooLarge();
  const text = decodeText(bytes);
  if (text !== undefined) return text;
  throw new BusError(
    "invalid_input",
    `${source} is not UTF-8 or UTF-16 text. Save it as UTF-8, or hand the file over with: agent-bus deliver`,
  );
}
