// Long bodies, results and notes lie apart from the list, so that reading the list costs the same however long they are.

import { closeSync, openSync } from "node:fs";
import { isInTree, newToken } from "../../disk/disk.ts";
import { readBlock } from "../../disk/lines.ts";
import type { Owner } from "../../disk/owner.ts";
import { publishOnce } from "../../disk/publish.ts";
import { DamagedFile, READ_FLAGS } from "../../disk/read.ts";
import { type Bus, busPath } from "../layout.ts";
import { MAX_BODY_BYTES } from "../mail/message.ts";

const LONGEST_IN_LIST = 200;
export const TEXT_FILE = /^\d{13}-[0-9a-f]{20}$/;

/** The text itself, or where its UTF-8 lies in a file under `texts/`. */
export type StoredText = string | { readonly file: string; readonly start: number; readonly bytes: number };

export function textsPath(bus: Bus, ...parts: string[]): string {
  return busPath(bus, "tasks", "texts", ...parts);
}

export function isStoredText(value: unknown): boolean {
  if (value === undefined || typeof value === "string") return true;
  const { file, start, bytes } = (value ?? {}) as Record<string, number>;
  return TEXT_FILE.test(String(file)) && Number.isSafeInteger(start) && Number.isSafeInteger(bytes);
}

export function readStoredText(bus: Bus, text: Exclude<StoredText, string>): string {
  const path = textsPath(bus, text.file);
  if (!isInTree(bus.disk, path)) throw new DamagedFile(path, "it is missing");
  const fd = openSync(path, READ_FLAGS);
  try {
    const block = readBlock(fd, Math.max(0, text.start), Math.max(0, Math.min(text.bytes, MAX_BODY_BYTES)));
    if (block.length !== text.bytes) throw new DamagedFile(path, "it is cut short");
    return block.toString();
  } finally {
    closeSync(fd);
  }
}

/** The long texts of one change, which share a file. */
export class NewTexts {
  private readonly file = `${Date.now()}-${newToken()}`;
  private readonly texts: string[] = [];
  private bytes = 0;

  /** Undefined for no text. */
  add(given: string | undefined): StoredText | undefined {
    if (!given || given.length <= LONGEST_IN_LIST) return given || undefined;
    // Half a surrogate pair would otherwise join with the next text's, and shift every offset.
    const encoded = Buffer.from(given);
    const place = { file: this.file, start: this.bytes, bytes: encoded.length };
    this.texts.push(encoded.toString());
    this.bytes += encoded.length;
    return place;
  }

  save(bus: Bus, owner: Owner): void {
    if (this.bytes > 0) publishOnce(bus.disk, textsPath(bus, this.file), this.texts.join(""), owner.stage());
  }
}
