import { setTimeout as pause } from "node:timers/promises";
import { JetStreamApiCodes } from "@nats-io/jetstream";
import { errors } from "@nats-io/transport-node";
import * as v from "valibot";
import { SITE_LEASE_MS } from "../bus/sites/sites.ts";
import { isLeaseFresh } from "../disk/lease.ts";
import { parseJson } from "../disk/text.ts";
import { BusError } from "../errors.ts";
import { ignoreApiError, type Server, subjectOf, toWord } from "./server.ts";

const RENEW_MS = SITE_LEASE_MS / 3;
const PROBE_MS = 2_000;
const MAX_ONLINE = 1_000;

export const LeaseSchema = v.object({
  v: v.literal(1),
  relay: v.pipe(v.string(), v.regex(/^[0-9a-f]{8,64}$/)),
  linked: v.boolean(),
  online: v.pipe(v.array(v.pipe(v.string(), v.maxLength(255))), v.maxLength(MAX_ONLINE)),
});

/** One relay's right to act for a site. Every write names the revision before it, so two cannot both own it. */
export class Lease {
  revision = 0;
  private readonly server: Server;
  private readonly relay: string;
  private readonly key: string;
  private renewedAt = 0;
  private online: readonly string[] = [];

  /** `relay` identifies this process, over all its connections. */
  constructor(server: Server, relay: string) {
    this.server = server;
    this.relay = relay;
    this.key = `${toWord(server.site)}.relay`;
  }

  /** Throws `site_taken` when a live relay has the site. One that was killed gives way at once. */
  async take(signal: AbortSignal): Promise<void> {
    const { connection, roster, site } = this.server;
    connection.subscribe(this.probeSubject(this.relay), {
      callback: (error, probe) => void (error || probe.respond()),
    });
    for (let since = Date.now(); ; await pause(50, undefined, { signal })) {
      const entry = await roster.get(this.key);
      if ((entry?.revision ?? 0) !== this.revision) [this.revision, since] = [entry?.revision ?? 0, Date.now()];
      const current = v.safeParse(LeaseSchema, parseJson(entry?.string()));
      const isTaken = current.success && current.output.linked && current.output.relay !== this.relay;
      const life = isTaken ? await this.probe(current.output.relay) : "gone";
      if (life === "alive")
        throw new BusError(
          "site_taken",
          `Another relay is linked as ${site}. Stop that one, or give this site a name of its own with --as.`,
        );
      if (life === "silent" && isLeaseFresh(since, SITE_LEASE_MS)) continue;
      // If another relay writes first, the next round finds out whether it lives.
      if (await this.write(true).then(() => true, ignoreApiError(JetStreamApiCodes.StreamWrongLastSequence))) return;
    }
  }

  /** Throws when this relay was paused for so long that another may have the site by now. */
  check(): void {
    if (!isLeaseFresh(this.renewedAt, SITE_LEASE_MS)) throw new Error("the site's lease ran out");
  }

  /** Writes when the lease is getting old, or who is online has changed. Throws if the site was taken over. */
  async renew(online: readonly string[]): Promise<void> {
    if (isLeaseFresh(this.renewedAt, RENEW_MS) && online.join() === this.online.join()) return;
    this.online = online;
    await this.write(true);
  }

  release(): Promise<void> {
    this.online = [];
    return this.write(false);
  }

  private async write(linked: boolean): Promise<void> {
    const lease = JSON.stringify({ v: 1, relay: this.relay, linked, online: this.online.slice(0, MAX_ONLINE) });
    const before = Date.now();
    this.revision = await this.server.roster.put(this.key, lease, { previousSeq: this.revision });
    this.renewedAt = before;
  }

  /** `silent`: the server still has its connection, but it is paused or cut off. */
  private async probe(relay: string): Promise<"alive" | "silent" | "gone"> {
    try {
      await this.server.connection.request(this.probeSubject(relay), undefined, { timeout: PROBE_MS });
      return "alive";
    } catch (error) {
      if (error instanceof errors.TimeoutError) return "silent";
      if (error instanceof errors.RequestError && error.isNoResponders()) return "gone";
      throw error;
    }
  }

  private probeSubject(relay: string): string {
    return subjectOf(this.server, "alive", toWord(this.server.site), relay);
  }
}
