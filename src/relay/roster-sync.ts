// Who is where: each site writes the keys that start with its name, and mirrors all the others.
import { setTimeout as pause } from "node:timers/promises";
import type { KvWatchEntry } from "@nats-io/kv";
import * as v from "valibot";
import { groupInfo, readGroups } from "../bus/groups/groups.ts";
import { type Bus, busPath, groupPath, participantPath } from "../bus/layout.ts";
import { isRunAddress } from "../bus/participants/ended-runs.ts";
import { fold } from "../bus/participants/names.ts";
import { findParticipant, listParticipants, readProfile } from "../bus/participants/participants.ts";
import { newState, readState } from "../bus/participants/state.ts";
import { isRemote } from "../bus/sites/sites.ts";
import { Sweep } from "../bus/upkeep/sweep.ts";
import { isLeaseFresh } from "../disk/lease.ts";
import { isObject, parseJson } from "../disk/text.ts";
import { Watcher } from "../disk/watch.ts";
import { BusError, resultOrError } from "../errors.ts";
import { isOnline } from "../sessions/presence.ts";
import { exists } from "../system/files.ts";
import { quote, shorten } from "../text.ts";
import { type Lease, LeaseSchema } from "./lease.ts";
import { mirrorGroup, mirrorParticipant, sharedState } from "./mirror.ts";
import type { Reporter } from "./reporter.ts";
import { cleanRunMirrors, endRunMirror, runMirrors } from "./run-mirrors.ts";
import { fromWord, type Server, startReader, toWord } from "./server.ts";

/** A state that changes all the time is shared no more often than this. */
const SHARE_PAUSE_MS = 50;
/** How long an ended run stays in the roster, and its empty mirror on this disk. */
const ENDED_RUN_MS = 10 * 60_000;
/** A run's first letter may come before its entry in the roster, but not by this much. */
const ENTRY_DELAY_MS = 5_000;
const TIDY_EVERY_MS = 60_000;
const ENDED = -1;
/** Keeps a long history of runs from delaying the lease. */
const PURGES_PER_PASS = 100;

function leftAt(entry: unknown): string | undefined {
  return isObject(entry) && typeof entry.left_at === "string" ? entry.left_at : undefined;
}

export class RosterSync {
  private readonly bus: Bus;
  private readonly server: Server;
  private readonly reporter: Reporter;
  private readonly lease: Lease;
  /** What the server has under this site's keys. */
  private readonly shared = new Map<string, string>();
  /** The runs of other sites that the roster lists as running, by folded address. */
  private readonly listedRuns = new Set<string>();
  /** When each mirror of any other run was first noticed. */
  private unlistedSince = new Map<string, number>();
  private tidiedAt = 0;
  private folders: string[] = [];

  constructor(bus: Bus, server: Server, reporter: Reporter, lease: Lease) {
    this.bus = bus;
    this.server = server;
    this.reporter = reporter;
    this.lease = lease;
  }

  /** Mirrors entries as they come, and calls `onCaughtUp` once it has all that were there when the site was taken. */
  async keepMirroring(signal: AbortSignal, onCaughtUp: () => void): Promise<void> {
    const takenAt = this.lease.revision;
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
      if (entry.revision < takenAt || isCaughtUp) continue;
      isCaughtUp = true;
      this.endUnlistedRuns(0);
      onCaughtUp();
    }
    if (!signal.aborted) throw new Error("the server stopped sending the roster");
  }

  async keepSharing(signal: AbortSignal): Promise<void> {
    const watcher = new Watcher(() => this.folders);
    try {
      for (;;) {
        await watcher.sleep(undefined, signal);
        await pause(SHARE_PAUSE_MS, undefined, { signal });
        await this.share();
        this.endUnlistedRuns(ENTRY_DELAY_MS);
      }
    } finally {
      watcher.close();
    }
  }

  isUnlistedRun(address: string): boolean {
    return isRunAddress(address) && !this.listedRuns.has(fold(address));
  }

  /** Ends the mirror of each run that the roster has not listed for `graceMs`: it ended while we were away, or was too short to be listed. */
  endUnlistedRuns(graceMs: number): void {
    const { bus } = this;
    const unlisted = runMirrors(bus).filter((name) => this.isUnlistedRun(name));
    this.unlistedSince = new Map(unlisted.map((name) => [name, this.unlistedSince.get(name) ?? Date.now()]));
    for (const [name, since] of this.unlistedSince) {
      if (since === ENDED || Date.now() - since < graceMs) continue;
      endRunMirror(bus, name);
      this.unlistedSince.set(name, ENDED);
    }
    if (isLeaseFresh(this.tidiedAt, TIDY_EVERY_MS)) return;
    this.tidiedAt = Date.now();
    cleanRunMirrors(new Sweep(bus, Date.now() - ENDED_RUN_MS, false));
  }

  /** Writes what has changed here. Only a run is ever taken out: any other name may join again, even on a new disk. */
  async share(): Promise<void> {
    const { bus, server, shared } = this;
    const keyOf = (kind: string, name: string): string => [toWord(server.site), kind, toWord(name)].join(".");
    const { groups: allGroups, problems } = readGroups(bus);
    const groups = allGroups.filter(({ name }) => !isRemote(name));
    const entries = new Map(groups.map((group) => [keyOf("group", group.name), JSON.stringify(groupInfo(group))]));
    const present = listParticipants(bus).filter((name) => !isRemote(name));
    for (const name of present) entries.set(keyOf("participant", name), this.describe(name, undefined));
    const endedRuns: string[] = [];
    for (const [key, text] of shared) {
      const [, kind, typed] = key.split(".").map(fromWord);
      if (kind !== "participant" || !typed || entries.has(key)) continue;
      const sharedLeftAt = leftAt(parseJson(text));
      if (sharedLeftAt !== undefined) {
        if (isRunAddress(typed) && Date.now() - Date.parse(sharedLeftAt) > ENDED_RUN_MS) endedRuns.push(key);
        continue;
      }
      const name = findParticipant(bus, typed);
      // A run that is not on this disk will never come back.
      const left_at =
        (name && readProfile(bus, name).left_at) ?? (isRunAddress(typed) ? new Date().toISOString() : undefined);
      if (left_at) entries.set(key, this.describe(name ?? typed, left_at));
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
      else this.reporter.problem(`${key} is too large for the server's max_payload, and is not shared.`);
      shared.set(key, text);
    }
    for (const key of endedRuns.slice(0, PURGES_PER_PASS)) {
      // Deleting a key would leave a marker, which every later connection would have to read.
      await server.manager.streams.purge(`KV_${server.stream}`, { filter: `$KV.${server.stream}.${key}` });
      shared.delete(key);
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
    const why = outcome instanceof Error ? outcome.message : "It is not valid.";
    if (outcome !== true) this.reporter.problem(`The roster's entry ${quote(entry.key)} was passed over. ${why}`);
  }

  private applyParticipant(address: string, entry: unknown): boolean {
    if (isRunAddress(address) && leftAt(entry) === undefined) this.listedRuns.add(address);
    else this.listedRuns.delete(address);
    return mirrorParticipant(this.bus, address, entry);
  }

  private apply(entry: KvWatchEntry): boolean {
    const [site, kind, name] = entry.key.split(".").map(fromWord);
    const value = entry.operation === "PUT" ? parseJson(entry.string()) : null;
    if (site && name && kind === "group") return mirrorGroup(this.bus, this.server.site, `${name}@${site}`, value);
    if (value === null) return true;
    if (site && name && kind === "participant") return this.applyParticipant(`${name}@${site}`, value);
    const lease = v.safeParse(LeaseSchema, value);
    if (!site || kind !== "relay" || !lease.success) return false;
    // By our own clock where we can, since the server's may differ.
    const seen_at = (entry.isUpdate ? new Date() : entry.created).toISOString();
    this.reporter.sawSite(site, { seen_at, linked: lease.output.linked, online: lease.output.online });
    return true;
  }
}
