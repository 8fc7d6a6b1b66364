// Delivered files that travel between sites.

import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { createFile, ensureFolder, flush, flushFile, removeFile } from "../../disk/disk.ts";
import { blocksOf, READ_FLAGS } from "../../disk/read.ts";
import { BusError } from "../../errors.ts";
import { oneLine } from "../../text.ts";
import { type Bus, busPath } from "../layout.ts";
import type { Artifact } from "../mail/message.ts";

export const MAX_RELAYED_BYTES = 100 * 1024 * 1024;

/** The copy of a delivered file that waits for the relay. */
export function outgoingPath(bus: Bus, id: string): string {
  return busPath(bus, "relay", "outgoing", id);
}

/** Copies a file for the relay, which may not run until the original has changed or gone. */
export function keepForRelay(bus: Bus, id: string, { path, bytes }: Artifact): void {
  if (bytes > MAX_RELAYED_BYTES)
    throw new BusError(
      "too_large",
      `${oneLine(path)} is larger than 100 MiB, the most that travels to another site. Put it where both can reach it, and send its address.`,
    );
  const copy = outgoingPath(bus, id);
  const folder = ensureFolder(bus.disk, dirname(copy));
  const source = openSync(resolve(bus.root, path), READ_FLAGS);
  try {
    createFile(bus.disk, copy, "", (fd) => {
      for (const block of blocksOf(source)) writeFileSync(fd, block);
      flushFile(bus.disk, fd);
    });
    flush(bus.disk, folder);
  } catch (error) {
    removeFile(copy);
    throw error;
  } finally {
    closeSync(source);
  }
}
