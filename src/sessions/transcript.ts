import { closeSync, fstatSync, openSync } from "node:fs";
import { readBlock } from "../disk/lines.ts";
import { READ_FLAGS } from "../disk/read.ts";
import { parseJson } from "../disk/text.ts";
import { resultOrError } from "../errors.ts";

/** Each hook looks, so a notice is found while it is still near the end. */
const TAIL_BYTES = 1024 * 1024;

/** The last entries of a host's transcript, which has one JSON value a line. None if it cannot be read. */
export function latestEntries(path: string): unknown[] {
  const tail = resultOrError(() => readTail(path));
  return tail instanceof Error ? [] : tail.split("\n").map((line) => parseJson(line));
}

function readTail(path: string): string {
  const fd = openSync(path, READ_FLAGS);
  try {
    const { size } = fstatSync(fd);
    const length = Math.min(size, TAIL_BYTES);
    return readBlock(fd, size - length, length).toString();
  } finally {
    closeSync(fd);
  }
}
