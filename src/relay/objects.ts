// The parts of a letter that travel through the object store.

import { createHash } from "node:crypto";
import { closeSync, constants, openSync, readSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type ObjectResult, setSha256Backend } from "@nats-io/obj";
import type { Bus } from "../bus/layout.ts";
import { verifyArtifact } from "../bus/mail/artifacts.ts";
import { type Artifact, MAX_BODY_BYTES, type Message } from "../bus/mail/message.ts";
import { projectWorkspace } from "../bus/participants/workspace.ts";
import { MAX_RELAYED_BYTES, outgoingPath } from "../bus/sites/outgoing-files.ts";
import { ensureFolder, flush, flushFile, openForWriting, removeFile, temporaryPath } from "../disk/disk.ts";
import { rename } from "../disk/link.ts";
import { READ_FLAGS } from "../disk/read.ts";
import { BadLetter, type Part } from "./letter.ts";
import { type Server, startReader, TIMEOUT_MS, toWord } from "./server.ts";

/** The longest body, with every byte as a six-character JSON escape, and its subject. */
const MAX_TEXT_BYTES = 6 * MAX_BODY_BYTES + 64 * 1024;

setSha256Backend("native");

/** Names one message to one reader. Both ends derive it, so a letter cannot point at another's objects. */
export function letterKey(to: string, from: string, reader: string | null, id: string): string {
  return [to, from, reader ?? "", id].map(toWord).join("/");
}

async function put(server: Server, key: string, part: Part, data: () => ReadableStream<Uint8Array>): Promise<void> {
  const name = `${key}/${part}`;
  // An earlier try uploaded it. It may be marked as deleted by now, if the letter has been read.
  if (await server.objects.info(name)) return;
  await server.objects.put({ name, options: { max_chunk_size: server.payloadBytes } }, data());
}

function inBlocks(read: (offset: number) => Uint8Array): ReadableStream<Uint8Array> {
  let offset = 0;
  return new ReadableStream({
    pull(controller) {
      const block = read(offset);
      offset += block.length;
      if (block.length > 0) controller.enqueue(block);
      else controller.close();
    },
  });
}

export function putText(server: Server, key: string, { subject, body }: Message): Promise<void> {
  const bytes = Buffer.from(JSON.stringify({ subject, body }));
  return put(server, key, "text", () => inBlocks((offset) => bytes.subarray(offset, offset + server.payloadBytes)));
}

/** False when the file is no longer what was delivered, or is too large. */
export async function putFile(
  server: Server,
  key: string,
  bus: Bus,
  message: Message,
  artifact: Artifact,
): Promise<boolean> {
  if (artifact.bytes > MAX_RELAYED_BYTES) return false;
  // Without a copy, as for what a group passes on, only a file of the project may leave this machine.
  const path = [outgoingPath(bus, message.id), resolve(bus.root, artifact.path)].find(
    (path) =>
      verifyArtifact(bus, { ...message, artifact: { ...artifact, path } }, projectWorkspace(bus.root)).artifact
        ?.status === "ok",
  );
  if (!path) return false;
  const fd = openSync(path, READ_FLAGS);
  const read = (offset: number): Uint8Array => {
    const block = new Uint8Array(Math.min(server.payloadBytes, artifact.bytes - offset));
    return block.subarray(0, readSync(fd, block, 0, block.length, offset));
  };
  try {
    await put(server, key, "file", () => inBlocks(read));
    return true;
  } finally {
    closeSync(fd);
  }
}

/** Hands over each block of an object. False when it is missing, damaged or over `limit`. */
async function get(server: Server, name: string, limit: number, take: (block: Uint8Array) => void): Promise<boolean> {
  const info = await server.objects.info(name);
  if (!info || info.deleted || info.options?.link || !(info.size <= limit)) return false;
  const download = async (): Promise<ObjectResult | null> => {
    const result = await server.objects.get(name);
    // The same failure comes through the stream.
    result?.error.catch(() => {});
    return result;
  };
  const result = await startReader(download, (late) => late?.data.cancel());
  if (!result) return false;
  const reader = result.data.getReader();
  let stalled = false;
  // The client waits for ever for a block that does not come.
  const timer = setTimeout(() => {
    stalled = true;
    reader.cancel().catch(() => {});
  }, 3 * TIMEOUT_MS).unref();
  // A wrong digest fails only the stream. Any other failure rejects `result.error` too, and is thrown from there.
  const next = () => reader.read().catch(() => result.error.then(() => undefined));
  try {
    let size = 0;
    for (let read = await next(); !read?.done; read = await next()) {
      if (!read) return false;
      timer.refresh();
      size += read.value.length;
      if (size > limit) return false;
      take(read.value);
    }
    if (stalled || server.connection.isClosed()) throw new Error("a download stopped halfway");
    return true;
  } finally {
    clearTimeout(timer);
    reader.cancel().catch(() => {});
  }
}

export async function getText(server: Server, key: string): Promise<string> {
  const blocks: Uint8Array[] = [];
  if (await get(server, `${key}/text`, MAX_TEXT_BYTES, (block) => blocks.push(block)))
    return Buffer.concat(blocks).toString();
  throw new BadLetter("its text is missing from the object store, or damaged");
}

/** Downloads the file to the artifact's path. False when it is missing or has another checksum. */
export async function getFile(server: Server, key: string, bus: Bus, artifact: Artifact): Promise<boolean> {
  const [staged, target] = [temporaryPath(bus.disk), resolve(bus.root, artifact.path)];
  const fd = openForWriting(bus.disk, staged, constants.O_EXCL);
  const hash = createHash("sha256");
  try {
    const isWhole = await get(server, `${key}/file`, Math.min(artifact.bytes, MAX_RELAYED_BYTES), (block) => {
      hash.update(block);
      writeFileSync(fd, block);
    });
    if (!isWhole || hash.digest("hex") !== artifact.sha256.toLowerCase()) return false;
    flushFile(bus.disk, fd);
    const folder = ensureFolder(bus.disk, dirname(target));
    rename(staged, target);
    flush(bus.disk, folder);
    return true;
  } finally {
    closeSync(fd);
    removeFile(staged);
  }
}

export async function deleteParts(server: Server, key: string, parts: readonly Part[]): Promise<void> {
  for (const part of parts) await server.objects.delete(`${key}/${part}`);
}
