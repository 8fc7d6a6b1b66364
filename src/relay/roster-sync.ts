// Who is where: each site writes the keys that start with its name, and mirrors all the others.
import { setTimeout as pause } from "node:timers/promises";
import type { KvWatchEntry } from "@nats-io/kv";
import * as v from "valibot";
import { groupInfo, readGroups } from "../bus/groups/groups.ts";
import { type Bus, busPath, groupPath, participantPath } from "../bus/layout.ts";
import { allParticipants, readProfile } from "../bus/participants/participants.ts";
import { newState, readState } from "../bus/participants/state.ts";
import { isRemote } from "../bus/sites/sites.ts";
import { parseJson } from "../disk/text.ts";
import { Watcher } from "../disk/watch.ts";
import { BusError, resultOrError } from "../errors.ts";
import { isOnline } from "../sessions/presence.ts";
import { exists } from "../system/files.ts";
import { quote, shorten } from "../text.ts";
import type { Journal } from "./journal.ts";
import { type Lease, LeaseSchema } from "./lease.ts";
import { mirrorGroup, mirrorParticipant, sharedState } from "./mirror.ts";
import { fromWord, type Server, startReader, toWord } from "./server.ts";

/** A state that changes all the time is shared no more often than this. */
const REST_MS = 50;

export class Roster {
  private readonly bus: Bus;
  private readonly server: Server;
  private readonly journal: Journal;
  private readonly lease: Lease;
  /** What the server has under this site's keys. */
  private readonly shared = new Map<string, string>();
  private folders: string[] = [];

  constructor(bus: Bus, server: Server, journal: Journal, lease: Lease) {
    this.bus = bus;
    this.server = server;
    this.journal = journal;
    this.lease = lease;
  }

  /** Mirrors entries as they come, and calls `onCaughtUp` once it has all that were there when the site was claimed. */
  async keepMirroring(signal: AbortSignal, onCaughtUp: () => void): Promise<void> {
    const claimed = this.lease.revision;
    const entries = await startReader(
      () => this.server.roster.watch(),
      (late) => late.stop(),
    );
    signal.addEventListener("abort", () => entries.stop());
    let isCaughtUp = false;
    for await (const entry of entries) {
      if (signal.aborted) return;
      const isOurs = entry.key.startsWith(`${toWord(this.server.site)}.`);
      if (!isOurs) this.mirror(entry);
      else if (!isCaughtUp && entry.operation === "PUT") this.shared.set(entry.key, entry.string());
      if (entry.revision < claimed || isCaughtUp) continue;
      isCaughtUp = true;
      onCaughtUp();
    }
    if (!signal.aborted) throw new Error("the server stopped sending the roster");
  }

  async keepSharing(signal: AbortSignal): Promise<void> {
    const watcher = new Watcher(() => this.folders);
    try {
      for (;;) {
        await watcher.sleep(undefined, signal);
        await pause(REST_MS, undefined, { signal });
        await this.share();
      }
    } finally {
      watcher.close();
    }
  }

  /** Writes what has changed here. A participant is never taken out: a runner with a new disk may yet join again. */
  async share(): Promise<void> {
    const { bus, server, shared } = this;
    const keyOf = (kind: string, name: string): string => [toWord(server.site), kind, toWord(name)].join(".");
    const { groups: allGroups, problems } = readGroups(bus);
    const groups = allGroups.filter(({ name }) => !isRemote(name));
    const entries = new Map(groups.map((group) => [keyOf("group", group.name), JSON.stringify(groupInfo(group))]));
    const present: string[] = [];
    for (const name of allParticipants(bus).filter((name) => !isRemote(name))) {
      const [key, { left_at }] = [keyOf("participant", name), readProfile(bus, name)];
      if (left_at === undefined) present.push(name);
      if (left_at === undefined || shared.has(key)) entries.set(key, this.describe(name, left_at));
    }
    this.folders = [
      ...[bus.disk.dir, busPath(bus, "participants"), busPath(bus, "groups")].filter(exists),
      ...present.map((name) => participantPath(bus, name)),
      ...groups.map(({ name }) => groupPath(bus, name)),
    ];
    await this.lease.renew(present.filter((name) => isOnline(bus, name)));
    for (const [key, text] of entries) {
      if (shared.get(key) === text) continue;
      if (Buffer.byteLength(text) <= server.payloadBytes) await server.roster.put(key, text);
      else this.journal.problem(`${key} is too large for the server's max_payload, and is not shared.`);
      shared.set(key, text);
    }
    // A group that cannot be read is not one that was deleted.
    for (const key of problems.length === 0 ? shared.keys() : []) {
      if (!key.startsWith(keyOf("group", "")) || entries.has(key)) continue;
      await server.roster.delete(key);
      shared.delete(key);
    }
  }

  private describe(name: string, left_at: string | undefined): string {
    const read = resultOrError(() => readState(this.bus, name));
    const blank = { ...newState(name), updated_at: "" };
    const state = read instanceof Error ? blank : read;
    const whole = JSON.stringify({ v: 1, name, left_at, state: sharedState(state) });
    if (Buffer.byteLength(whole) <= this.server.payloadBytes) return whole;
    const brief = { ...blank, phase: state.phase, now: shorten(state.now, 100), updated_at: state.updated_at };
    return JSON.stringify({ v: 1, name, left_at, state: sharedState(brief) });
  }

  private mirror(entry: KvWatchEntry): void {
    const outcome = resultOrError(() => this.apply(entry));
    if (outcome instanceof Error && !(outcome instanceof BusError)) throw outcome;
    if (outcome !== true)
      this.journal.problem(`The roster's entry ${quote(entry.key)} is not valid, and was passed over.`);
  }

  private apply(entry: KvWatchEntry): boolean {
    const [site, kind, name] = entry.key.split(".").map(fromWord);
    const value = entry.operation === "PUT" ? parseJson(entry.string()) : null;
    if (site && name && kind === "group") return mirrorGroup(this.bus, this.server.site, `${name}@${site}`, value);
    if (value === null) return true;
    if (site && name && kind === "participant") return mirrorParticipant(this.bus, `${name}@${site}`, value);
    const lease = v.safeParse(LeaseSchema, value);
    if (!site || kind !== "relay" || !lease.success) return false;
    // By our own clock where we can, since the server's may differ.
    const seen_at = (entry.isUpdate ? new Date() : entry.created).toISOString();
    this.journal.sawSite(site, { seen_at, linked: lease.output.linked, online: lease.output.online });
    return true;
  }
}
