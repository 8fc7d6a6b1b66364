import { Watcher } from "../../disk/watch.ts";
import { type Bus, busPath, participantPath } from "../layout.ts";
import { latestEvents, tailLog } from "../log.ts";
import { goOnline } from "../participants/online.ts";
import { verifyArtifact } from "./artifacts.ts";
import { findId } from "./ids.ts";
import { type Reader, readFromMailbox } from "./mailbox.ts";
import { isExpired, type Message, readGoodMessage } from "./message.ts";
import { waitForMail } from "./reading.ts";
import { listUnread, mailFolders, newToReader } from "./unread.ts";

type Handle = (message: Message) => unknown;

/**
 * Hands each message to `handle` as it comes, in order, until aborted. Without `keep` it is marked read when that
 * succeeds. Rejects with the handler's failure, leaving that message unread.
 */
export function watchMail(
  bus: Bus,
  reader: Reader,
  handle: Handle,
  { keep, signal }: { keep?: boolean | undefined; signal?: AbortSignal | undefined } = {},
): Promise<void> {
  return (keep ? watchWithoutConsuming : watchAndConsume)(bus, reader, handle, signal);
}

async function watchAndConsume(
  bus: Bus,
  { name, marking }: Reader,
  handle: Handle,
  signal: AbortSignal | undefined,
): Promise<void> {
  const lapsed = new Set<string>();
  const goOffline = goOnline(bus, name);
  try {
    while (!signal?.aborted) {
      const reading = await waitForMail(bus, name, { lapsed, marking }, { signal }).catch((error: unknown) => {
        if (!signal?.aborted) throw error;
      });
      try {
        for (const message of reading?.messages() ?? []) {
          if (signal?.aborted) break;
          await handle(message);
          reading?.markRead();
        }
      } finally {
        reading?.close("none");
      }
    }
  } finally {
    goOffline();
  }
}

/** The participant's own reader may be quicker than we are. The log then tells what it took. */
async function watchWithoutConsuming(
  bus: Bus,
  reader: Reader,
  handle: Handle,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { name } = reader;
  const newEvents = tailLog(bus, latestEvents(bus, 0).end);
  const shown = new Set<string>();
  const watcher = new Watcher(() => [...mailFolders(bus, name), busPath(bus, "log")]);
  try {
    for (; !signal?.aborted; await watcher.sleep(undefined, signal)) {
      const paths = new Map(
        Array.from(newToReader(bus, reader, listUnread(bus, name)), ({ file, path }) => [file, path]),
      );
      for (const event of newEvents()) {
        const id = event.op === "recv" && event.by === name && findId(String(event.id));
        if (id) paths.set(`${id}.json`, participantPath(bus, name, "archive", `${id}.json`));
      }
      for (const file of [...paths.keys()].filter((file) => !shown.has(file)).sort()) {
        const id = findId(file);
        const message = readGoodMessage(paths.get(file) as string) ?? (id && readFromMailbox(bus, name, id));
        if (!message || signal?.aborted) continue;
        shown.add(file);
        if (!isExpired(message)) await handle(verifyArtifact(bus, message));
      }
    }
  } finally {
    watcher.close();
  }
}
