import { fstatSync, readSync, writeSync } from "node:fs";
import { ignoreCodes, systemCode } from "../errors.ts";
import { sleepSync } from "../sleep.ts";
import { IS_WINDOWS } from "./platform.ts";

export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

export function isTerminal(fd: number): boolean {
  // Agents and scripts give us pipes and files, and need not pay for loading node:tty.
  const stats = ignoreCodes(["EBADF", "EINVAL", "EISDIR"], () => fstatSync(fd));
  if (stats && !stats.isCharacterDevice()) return false;
  const { isatty } = process.getBuiltinModule("node:tty");
  return isatty(fd);
}

/** Repeats a call on a descriptor that whoever started us left in non-blocking mode. */
function whenReady(call: () => number): number {
  for (let pause = 0.05; ; pause = Math.min(pause * 2, 20)) {
    try {
      return call();
    } catch (error) {
      if (systemCode(error) !== "EAGAIN" && systemCode(error) !== "EINTR") throw error;
      sleepSync(pause);
    }
  }
}

/** Returns only once the system has all of `text`, and throws if it cannot: a stream would tell us neither. */
export function writeAll(fd: number, text: string, onProgress?: () => void): void {
  // A Windows console would read our bytes in its own code page. The stream writes characters there, and at once.
  if (IS_WINDOWS && isTerminal(fd)) {
    (fd === STDERR ? process.stderr : process.stdout).write(text);
    onProgress?.();
    return;
  }
  const bytes = Buffer.from(text);
  for (let offset = 0; offset < bytes.length; onProgress?.()) offset += whenReady(() => writeSync(fd, bytes, offset));
}

/** Reads to the end or until `isWhole`, or gives undefined as soon as there is more than `limit` bytes. */
export function readUpTo(fd: number, limit: number, isWhole?: (bytes: Uint8Array) => boolean): Uint8Array | undefined {
  let bytes = new Uint8Array(64 * 1024);
  let length = 0;
  for (let got = 1; got > 0; length += got) {
    if (length > limit) return undefined;
    if (isWhole?.(bytes.subarray(0, length))) break;
    if (length === bytes.length) {
      const larger = new Uint8Array(Math.min(length * 4, limit + 1));
      larger.set(bytes);
      bytes = larger;
    }
    try {
      got = whenReady(() => readSync(fd, bytes, length, bytes.length - length, null));
    } catch (error) {
      // How Windows reports the end of a pipe.
      if (systemCode(error) !== "EOF") throw error;
      got = 0;
    }
  }
  return bytes.subarray(0, length);
}

/** Aborts on Ctrl-C or SIGTERM, for verbs that run until they are stopped and have something to tidy. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"] as const) process.once(name, () => controller.abort());
  return controller.signal;
}
