import type { JsMsg } from "@nats-io/jetstream";
import type { Bus } from "../bus/layout.ts";
import { inboxFiles, isArchived } from "../bus/mail/mailbox.ts";
import type { Part } from "./letter.ts";
import { deleteParts } from "./objects.ts";
import { PATIENCE_MS, type Server } from "./server.ts";

const BATCH = 200;

interface Unread {
  readonly id: string;
  readonly readers: readonly string[];
  readonly key: string;
  readonly parts: readonly Part[];
}

/** The letters that are on this disk and not yet read. The server keeps each until it is told otherwise. */
export class Receipts {
  private readonly bus: Bus;
  private readonly server: Server;
  /** By the subject that acknowledges it, which is all that we keep of a letter. */
  private readonly unread = new Map<string, Unread>();

  constructor(bus: Bus, server: Server) {
    this.bus = bus;
    this.server = server;
  }

  expect(letter: JsMsg, unread: Unread): void {
    this.unread.set((letter as JsMsg & { reply: string }).reply, unread);
  }

  ids(): string[] {
    return [...this.unread.values()].map(({ id }) => id);
  }

  /** Acknowledges every letter that all its readers have read. */
  async send(): Promise<void> {
    const { bus, server } = this;
    const inboxes = new Map<string, Set<string>>();
    const hasRead = (reader: string, file: string): boolean => {
      // One listing rules out a whole backlog.
      const inbox = inboxes.get(reader) ?? new Set(inboxFiles(bus, reader));
      inboxes.set(reader, inbox);
      return !inbox.has(file) && isArchived(bus, reader, file);
    };
    const read = [...this.unread].filter(([, { id, readers }]) => readers.every((name) => hasRead(name, `${id}.json`)));
    while (read.length > 0)
      await Promise.all(
        read.splice(0, BATCH).map(async ([subject, { key, parts }]) => {
          // The objects go first: once the letter is gone, nothing would lead to them.
          await deleteParts(server, key, parts);
          await server.connection.request(subject, "+ACK", { timeout: PATIENCE_MS });
          this.unread.delete(subject);
        }),
      );
  }
}
