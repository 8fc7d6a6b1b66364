import type { Written } from "../../bus/mail/claims.ts";
import { createView, type View } from "../../operations/text/view.ts";
import { isTerminal, STDERR, STDOUT, writeAll } from "../../system/stdio.ts";

const FLUSH_AT = 64 * 1024;

export function usesColour(fd: number): boolean {
  return !process.env.NO_COLOR && process.env.TERM !== "dumb" && isTerminal(fd);
}

/** `process.stdout` is slow to load, so it is touched only on a terminal, by the verbs that lay out columns. */
export function terminalColumns(): number {
  return (isTerminal(STDOUT) && process.stdout.columns) || Number.POSITIVE_INFINITY;
}

function isStream(value: unknown): value is Iterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value && !Array.isArray(value);
}

/** One JSON document in pieces, so that a list given as a generator is never in memory whole. */
function* jsonPieces(result: object): Generator<string> {
  let separator = "{";
  for (const key of Object.keys(result)) {
    const value: unknown = result[key as keyof typeof result];
    if (value === undefined) continue;
    yield `${separator}${JSON.stringify(key)}:`;
    separator = ",";
    if (isStream(value)) {
      let count = 0;
      for (const item of value) yield (count++ === 0 ? "[" : ",") + JSON.stringify(item);
      yield count === 0 ? "[]" : "]";
    } else yield JSON.stringify(value);
  }
  yield separator === "{" ? "{}" : "}";
}

/** Standard output, which knows how much of what it was given got out. */
export class Output {
  written: Written = "none";
  private progressShown = false;

  get view(): View {
    return createView(usesColour(STDOUT), terminalColumns, () => (isTerminal(STDOUT) && process.stdout.rows) || 24);
  }

  json(result: object): void {
    this.write(jsonPieces(result), "", "\n");
  }

  text(lines: string | Iterable<string>): void {
    this.write(typeof lines === "string" ? [lines] : lines, "\n", "");
  }

  /** A line on a terminal's stderr that the next output wipes. */
  progress(text: string): void {
    if (!isTerminal(STDERR) || process.env.TERM === "dumb") return;
    // Wrapping is off meanwhile, since only one line can be wiped.
    writeAll(STDERR, `\r\u001b[K\u001b[?7l${text}\u001b[?7h`);
    this.progressShown = true;
  }

  clearProgress(): void {
    if (this.progressShown) writeAll(STDERR, "\r\u001b[K");
    this.progressShown = false;
  }

  private write(pieces: Iterable<string>, afterEach: string, atEnd: string): void {
    this.clearProgress();
    const send = (text: string): void =>
      writeAll(STDOUT, text, () => {
        this.written = "some";
      });
    let buffer = "";
    for (const piece of pieces) {
      buffer += piece + afterEach;
      if (buffer.length < FLUSH_AT) continue;
      send(buffer);
      buffer = "";
    }
    send(buffer + atEnd);
  }
}
