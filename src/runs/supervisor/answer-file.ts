import { closeSync, ftruncateSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { flush, flushFile, openForWriting } from "../../disk/disk.ts";
import type { Store } from "../store.ts";

/** A turn's answer so far. It is written as it comes and never emptied first, so that our death loses none of it. */
export class AnswerFile {
  private readonly store: Store;
  private readonly folder: string;
  private readonly fd: number;
  private readonly onFailure: (error: unknown) => void;
  private size = 0;
  /** Bytes of an unfinished line, which lie after `size` until the whole line is added. */
  private previewed = 0;
  private unwritten: string | undefined;
  private hasText = false;
  private isStale = false;

  constructor(store: Store, path: string, onFailure: (error: unknown) => void) {
    this.store = store;
    this.folder = dirname(path);
    this.fd = openForWriting(store, path, 0);
    this.onFailure = onFailure;
  }

  /** The next text that is added replaces what is there. */
  markStale(): void {
    this.isStale = true;
  }

  add(text: string, separator: string): void {
    // Once the rest of the agent's current output has been added.
    if (this.unwritten === undefined) setImmediate(() => this.write());
    if (this.isStale) [this.size, this.unwritten, this.hasText, this.isStale] = [0, "", false, false];
    this.unwritten = (this.unwritten ?? "") + (this.hasText ? separator + text : text);
    this.hasText = true;
  }

  preview(part: Buffer): void {
    this.write();
    const bytes = this.hasText && this.previewed === 0 ? Buffer.concat([Buffer.from("\n"), part]) : part;
    this.writeAt(this.size + this.previewed, bytes);
    this.previewed += bytes.length;
  }

  flush(): void {
    this.write();
    flushFile(this.store, this.fd);
  }

  close(): void {
    this.flush();
    closeSync(this.fd);
    // The file is new, and a power cut could otherwise leave a completed run with no answer.
    flush(this.store, this.folder);
  }

  private write(): void {
    if (this.unwritten === undefined) return;
    const bytes = Buffer.from(this.unwritten);
    this.writeAt(this.size, bytes);
    [this.size, this.previewed, this.unwritten] = [this.size + bytes.length, 0, undefined];
  }

  private writeAt(position: number, bytes: Buffer): void {
    try {
      for (let done = 0; done < bytes.length; )
        done += writeSync(this.fd, bytes, done, bytes.length - done, position + done);
      ftruncateSync(this.fd, position + bytes.length);
    } catch (error) {
      this.onFailure(error);
    }
  }
}
