import type { JsMsg } from "@nats-io/jetstream";
import type { Bus } from "../bus/layout.ts";
import { inboxFiles, isArchived } from "../bus/mail/mailbox.ts";
import { isEndedRun } from "../bus/participants/ended-runs.ts";
import type { Part } from "./letter.ts";
import { deleteParts } from "./objects.ts";
import { ReadLetters } from "./read-letters.ts";
import { type Server, TIMEOUT_MS } from "./server.ts";

const BATCH = 200;

interface PlacedLetter {
  readonly id: string;
  readonly from: string;
  readonly readers: readonly string[];
  readonly key: string;
  readonly parts: readonly Part[];
}

/** With the sender, so that another sender's message with the same id is not taken for a repeat. */
const lineOf = ({ key, from }: Pick<PlacedLetter, "key" | "from">): string => `${key} ${from}`;

/** The letters that are on this disk and not yet read. The server keeps each until it is acknowledged. */
export class Acknowledgements {
  private readonly bus: Bus;
  private readonly server: Server;
  private readonly read: ReadLetters;
  /** By the subject that acknowledges it, which is all that we keep of the server's message. */
  private readonly unread = new Map<string, PlacedLetter>();

  constructor(bus: Bus, server: Server) {
    this.bus = bus;
    this.server = server;
    this.read = new ReadLetters(bus);
  }

  wasRead(key: string, from: string): boolean {
    return this.read.has(lineOf({ key, from }));
  }

  expect(letter: JsMsg, placed: PlacedLetter): void {
    this.unread.set((letter as JsMsg & { reply: string }).reply, placed);
  }

  ids(): string[] {
    return [...this.unread.values()].map(({ id }) => id);
  }

  /** Acknowledges every letter that no reader is still waiting for. */
  async send(): Promise<void> {
    const { bus, server } = this;
    const readers = new Map<string, { inbox: Set<string>; hasEnded: boolean }>();
    const isDone = (name: string, file: string): boolean => {
      // One listing rules out a whole backlog.
      const reader = readers.get(name) ?? { inbox: new Set(inboxFiles(bus, name)), hasEnded: isEndedRun(bus, name) };
      readers.set(name, reader);
      return reader.hasEnded || (!reader.inbox.has(file) && isArchived(bus, name, file));
    };
    const done = [...this.unread].filter(([, { id, readers }]) => readers.every((name) => isDone(name, `${id}.json`)));
    this.read.add(done.map(([, letter]) => lineOf(letter)));
    while (done.length > 0)
      await Promise.all(
        done.splice(0, BATCH).map(async ([subject, { key, parts }]) => {
          // The objects go first: once the letter is gone, nothing would lead to them.
          await deleteParts(server, key, parts);
          await server.connection.request(subject, "+ACK", { timeout: TIMEOUT_MS });
          this.unread.delete(subject);
        }),
      );
  }
}
