import { closeSync, fstatSync, lstatSync, openSync, readSync } from "node:fs";
import { ignoreCodes } from "../errors.ts";
import { ABSENT, isRegularFile } from "../system/files.ts";
import { blocksOf, DamagedFile, READ_FLAGS } from "./read.ts";
import { decodeInPieces } from "./text.ts";

const BLOCK_BYTES = 16 * 1024;
const NEWLINE = 10;
const LINE_END = /\r\n|\r|\n/;

function openLines(path: string): number | undefined {
  return isRegularFile(path) ? ignoreCodes(ABSENT, () => openSync(path, READ_FLAGS)) : undefined;
}

export function readBlock(fd: number, start: number, length: number): Buffer {
  const block = Buffer.allocUnsafe(length);
  return block.subarray(0, readSync(fd, block, 0, length, start));
}

/** A line of an append-only file, with the offset just past it. */
interface Line {
  readonly text: string;
  readonly end: number;
}

/** The complete lines of a file from last to first, reading only as far back as they are asked for. */
export function* linesBackward(path: string): Generator<Line> {
  const fd = openLines(path);
  if (fd === undefined) return;
  try {
    let start = fstatSync(fd).size;
    let rest: Buffer = Buffer.alloc(0);
    while (start > 0) {
      const length = Math.min(start, Math.max(BLOCK_BYTES, rest.length));
      start -= length;
      rest = Buffer.concat([readBlock(fd, start, length), rest]);
      for (let last = rest.lastIndexOf(NEWLINE); last >= 0; last = rest.length - 1) {
        const previous = last === 0 ? -1 : rest.lastIndexOf(NEWLINE, last - 1);
        if (previous < 0 && start > 0) break;
        yield { text: rest.toString("utf8", previous + 1, last), end: start + last + 1 };
        rest = rest.subarray(0, previous + 1);
      }
    }
  } finally {
    closeSync(fd);
  }
}

/** The complete lines of a file from byte `offset` on. */
export function* linesForward(path: string, offset = 0): Generator<Line> {
  const fd = openLines(path);
  if (fd === undefined) return;
  try {
    let start = offset;
    let rest: Buffer = Buffer.alloc(0);
    for (;;) {
      const block = readBlock(fd, start + rest.length, Math.max(BLOCK_BYTES, rest.length));
      if (block.length === 0) return;
      rest = Buffer.concat([rest, block]);
      for (let last = rest.indexOf(NEWLINE); last >= 0; last = rest.indexOf(NEWLINE)) {
        start += last + 1;
        yield { text: rest.toString("utf8", 0, last), end: start };
        rest = rest.subarray(last + 1);
      }
    }
  } finally {
    closeSync(fd);
  }
}

/** The lines of a file that people edit, in any of the forms that `readText` takes. A missing file has none. */
export function* textLines(path: string): Generator<string> {
  const fd = openLines(path);
  if (fd === undefined) {
    if (ignoreCodes(ABSENT, () => !lstatSync(path).isFile())) throw new DamagedFile(path, "it is not a regular file");
    return;
  }
  try {
    let rest = "";
    let isAfterReturn = false;
    for (const piece of decodeInPieces(blocksOf(fd, BLOCK_BYTES))) {
      if (piece === undefined) throw new DamagedFile(path, "it is not UTF-8 or UTF-16 text");
      const lines = (isAfterReturn && piece.startsWith("\n") ? piece.slice(1) : piece).split(LINE_END);
      isAfterReturn = piece.endsWith("\r");
      lines[0] = rest + lines[0];
      rest = lines.pop() as string;
      yield* lines;
    }
    yield rest;
  } finally {
    closeSync(fd);
  }
}
