import { closeSync, constants, fstatSync, ftruncateSync, writeFileSync } from "node:fs";
import { ensureFolder, openForWriting } from "../../disk/disk.ts";
import { BusError } from "../../errors.ts";
import { cut } from "../../text.ts";
import type { AgentEvent } from "../drivers/driver.ts";
import { countEvents, INDEX_ENTRY_BYTES, type Piece } from "../output.ts";
import type { Run } from "../run.ts";
import { runPaths, type Store } from "../store.ts";
import { AnswerFile } from "./answer-file.ts";

/** Longer prose is split over several events, and a tool's input or result is cut, so that any event fits a page. */
const EVENT_CHARS = 4_000;
const BATCH_CHARS = 32 * 1024;
const BATCH_MS = 10;
/** How long streamed fragments are gathered into one event. */
const GATHER_MS = 200;
/** An event costs about 80 bytes besides its text, so past this many in a turn, lines are gathered too. */
const SINGLE_EVENTS = 2_000;
/** Twice what the agent may print, since JSON spells some characters out. */
const MAX_STORED_BYTES = 512 * 1024 * 1024;

/** Writes a turn's events and its answer to the store. */
export class Recorder {
  readonly answer: AnswerFile;
  private readonly files: { events: number; index: number };
  private readonly onFailure: (error: unknown) => void;
  private readonly start: { count: number; offset: number };
  private count: number;
  private offset: number;
  private lines = "";
  private offsets: number[] = [];
  private gathered: Piece | undefined;
  /** The type of the last event, if it was streamed. */
  private streaming: AgentEvent["type"] | undefined;
  private at = "";
  private batchTimer: ReturnType<typeof setTimeout> | undefined;
  private gatherTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(store: Store, run: Run, onFailure: (error: unknown) => void) {
    const paths = runPaths(store, run.id);
    ensureFolder(store, paths.output);
    const open = (path: string): number => openForWriting(store, path, constants.O_APPEND);
    this.answer = new AnswerFile(store, paths.answer(run.turns.length), onFailure);
    this.onFailure = onFailure;
    this.files = { events: open(paths.events), index: open(paths.index) };
    this.count = countEvents(store, run.id);
    // The last turn's supervisor may have died in the middle of a write.
    ftruncateSync(this.files.index, this.count * INDEX_ENTRY_BYTES);
    this.offset = fstatSync(this.files.events).size;
    this.start = { count: this.count, offset: this.offset };
  }

  emit(event: AgentEvent): void {
    const { type, text } = event;
    if (type === "text") this.answer.add(text, "\n");
    if (type === "tool_use") this.answer.markStale();
    this.streaming = undefined;
    const isProse = type === "text" || type === "thinking" || type === "log";
    if (isProse && this.count - this.start.count >= SINGLE_EVENTS) this.gather(type, text, "\n");
    else {
      this.endGathering();
      this.record(event);
    }
  }

  stream(type: "text" | "thinking", fragment: string): void {
    if (type === "text") this.answer.add(fragment, "");
    this.gather(type, fragment, "");
    this.streaming = type;
  }

  close(): void {
    this.answer.close();
    this.endGathering();
    this.write();
    for (const fd of Object.values(this.files)) closeSync(fd);
  }

  private gather(type: AgentEvent["type"], text: string, separator: string): void {
    if (this.gathered?.type !== type) this.endGathering();
    this.gathered = this.gathered
      ? { ...this.gathered, text: this.gathered.text + separator + text }
      : { type, text, ...(this.streaming === type && { continues: true }) };
    if (this.gathered.text.length >= EVENT_CHARS) this.endGathering();
    else this.gatherTimer ??= setTimeout(() => this.endGathering(), GATHER_MS);
  }

  private endGathering(): void {
    if (!this.gathered) return;
    clearTimeout(this.gatherTimer);
    this.record(this.gathered);
    this.gathered = this.gatherTimer = undefined;
  }

  private record(event: Piece): void {
    const { text } = event;
    if (text.length <= EVENT_CHARS) {
      this.queue(event);
    } else if (event.type === "tool_use" || event.type === "tool_result") {
      this.queue({ ...event, text: `${cut(text, EVENT_CHARS)}… (${text.length} characters in all)` });
    } else {
      for (let start = 0; start < text.length; ) {
        const piece = cut(text.slice(start), EVENT_CHARS);
        this.queue({ ...event, text: piece, ...(start > 0 && { continues: true }) });
        start += piece.length;
      }
    }
  }

  private queue(event: Piece): void {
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
      if (this.offset - this.start.offset > MAX_STORED_BYTES)
        throw new BusError("too_large", "The agent's output took over 512 MiB to store. Have it write to files.");
      // The index goes last, since it is what tells readers that an event exists.
      writeFileSync(this.files.events, this.lines);
      writeFileSync(this.files.index, index);
    } catch (error) {
      this.onFailure(error);
    }
    [this.lines, this.offsets, this.at, this.batchTimer] = ["", [], "", undefined];
  }
}
