import type { Bus } from "../bus/layout.ts";
import { type RelayStatus, readRelayStatus, relayPath, type Site } from "../bus/sites/sites.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { formatJson } from "../disk/text.ts";
import { bestEffort } from "../errors.ts";

export type RelayEvent = { event: "linked"; site: string; server: string } | { event: "problem"; text: string };

const REMEMBERED_PROBLEMS = 1_000;
/** Naming the oldest one by one keeps mail that nobody ever reads from holding up gc. */
const LISTED_IDS = 100;

/** What a relay has to say: to its user as events, and to the other verbs in `status.json`. */
export class Journal {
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

  /** Says each thing once, however often it is met again. */
  problem(text: string): void {
    if (this.told.has(text)) return;
    if (this.told.size >= REMEMBERED_PROBLEMS) this.told.clear();
    this.told.add(text);
    this.tell({ event: "problem", text });
  }

  sawSite(name: string, site: Site): void {
    this.save({ sites: [...this.status.sites.filter((other) => other.name !== name), { name, ...site }] });
  }

  /** Keeps gc from removing the archived copy by which we would know this message again. */
  arriving(id: string): void {
    if (id < (this.status.unsettled_from ?? "~")) this.save({ unsettled_from: id });
  }

  /** `ids` are all that the server still has of what was placed here. */
  settled(ids: readonly string[]): void {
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
