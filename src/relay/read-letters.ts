// The letters that were read here most recently. A server that was killed forgets its latest acknowledgements, and a
// sender that got no answer sends its last letter again. By then gc may have removed the copy in the archive.

import { dirname } from "node:path";
import type { Bus } from "../bus/layout.ts";
import { relayPath } from "../bus/sites/sites.ts";
import { flush, flushStored } from "../disk/disk.ts";
import { linesForward } from "../disk/lines.ts";
import { rename } from "../disk/link.ts";
import { append } from "../disk/publish.ts";

/** When the newer file has this many lines it replaces the older one. */
const LINES_PER_FILE = 10_000;

function readLines(path: string): Set<string> {
  return new Set([...linesForward(path)].map(({ text }) => text).filter(Boolean));
}

export class ReadLetters {
  private readonly bus: Bus;
  private newer: Set<string>;
  private older: Set<string>;

  constructor(bus: Bus) {
    this.bus = bus;
    this.newer = readLines(relayPath(bus, "read"));
    this.older = readLines(relayPath(bus, "read.old"));
  }

  has(letter: string): boolean {
    return this.newer.has(letter) || this.older.has(letter);
  }

  /** Call before the server is told, since gc may remove the messages from then on. */
  add(letters: readonly string[]): void {
    const { bus } = this;
    const unknown = letters.filter((letter) => !this.has(letter));
    if (unknown.length === 0) return;
    const path = relayPath(bus, "read");
    if (this.newer.size >= LINES_PER_FILE) {
      rename(path, relayPath(bus, "read.old"));
      flush(bus.disk, dirname(path));
      [this.older, this.newer] = [this.newer, new Set()];
    }
    // The first line end closes a line that a full disk or a power cut left unfinished.
    append(bus.disk, path, `\n${unknown.join("\n")}\n`);
    flushStored(bus.disk, path);
    for (const letter of unknown) this.newer.add(letter);
  }
}
