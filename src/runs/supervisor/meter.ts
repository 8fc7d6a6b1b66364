import type { Usage } from "../drivers/driver.ts";
import { busRootOf, type Ending, type Run } from "../run.ts";
import { recordSpending, sumUsd } from "../spending.ts";
import type { Store } from "../store.ts";
import { addUsage, NO_USAGE, sumUsage, totalTokens, usageDifference } from "../usage.ts";

/** Counts what one turn spends, and writes it to the spending ledger as it is reported. */
export class Meter {
  private readonly store: Store;
  private readonly run: Run;
  private reported = NO_USAGE;
  /** By call to the model: what the CLI has told of since its last full report. */
  private readonly calls = new Map<string, Usage>();
  private ofCalls = NO_USAGE;
  private usd: number | undefined;
  private written = { usage: NO_USAGE, usd: 0 };

  constructor(store: Store, run: Run) {
    this.store = store;
    this.run = run;
  }

  /** A full report, which takes the place of the calls told of before it. */
  add(usage: Partial<Usage>): void {
    // CLIs report zeros when they do not know.
    if (totalTokens(addUsage(usage, NO_USAGE)) === 0) return;
    this.reported = addUsage(this.reported, usage);
    this.calls.clear();
    this.ofCalls = NO_USAGE;
  }

  addCall(id: string, usage: Partial<Usage>): void {
    const known = addUsage(usage, NO_USAGE);
    this.ofCalls = addUsage(addUsage(this.ofCalls, known), this.calls.get(id) ?? NO_USAGE, -1);
    this.calls.set(id, known);
  }

  addUsd(amount: number | undefined): void {
    if (Number.isFinite(amount) && Number(amount) > 0) this.usd = sumUsd([this.usd, amount]);
  }

  get usage(): Usage {
    return sumUsage([this.reported, this.ofCalls]);
  }

  get figures(): Pick<Ending, "usage" | "usd" | "isUsagePartial"> {
    const { usage, usd } = this;
    const isUsagePartial = totalTokens(this.ofCalls) > 0 || undefined;
    return { usage: totalTokens(usage) > 0 ? usage : undefined, usd, isUsagePartial };
  }

  /** Writes what the ledger lacks. After a failure, the next call writes that too. */
  write(): void {
    const { run, usage, usd = 0, written } = this;
    const more = usageDifference(usage, written.usage);
    if (usd === written.usd && Object.values(more).every((count) => count === 0)) return;
    const { id, agent, wokenAs, turns } = run;
    const whose = { run: id, turn: turns.length, agent, bus: busRootOf(run), wokenAs };
    recordSpending(this.store, { at: Date.now(), ...whose, usage: more, usd: sumUsd([usd, -written.usd]) });
    this.written = { usage, usd };
  }
}
