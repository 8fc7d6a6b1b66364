// Takes this site's mail from the server. Each connection gets all that is unread again, and the disk tells what is new.
import { setTimeout as pause, setImmediate } from "node:timers/promises";
import { AckPolicy, JetStreamApiCodes, type JsMsg } from "@nats-io/jetstream";
import { nanos } from "@nats-io/transport-node";
import { type Bus, busPath } from "../bus/layout.ts";
import { addressOf, type Message } from "../bus/mail/message.ts";
import { fold } from "../bus/participants/names.ts";
import { publishOnce } from "../disk/publish.ts";
import { BusError } from "../errors.ts";
import { startDueWakes } from "../wake/due.ts";
import type { Journal } from "./journal.ts";
import type { Lease } from "./lease.ts";
import { type Arrival, BadLetter, openLetter, openText } from "./letter.ts";
import { getFile, getText, letterKey } from "./objects.ts";
import { place } from "./placing.ts";
import { Receipts } from "./receipts.ts";
import { allow, fromWord, PATIENCE_MS, type Server, subjectOf, toWord } from "./server.ts";

const SETTLE_EVERY_MS = 250;
/** Mail may lie unread for any time, and is sent again only to a new consumer. */
const ACK_WAIT_MS = 10 * 365 * 24 * 3_600_000;

export class Inbox {
  private readonly bus: Bus;
  private readonly server: Server;
  private readonly journal: Journal;
  private readonly receipts: Receipts;
  private readonly consumer: string;
  private readonly lease: Lease;
  /** By sender and recipient: letters that cannot be placed yet, and those that must not pass them. */
  private readonly held = new Map<string, [JsMsg, Arrival][]>();
  private taken = 0;
  private backlog = 0;
  private isBusy = false;

  constructor(bus: Bus, server: Server, journal: Journal, lease: Lease) {
    this.bus = bus;
    this.server = server;
    this.journal = journal;
    this.lease = lease;
    this.consumer = toWord(server.site);
    this.receipts = new Receipts(bus, server);
  }

  /** Replaces the site's consumer. It keeps one name, since a cluster cannot always list one that it still has. */
  async open(): Promise<void> {
    const { manager, stream, site } = this.server;
    await manager.consumers.delete(stream, this.consumer).catch(allow(JetStreamApiCodes.ConsumerNotFound));
    const { num_pending } = await manager.consumers.add(stream, {
      durable_name: this.consumer,
      filter_subject: subjectOf(this.server, "mail", toWord(site), "*"),
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(ACK_WAIT_MS),
      max_ack_pending: -1,
    });
    this.backlog = num_pending;
  }

  /** Places letters as they come. With `once`, only those that were waiting. */
  async receive(signal: AbortSignal, once = false): Promise<void> {
    if (once && this.backlog === 0) return;
    const consumer = await this.server.client.consumers.get(this.server.stream, this.consumer);
    const letters = await consumer.consume({ max_messages: 200, abort_on_missing_resource: true });
    signal.addEventListener("abort", () => letters.stop());
    if (signal.aborted) letters.stop();
    for await (const letter of letters) {
      if (signal.aborted) return;
      if (letter.info.deliverySequence !== ++this.taken) throw new Error("a message was lost on its way");
      this.lease.check();
      this.isBusy = true;
      await this.take(letter);
      this.isBusy = false;
      // A backlog is in memory already, and would otherwise keep the lease from being renewed.
      if (letter.info.pending > 0) await setImmediate();
      if (letter.info.pending === 0) this.backlog = Math.min(this.backlog, this.taken);
      if (once && this.taken >= this.backlog) return;
    }
    if (!signal.aborted) throw new Error("the server stopped sending mail");
  }

  async keepSettling(signal: AbortSignal): Promise<void> {
    for (;;) {
      await pause(SETTLE_EVERY_MS, undefined, { signal });
      await this.settle();
    }
  }

  /** Throws when the server counts a letter as sent that never came, as after a change of leader in a cluster. */
  async keepChecking(signal: AbortSignal): Promise<void> {
    for (let [due, takenThen] = [this.backlog, this.taken]; ; takenThen = this.taken) {
      await pause(PATIENCE_MS, undefined, { signal });
      if (this.taken < due && this.taken === takenThen && !this.isBusy)
        throw new Error("a message was lost on its way");
      due = (await this.server.manager.consumers.info(this.server.stream, this.consumer)).delivered.consumer_seq;
    }
  }

  /** Tries held letters again, and lets the server drop what has been read. */
  async settle(): Promise<void> {
    for (const [route, queue] of this.held) {
      while (queue[0] && (await this.tryToPlace(...queue[0]))) queue.shift();
      if (queue.length === 0) this.held.delete(route);
    }
    await this.receipts.send();
    if (this.taken >= this.backlog && !this.isBusy) this.journal.settled(this.receipts.ids());
  }

  private async take(letter: JsMsg): Promise<void> {
    let arrival: Arrival;
    try {
      arrival = openLetter(letter.string(), fromWord(letter.subject.split(".").at(-1) ?? ""), this.server.site);
    } catch (error) {
      if (error instanceof BusError) return this.journal.problem(error.message);
      return this.setAside(letter, error);
    }
    const { from, to } = arrival.message;
    const route = fold(`${from} ${arrival.reader ?? addressOf(to)}`);
    const queue = this.held.get(route);
    if (queue) queue.push([letter, arrival]);
    else if (!(await this.tryToPlace(letter, arrival))) this.held.set(route, [[letter, arrival]]);
  }

  /** False when it must be tried again later. */
  private async tryToPlace(letter: JsMsg, arrival: Arrival): Promise<boolean> {
    const { bus, server, journal } = this;
    const { origin, reader, parts, message } = arrival;
    const key = letterKey(server.site, origin, reader, message.id);
    const complete = async (head: Message): Promise<Message> => {
      journal.arriving(head.id);
      if (head.artifact && !(parts.includes("file") && (await getFile(server, key, bus, head.artifact))))
        journal.problem(`${head.id} from ${head.from} came without its file, or with one that does not match.`);
      return parts.includes("text") ? { ...head, ...openText(await getText(server, key)) } : head;
    };
    try {
      const { readers, stored } = await place(bus, server.site, arrival, complete);
      journal.arriving(message.id);
      this.receipts.expect(letter, { id: message.id, readers, key, parts });
      if (stored) {
        journal.received++;
        await startDueWakes(bus);
      }
    } catch (error) {
      if (error instanceof BusError) {
        journal.problem(`Mail from ${message.from} waits on the server. ${error.message}`);
        return false;
      }
      await this.setAside(letter, error);
    }
    return true;
  }

  private async setAside(letter: JsMsg, error: unknown): Promise<void> {
    if (!(error instanceof BadLetter)) throw error;
    const path = busPath(this.bus, "quarantine", "relay", `${letter.info.timestampNanos}-${letter.seq}.txt`);
    publishOnce(this.bus.disk, path, `${letter.subject}\n${letter.string()}\n`);
    this.journal.problem(`A message from the server was set aside as ${path}, since ${error.message}.`);
    await letter.ackAck();
  }
}
