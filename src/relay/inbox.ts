// Takes this site's mail from the server. Each connection gets all that is unread again, and we skip what is here already.
import { setTimeout as pause, setImmediate } from "node:timers/promises";
import { AckPolicy, JetStreamApiCodes, type JsMsg } from "@nats-io/jetstream";
import { nanos } from "@nats-io/transport-node";
import { type Bus, busPath } from "../bus/layout.ts";
import { addressOf, type Message } from "../bus/mail/message.ts";
import { fold } from "../bus/participants/names.ts";
import { publishOnce } from "../disk/publish.ts";
import { BusError } from "../errors.ts";
import { startDueWakes } from "../wake/due.ts";
import { Acknowledgements } from "./acknowledgements.ts";
import type { Lease } from "./lease.ts";
import { BadLetter, type OpenedLetter, openLetter, openText } from "./letter.ts";
import { getFile, getText, letterKey } from "./objects.ts";
import { NOTHING_TO_READ, place } from "./placing.ts";
import type { Reporter } from "./reporter.ts";
import { fromWord, ignoreApiError, type Server, subjectOf, TIMEOUT_MS, toWord } from "./server.ts";

const ACKNOWLEDGE_EVERY_MS = 250;
/** Mail may lie unread for any time, and is sent again only to a new consumer. */
const ACK_WAIT_MS = 10 * 365 * 24 * 3_600_000;

export class Inbox {
  private readonly bus: Bus;
  private readonly server: Server;
  private readonly reporter: Reporter;
  private readonly acknowledgements: Acknowledgements;
  private readonly consumer: string;
  private readonly lease: Lease;
  /** By sender and recipient: a letter that cannot be placed yet, and the later ones that wait behind it. */
  private readonly postponed = new Map<string, [JsMsg, OpenedLetter][]>();
  private taken = 0;
  private backlog = 0;
  private isBusy = false;

  constructor(bus: Bus, server: Server, reporter: Reporter, lease: Lease) {
    this.bus = bus;
    this.server = server;
    this.reporter = reporter;
    this.lease = lease;
    this.consumer = toWord(server.site);
    this.acknowledgements = new Acknowledgements(bus, server);
  }

  /** Replaces the site's consumer. Its name is fixed, since a cluster's list may leave out a consumer that exists. */
  async open(): Promise<void> {
    const { manager, stream, site } = this.server;
    await manager.consumers.delete(stream, this.consumer).catch(ignoreApiError(JetStreamApiCodes.ConsumerNotFound));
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
      // Lets the lease be renewed while we work through a backlog that is in memory already.
      if (letter.info.pending > 0) await setImmediate();
      if (letter.info.pending === 0) this.backlog = Math.min(this.backlog, this.taken);
      if (once && this.taken >= this.backlog) return;
    }
    if (!signal.aborted) throw new Error("the server stopped sending mail");
  }

  async keepAcknowledging(signal: AbortSignal): Promise<void> {
    for (;;) {
      await pause(ACKNOWLEDGE_EVERY_MS, undefined, { signal });
      await this.acknowledgeRead();
    }
  }

  /** Throws when the server counts a letter as sent that never came, as after a change of leader in a cluster. */
  async keepChecking(signal: AbortSignal): Promise<void> {
    for (let [due, takenThen] = [this.backlog, this.taken]; ; takenThen = this.taken) {
      await pause(TIMEOUT_MS, undefined, { signal });
      if (this.taken < due && this.taken === takenThen && !this.isBusy)
        throw new Error("a message was lost on its way");
      due = (await this.server.manager.consumers.info(this.server.stream, this.consumer)).delivered.consumer_seq;
    }
  }

  /** Tries postponed letters again, and lets the server drop what has been read. */
  async acknowledgeRead(): Promise<void> {
    for (const [route, queue] of this.postponed) {
      while (queue[0] && (await this.tryToPlace(...queue[0]))) queue.shift();
      if (queue.length === 0) this.postponed.delete(route);
    }
    await this.acknowledgements.send();
    if (this.taken >= this.backlog && !this.isBusy) this.reporter.unacknowledged(this.acknowledgements.ids());
  }

  private async take(letter: JsMsg): Promise<void> {
    let opened: OpenedLetter;
    try {
      opened = openLetter(letter.string(), fromWord(letter.subject.split(".").at(-1) ?? ""), this.server.site);
    } catch (error) {
      if (error instanceof BusError) return this.reporter.problem(error.message);
      return this.setAside(letter, error);
    }
    const { from, to } = opened.message;
    const route = fold(`${from} ${opened.reader ?? addressOf(to)}`);
    const queue = this.postponed.get(route);
    if (queue) queue.push([letter, opened]);
    else if (!(await this.tryToPlace(letter, opened))) this.postponed.set(route, [[letter, opened]]);
  }

  /** False when it must be tried again later. */
  private async tryToPlace(letter: JsMsg, opened: OpenedLetter): Promise<boolean> {
    const { bus, server, reporter } = this;
    const { origin, reader, parts, message } = opened;
    const key = letterKey(server.site, origin, reader, message.id);
    const fetchParts = async (head: Message): Promise<Message> => {
      reporter.arriving(head.id);
      if (head.artifact && !(parts.includes("file") && (await getFile(server, key, bus, head.artifact))))
        reporter.problem(`${head.id} from ${head.from} came without its file, or with one that does not match.`);
      return parts.includes("text") ? { ...head, ...openText(await getText(server, key)) } : head;
    };
    try {
      const { readers, stored } = this.acknowledgements.wasRead(key, message.from)
        ? NOTHING_TO_READ
        : await place(bus, server.site, opened, fetchParts);
      reporter.arriving(message.id);
      this.acknowledgements.expect(letter, { id: message.id, from: message.from, readers, key, parts });
      if (stored) {
        reporter.received++;
        await startDueWakes(bus);
      }
    } catch (error) {
      if (error instanceof BusError) {
        reporter.problem(`Mail from ${message.from} waits on the server. ${error.message}`);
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
    this.reporter.problem(`A message from the server was set aside as ${path}, since ${error.message}.`);
    await letter.ackAck();
  }
}
