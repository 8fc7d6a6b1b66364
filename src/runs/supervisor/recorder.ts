import { closeSync, constants, fstatSync, ftruncateSync, writeFileSync } from "node:fs";
import { ensureFolder, flushFile, openForWriting } from "../../disk/disk.ts";
import { cut } from "../../text.ts";
import type { AgentEvent } from "../drivers/driver.ts";
import { countEvents, INDEX_ENTRY_BYTES } from "../output.ts";
import type { Run } from "../run.ts";
import { runPaths, type Store } from "../store.ts";

/** Longer prose is split over several events, and a tool's input or result is cut, so that any event fits a page. */
const EVENT_CHARS = 4_000;
const BATCH_CHARS = 32 * 1024;
const BATCH_MS = 10;
/** How long streamed fragments are gathered into one event. */
const GATHER_MS = 200;

/** Writes a turn's events and its answer to the store. */
export class Recorder {
  private readonly store: Store;
  private readonly files: { events: number; index: number; answer: number };
  private readonly onFailure: (error: unknown) => void;
  private count: number;
  private offset: number;
  private lines = "";
  private offsets: number[] = [];
  private gathered: { type: "text" | "thinking"; text: string } | undefined;
  private unwrittenAnswer = "";
  private hasAnswer = false;
  private answerIsStale = false;
  private at = "";
  private batchTimer: ReturnType<typeof setTimeout> | undefined;
  private gatherTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(store: Store, run: Run, onFailure: (error: unknown) => void) {
    const paths = runPaths(store, run.id);
    ensureFolder(store, paths.output);
    const open = (path: string): number => openForWriting(store, path, constants.O_APPEND);
    this.store = store;
    this.onFailure = onFailure;
    this.files = { events: open(paths.events), index: open(paths.index), answer: open(paths.answer(run.turns.length)) };
    this.count = countEvents(store, run.id);
    // The last turn's supervisor may have died in the middle of a write.
    ftruncateSync(this.files.index, this.count * INDEX_ENTRY_BYTES);
    this.offset = fstatSync(this.files.events).size;
  }

  emit(event: AgentEvent): void {
    this.endGathering();
    if (event.type === "text") this.addToAnswer(event.text, "\n");
    if (event.type === "tool_use") this.answerIsStale = true;
    this.record(event);
  }

  stream(type: "text" | "thinking", fragment: string): void {
    if (this.gathered?.type !== type) this.endGathering();
    if (type === "text") this.addToAnswer(fragment, "");
    this.gathered = { type, text: (this.gathered?.text ?? "") + fragment };
    if (this.gathered.text.length >= EVENT_CHARS) this.endGathering();
    else this.gatherTimer ??= setTimeout(() => this.endGathering(), GATHER_MS);
  }

  replaceAnswer(text: string): void {
    this.answerIsStale = true;
    this.addToAnswer(text, "");
  }

  close(): void {
    this.endGathering();
    this.write();
    flushFile(this.store, this.files.answer);
    for (const fd of Object.values(this.files)) closeSync(fd);
  }

  private addToAnswer(text: string, separator: string): void {
    if (this.answerIsStale) {
      ftruncateSync(this.files.answer, 0);
      [this.unwrittenAnswer, this.hasAnswer, this.answerIsStale] = ["", false, false];
    }
    this.unwrittenAnswer += this.hasAnswer ? separator + text : text;
    this.hasAnswer = true;
  }

  private endGathering(): void {
    if (!this.gathered) return;
    clearTimeout(this.gatherTimer);
    this.record(this.gathered);
    this.gathered = this.gatherTimer = undefined;
  }

  private record(event: AgentEvent): void {
    const { text } = event;
    if (text.length <= EVENT_CHARS) {
      this.queue(event);
    } else if (event.type === "tool_use" || event.type === "tool_result") {
      this.queue({ ...event, text: `${cut(text, EVENT_CHARS)}… (${text.length} characters in all)` });
    } else {
      for (let start = 0; start < text.length; ) {
        const piece = cut(text.slice(start), EVENT_CHARS);
        this.queue({ ...event, text: piece });
        start += piece.length;
      }
    }
  }

  private queue(event: AgentEvent): void {
    this.at ||= new Date().toISOString();
    const line = `${JSON.stringify({ index: this.count++, at: this.at, ...event })}\n`;
    this.lines += line;
    this.offsets.push(this.offset);
    this.offset += Buffer.byteLength(line);
    if (this.lines.length >= BATCH_CHARS) this.write();
    else this.batchTimer ??= setTimeout(() => this.write(), BATCH_MS);
  }

  private write(): void {
    clearTimeout(this.batchTimer);
    const index = Buffer.allocUnsafe(this.offsets.length * INDEX_ENTRY_BYTES);
    for (const [entry, offset] of this.offsets.entries()) index.writeDoubleLE(offset, entry * INDEX_ENTRY_BYTES);
    try {
      writeFileSync(this.files.answer, this.unwrittenAnswer);
      // The index goes last, since it is what tells readers that an event exists.
      writeFileSync(this.files.events, this.lines);
      writeFileSync(this.files.index, index);
    } catch (error) {
      this.onFailure(error);
    }
    [this.lines, this.offsets, this.unwrittenAnswer, this.at, this.batchTimer] = ["", [], "", "", undefined];
  }
}
