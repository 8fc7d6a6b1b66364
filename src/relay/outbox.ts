// The inbox of NAME@SITE is an outbox. A message moves to its archive once the server has it.

import { pullBroadcasts } from "../bus/groups/broadcasts.ts";
import { findGroupName, type Group, readGroups } from "../bus/groups/groups.ts";
import { type Bus, busPath, groupPath, participantPath } from "../bus/layout.ts";
import { logEvents } from "../bus/log.ts";
import { dropIfRead, inboxFiles, isInInbox } from "../bus/mail/mailbox.ts";
import { type Message, readMessage } from "../bus/mail/message.ts";
import { closeEndedAsks } from "../bus/mail/open-asks.ts";
import { fold } from "../bus/participants/names.ts";
import { findParticipant } from "../bus/participants/participants.ts";
import { quarantine } from "../bus/quarantine.ts";
import { outgoingPath } from "../bus/sites/outgoing-files.ts";
import { isRemote, outboxes, personAtSite, siteOf } from "../bus/sites/sites.ts";
import { ensureFolder, removeFile } from "../disk/disk.ts";
import { isLeaseFresh } from "../disk/lease.ts";
import { rename } from "../disk/link.ts";
import { DamagedFile } from "../disk/read.ts";
import { Watcher } from "../disk/watch.ts";
import { ignoreCodes, resultOrError } from "../errors.ts";
import { findUsersStore, type Store } from "../runs/store.ts";
import { ABSENT, exists } from "../system/files.ts";
import { senderLimitsOf } from "../wake/sender-limits.ts";
import { letterOf } from "./letter.ts";
import { letterKey, putFile, putText } from "./objects.ts";
import type { Reporter } from "./reporter.ts";
import type { RosterSync } from "./roster-sync.ts";
import { type Server, subjectOf, toWord } from "./server.ts";

const FULL_PASS_EVERY_MS = 5_000;

/** A file and the outbox that it is in, as `FILE/ADDRESS`, which sorts in the order sent. */
type OutboxEntry = `${string}/${string}`;

export class Outbox {
  private readonly bus: Bus;
  private readonly server: Server;
  private readonly reporter: Reporter;
  private readonly roster: RosterSync;
  private addresses: string[] = [];
  private groups: Group[] = [];
  private store: Store | undefined;
  private fullPassAt = 0;

  constructor(bus: Bus, server: Server, reporter: Reporter, roster: RosterSync) {
    this.roster = roster;
    this.bus = bus;
    this.server = server;
    this.reporter = reporter;
  }

  async keepForwarding(signal: AbortSignal): Promise<void> {
    const watcher = new Watcher(() => this.folders());
    try {
      for (; !signal.aborted; await watcher.sleep(undefined, signal)) await this.forwardAll(signal);
    } finally {
      watcher.close();
    }
  }

  /** Forwards everything that is waiting now. */
  async forwardAll(signal: AbortSignal): Promise<void> {
    // The outbox of an ended run has only mail that raced with its end, so most passes leave it out.
    const isFullPass = !isLeaseFresh(this.fullPassAt, FULL_PASS_EVERY_MS);
    if (isFullPass) {
      this.fullPassAt = Date.now();
      for (const address of outboxes(this.bus)) closeEndedAsks(this.bus, address);
    }
    let before = this.list(isFullPass);
    for (let isBehind = before.length > 0; isBehind && !signal.aborted; ) {
      // A listing may show a new message and miss an earlier one, so only what two listings agree on is sent.
      const [known, now] = [new Set(before), this.list(isFullPass)];
      const firstNew = now.findIndex((waiting) => !known.has(waiting));
      const ready = firstNew === -1 ? now : now.slice(0, firstNew);
      // Each waits for the one before it to be stored: were that refused, a later one must not pass it.
      const sites = ready.map((waiting) => fold(siteOf(waiting.split("/")[1] as string) as string));
      await Promise.all(
        [...new Set(sites)].map(async (site) => {
          const lane = ready.filter((_, index) => sites[index] === site);
          for (const waiting of lane) if (!signal.aborted) await this.forward(site, waiting);
        }),
      );
      before = now;
      isBehind = now.slice(ready.length).some((waiting) => known.has(waiting));
    }
  }

  private list(isFullPass: boolean): OutboxEntry[] {
    const { bus } = this;
    this.addresses = outboxes(bus).filter((address) => isFullPass || !this.roster.isUnlistedRun(address));
    this.groups = readGroups(bus).groups.filter(({ name }) => !isRemote(name));
    return this.addresses
      .flatMap((address) => {
        pullBroadcasts(bus, address, this.groups);
        return inboxFiles(bus, address).map((file): OutboxEntry => `${file}/${address}`);
      })
      .sort();
  }

  private folders(): string[] {
    const { bus } = this;
    return [
      busPath(bus, "participants"),
      busPath(bus, "groups"),
      ...this.addresses
        .filter((address) => !this.roster.isUnlistedRun(address))
        .map((address) => participantPath(bus, address, "inbox")),
      ...this.groups.flatMap(({ name, members }) => [
        groupPath(bus, name),
        ...(members.some(isRemote) ? [groupPath(bus, name, "order")] : []),
      ]),
    ].filter(exists);
  }

  private async forward(site: string, waiting: OutboxEntry): Promise<void> {
    const { bus, reporter } = this;
    const [file, address] = waiting.split("/") as [string, string];
    const path = participantPath(bus, address, "inbox", file);
    dropIfRead(bus, address, file);
    const message = resultOrError(() => readMessage(path));
    if (message instanceof DamagedFile)
      return reporter.problem(`${file} was set aside as ${quarantine(bus, address, path)}, since ${message.problem}.`);
    if (message instanceof Error) return reporter.problem(message.message);
    if (!message) return;
    await this.publish(site, address, message);
    ensureFolder(bus.disk, participantPath(bus, address, "archive"));
    ignoreCodes(ABSENT, () => rename(path, participantPath(bus, address, "archive", file)));
    if (message.artifact && !outboxes(bus).some((other) => isInInbox(bus, other, file)))
      removeFile(outgoingPath(bus, message.id));
    logEvents(bus, [{ op: "relay", id: message.id, from: message.from, to: address }]);
    reporter.sent++;
    if (!findParticipant(bus, address) && !findGroupName(bus, address) && !personAtSite(bus, address))
      reporter.problem(`Mail for ${address} waits on the server, since no site has that name yet. Check its spelling.`);
  }

  private async publish(site: string, address: string, message: Message): Promise<void> {
    const { bus, server } = this;
    // Without this, two sleeping agents at two sites could wake each other for ever.
    const origin = resultOrError(() => {
      this.store ??= findUsersStore();
      return senderLimitsOf(this.store, bus, address, message);
    });
    const letter = letterOf(message, address, origin instanceof Error ? undefined : origin);
    const key = letterKey(site, server.site, letter.for, message.id);
    if (message.artifact) {
      if (await putFile(server, key, bus, message, message.artifact)) letter.parts.push("file");
      else this.reporter.problem(`${message.id} went to ${address} without its file, which has changed or gone.`);
    }
    let payload = Buffer.from(JSON.stringify(letter));
    if (payload.length > server.payloadBytes - Buffer.byteLength(key)) {
      await putText(server, key, message);
      letter.parts.push("text");
      payload = Buffer.from(JSON.stringify({ ...letter, message: { ...letter.message, subject: "", body: "" } }));
    }
    const subject = subjectOf(server, "mail", toWord(site), toWord(server.site));
    if ((await server.client.publish(subject, payload, { msgID: key })).seq > 0) return;
    // A NATS 2.10 cluster remembers the id of a letter that it failed to store, and answers each later try with
    // sequence 0. Without an id the letter is stored for sure, and the other site recognises a repeat.
    if (!((await server.client.publish(subject, payload)).seq > 0))
      throw new Error("the server did not store a message");
  }
}
