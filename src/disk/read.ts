import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { BusError, ignoreCodes, systemCode } from "../errors.ts";
import { ABSENT, exists, retryWhileFileInUse } from "../system/files.ts";
import { oneLine } from "../text.ts";
import { decodeText, isObject, parseJson } from "./text.ts";

/** Room for the largest message: a 10 MiB body in which every byte needs a six-character JSON escape. */
const MAX_FILE_BYTES = 64 * 1024 * 1024;
const scratch = Buffer.allocUnsafeSlow(64 * 1024);
/** A symlink in a cloned repository could lead anywhere, and a FIFO would block us. */
export const READ_FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);
/** The file is there but cannot be understood. Never the same as a missing or an empty file. */
export class DamagedFile extends BusError {
  readonly path: string;
  readonly problem: string;

  constructor(path: string, problem: string) {
    super("damaged", `${path} is damaged: ${problem}. Correct it by hand, or run: agent-bus doctor --fix`);
    this.path = path;
    this.problem = problem;
  }
}

/** Runs `read`, and gives undefined in place of a file that is damaged, so that it does not block the rest. */
export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof DamagedFile) return undefined;
    throw error;
  }
}

/** Gives undefined for a missing file, and throws DamagedFile for anything that is not a regular text file. */
export function readText(path: string): string | undefined {
  let fd: number | undefined;
  try {
    fd = retryWhileFileInUse(() => openSync(path, READ_FLAGS));
    const text = decodeText(readAll(fd, path));
    if (text === undefined) throw new DamagedFile(path, "it is not UTF-8 or UTF-16 text");
    return text;
  } catch (error) {
    const code = systemCode(error);
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    if (["ELOOP", "EISDIR", "ESPIPE", "ENXIO"].includes(code ?? ""))
      throw new DamagedFile(path, "it is not a regular file");
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** A JSON object that nobody edits by hand. Undefined when it is missing or damaged. */
export function readObject(path: string): Record<string, unknown> | undefined {
  const value = parseJson(unlessDamaged(() => readText(path)));
  return isObject(value) ? value : undefined;
}

/** Words the failure to read a file that the user named. Any other error stays as it is. */
export function cannotRead(path: string, error: unknown): unknown {
  const code = systemCode(error);
  if (!code) return error;
  return new BusError(
    "not_a_file",
    `Cannot read ${oneLine(path)} (${code === "ENOENT" ? "no such file" : code}). Check the path.`,
  );
}

/** The first bytes of a file, for a hint that may be wrong. Empty for anything but a regular file. */
export function readHead(path: string): string {
  if (!exists(path)) return "";
  const fd = ignoreCodes([...ABSENT, "ELOOP", "ENXIO"], () => retryWhileFileInUse(() => openSync(path, READ_FLAGS)));
  if (fd === undefined) return "";
  try {
    return scratch.toString(
      "latin1",
      0,
      ignoreCodes(["EISDIR", "ESPIPE"], () => readSync(fd, scratch, 0, 256, 0)) ?? 0,
    );
  } finally {
    closeSync(fd);
  }
}

/** The rest of an open file, piece by piece. Each piece is overwritten by the next. */
export function* blocksOf(fd: number, blockBytes = 1 << 20): Generator<Uint8Array> {
  const block = new Uint8Array(blockBytes);
  for (let got = readSync(fd, block); got > 0; got = readSync(fd, block)) yield block.subarray(0, got);
}

function readAll(fd: number, path: string): Uint8Array {
  let length = readSync(fd, scratch, 0, scratch.length, 0);
  if (length < scratch.length) return scratch.subarray(0, length);
  const { size } = fstatSync(fd);
  if (size > MAX_FILE_BYTES) throw new DamagedFile(path, "it is larger than 64 MiB");
  const bytes = new Uint8Array(Math.max(size, length));
  bytes.set(scratch);
  for (let got = 1; got > 0 && length < size; length += got) got = readSync(fd, bytes, length, size - length, length);
  return bytes.subarray(0, length);
}
