import { closeSync, openSync, statSync } from "node:fs";
import { linesForward, readBlock } from "../disk/lines.ts";
import { parseJson } from "../disk/text.ts";
import { pathOf } from "../system/files.ts";
import type { AgentEvent } from "./drivers/driver.ts";
import type { Run } from "./run.ts";
import { runPaths, type Store } from "./store.ts";

/** Entry N of the index is the offset of event N, so any page costs the same to find. */
export const INDEX_ENTRY_BYTES = 8;

export interface Piece extends AgentEvent {
  /** Its text goes on from that of the event before, with no break between. */
  readonly continues?: true;
}

export interface StoredEvent extends Piece {
  readonly index: number;
  readonly at: string;
}

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

function readBytes(path: string, start: number, length: number): Buffer {
  const fd = openSync(path, "r");
  try {
    return readBlock(fd, start, length);
  } finally {
    closeSync(fd);
  }
}

export function countEvents(store: Store, id: string): number {
  return Math.floor(sizeOf(runPaths(store, id).index) / INDEX_ENTRY_BYTES);
}

interface Page {
  readonly events: StoredEvent[];
  readonly nextIndex: number;
  /** How many events follow this page. */
  readonly remaining: number;
}

/** Events from `since` on: at most `limit` and about `maxChars`, but at least one if there is any. */
export function readEvents(store: Store, id: string, since: number, limit: number, maxChars: number): Page {
  const paths = runPaths(store, id);
  const count = countEvents(store, id);
  if (since >= count) return { events: [], nextIndex: count, remaining: 0 };
  const events: StoredEvent[] = [];
  const offset = readBytes(paths.index, since * INDEX_ENTRY_BYTES, INDEX_ENTRY_BYTES).readDoubleLE();
  const end = Math.min(count, since + limit);
  let nextIndex = since;
  let chars = 0;
  for (const { text } of linesForward(paths.events, offset)) {
    chars += text.length;
    if (nextIndex >= end || (chars > maxChars && events.length > 0)) break;
    // A supervisor that was killed may have left a line that it never indexed.
    const event = parseJson(text) as StoredEvent | undefined;
    if (event?.index !== nextIndex) continue;
    events.push(event);
    nextIndex++;
  }
  // A power cut can keep the index and lose the events.
  if (events.length === 0) nextIndex = count;
  return { events, nextIndex, remaining: count - nextIndex };
}

export interface Answer {
  readonly text: string;
  /** Set when `text` is only the start: the file that has all of it. */
  readonly textFile?: string;
}

/** The start of a file, and its path when there is more. */
function readStart(path: string, maxBytes: number): Answer {
  const size = sizeOf(path);
  if (size === 0) return { text: "" };
  const bytes = readBytes(path, 0, Math.min(size, maxBytes));
  // Streaming leaves out a character that the cut has split.
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes, { stream: true });
  return size > maxBytes ? { text, textFile: path } : { text };
}

/** The final text of a turn, by default the latest. Turns are numbered from 1. */
export function readAnswer(store: Store, run: Run, maxBytes: number, turn = run.turns.length): Answer {
  return readStart(runPaths(store, run.id).answer(turn), maxBytes);
}

export function promptPath(store: Store, id: string, turn: number): string {
  return pathOf(runPaths(store, id).output, `prompt-${turn}.txt`);
}

/** Empty for a turn that release 0.1 ran. */
export function readPrompt(store: Store, run: Run, maxBytes: number, turn: number): Answer {
  return readStart(promptPath(store, run.id, turn), maxBytes);
}
