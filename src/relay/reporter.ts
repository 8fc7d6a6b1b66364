import type { Bus } from "../bus/layout.ts";
import { type RelayStatus, readRelayStatus, relayPath, type Site } from "../bus/sites/sites.ts";
import { logFailure } from "../config/failure-log.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { formatJson } from "../disk/text.ts";
import { bestEffort } from "../errors.ts";

export type RelayEvent = { event: "linked"; site: string; server: string } | { event: "problem"; text: string };

const REMEMBERED_PROBLEMS = 1_000;
/** The oldest ids are listed singly, so that one message that nobody reads does not keep gc from all later ones. */
const LISTED_IDS = 100;

/** Reports on the relay: to its user as events, to the other verbs in `status.json`, and to the failure log. */
export class Reporter {
  sent = 0;
  received = 0;
  private readonly bus: Bus;
  private readonly tell: (event: RelayEvent) => void;
  private readonly told = new Set<string>();
  private status: RelayStatus;

  constructor(bus: Bus, site: string, tell: (event: RelayEvent) => void) {
    const { sites, unsettled, unsettled_from } = readRelayStatus(bus);
    this.bus = bus;
    this.tell = tell;
    this.status = { site, connected: false, sites, unsettled, unsettled_from };
    this.save({});
  }

  get sites(): string[] {
    return this.status.sites.map(({ name }) => name).sort();
  }

  linked(site: string, server: string): void {
    this.told.clear();
    this.save({ connected: true, problem: undefined });
    this.tell({ event: "linked", site, server });
  }

  unlinked(problem?: string): void {
    if (this.status.connected || this.status.problem !== problem) this.save({ connected: false, problem });
  }

  /** Reports each problem once, however often it is met again. `text` must not quote mail. */
  problem(text: string): void {
    if (this.told.has(text)) return;
    if (this.told.size >= REMEMBERED_PROBLEMS) this.told.clear();
    this.told.add(text);
    logFailure("relay", text, { bus: this.bus.root });
    this.tell({ event: "problem", text });
  }

  sawSite(name: string, site: Site): void {
    this.save({ sites: [...this.status.sites.filter((other) => other.name !== name), { name, ...site }] });
  }

  /** Keeps gc from removing the archived copy by which we would know this message again. */
  arriving(id: string): void {
    if (id < (this.status.unsettled_from ?? "~")) this.save({ unsettled_from: id });
  }

  /** `ids` are all the messages that were placed here and that the server still has. */
  unacknowledged(ids: readonly string[]): void {
    const sorted = ids.toSorted();
    const [unsettled, unsettled_from] = [sorted.slice(0, LISTED_IDS), sorted[LISTED_IDS]];
    if (unsettled_from !== this.status.unsettled_from || unsettled.join() !== (this.status.unsettled ?? []).join())
      this.save({ unsettled, unsettled_from });
  }

  private save(change: Partial<RelayStatus>): void {
    this.status = { ...this.status, ...change };
    const text = formatJson({ v: 1, ...this.status });
    bestEffort(() => replaceUnflushed(this.bus.disk, relayPath(this.bus, "status.json"), text));
  }
}
