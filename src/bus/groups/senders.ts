// A group's `senders` file has a line of fixed length for each broadcast, so that a backlog is counted without opening it.
// It is only a cache. A line that is missing reads as zero bytes, and whoever meets one fills it in.
import { closeSync, openSync, readSync } from "node:fs";
import { overwriteAt } from "../../disk/publish.ts";
import { READ_FLAGS } from "../../disk/read.ts";
import { bestEffort } from "../../errors.ts";
import { isRegularFile } from "../../system/files.ts";
import { type Bus, groupPath, orderPath } from "../layout.ts";
import { ID_PATTERN } from "../mail/ids.ts";
import { type Message, readGoodMessage } from "../mail/message.ts";
import { fold } from "../participants/names.ts";

const ID_LENGTH = 25;
const LINE_BYTES = ID_LENGTH + " 01234567\n".length;
const BLOCK_LINES = 2_048;
const UNREADABLE = `${"?".repeat(LINE_BYTES - 1)}\n`;

let scratch: Buffer | undefined;

/** How a sender's lines end: with the FNV-1a hash of its name, since names differ in length. */
function endingOf(sender: string): string {
  let hash = 0x811c9dc5;
  for (const byte of Buffer.from(fold(sender))) hash = Math.imul(hash ^ byte, 0x01000193);
  return ` ${(hash >>> 0).toString(16).padStart(8, "0")}\n`;
}

const lineOf = ({ id, from }: Message): string => id + endingOf(from);

function writeLines(bus: Bus, group: string, first: number, lines: Uint8Array): void {
  bestEffort(() => overwriteAt(bus.disk, groupPath(bus, group, "senders"), lines, (first - 1) * LINE_BYTES));
}

/** Call under the group's lock, after linking that number. */
export function noteSender(bus: Bus, group: string, number: number, message: Message): void {
  writeLines(bus, group, number, Buffer.from(lineOf(message)));
}

/** The next call overwrites the result. Undefined when one of these broadcasts has been deleted. */
function readLines(bus: Bus, group: string, first: number, count: number): Buffer | undefined {
  scratch ??= Buffer.allocUnsafeSlow(BLOCK_LINES * LINE_BYTES);
  const lines = scratch.subarray(0, count * LINE_BYTES).fill(0);
  const path = groupPath(bus, group, "senders");
  bestEffort(() => {
    if (!isRegularFile(path)) return;
    const fd = openSync(path, READ_FLAGS);
    try {
      readSync(fd, lines, 0, lines.length, (first - 1) * LINE_BYTES);
    } finally {
      closeSync(fd);
    }
  });
  if (!lines.includes(0)) return lines;
  for (let hole = lines.indexOf(0); hole >= 0; hole = lines.indexOf(0, hole)) {
    const index = Math.floor(hole / LINE_BYTES);
    const source = orderPath(bus, group, first + index);
    const message = readGoodMessage(source);
    if (!message && !isRegularFile(source)) return undefined;
    lines.write(message ? lineOf(message) : UNREADABLE, index * LINE_BYTES, "latin1");
  }
  writeLines(bus, group, first, lines);
  return lines;
}

/**
 * How many of the broadcasts `first` to `last` are from others than `name`, and the newest `most` of those.
 * Undefined when one has been deleted.
 */
export function sentByOthers(
  bus: Bus,
  group: string,
  name: string,
  [first, last]: readonly [number, number],
  most: number,
): { count: number; newest: { file: string; path: string }[] } | undefined {
  const own = endingOf(name);
  const newest = [];
  let count = Math.max(0, last - first + 1);
  for (let end = last; end >= first; end -= BLOCK_LINES) {
    const start = Math.max(first, end - BLOCK_LINES + 1);
    const lines = readLines(bus, group, start, end - start + 1);
    if (!lines) return undefined;
    for (let at = lines.indexOf(own); at >= 0; at = lines.indexOf(own, at + 1)) count--;
    for (let number = end; number >= start && newest.length < most; number--) {
      const line = lines.toString("latin1", (number - start) * LINE_BYTES, (number - start + 1) * LINE_BYTES);
      const id = line.slice(0, ID_LENGTH);
      if (!line.endsWith(own) && ID_PATTERN.test(id))
        newest.push({ file: `${id}.json`, path: orderPath(bus, group, number) });
    }
  }
  return { count, newest };
}
