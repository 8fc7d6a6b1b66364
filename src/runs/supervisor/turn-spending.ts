import type { Usage } from "../drivers/driver.ts";
import type { Run } from "../run.ts";
import { addUsage, NO_USAGE, totalTokens } from "../usage.ts";
import type { Meter } from "./meter.ts";
import type { Verdict } from "./verdict.ts";

/** The part of a turn's supervision that counts what its CLI reports, in whichever form, and enforces `maxTokens`. */
export abstract class TurnSpending {
  abstract run: Run;
  protected readonly meter: Meter;

  constructor(meter: Meter) {
    this.meter = meter;
  }

  spend(usage: Partial<Usage>): void {
    this.meter.add(usage);
    this.afterSpending();
  }

  spendUpTo(reported: Partial<Usage>): void {
    const total = addUsage(reported, NO_USAGE);
    const counted = this.run.conversation?.counted ?? NO_USAGE;
    // A total that has fallen was started anew.
    this.spend(totalTokens(total) < totalTokens(counted) ? total : addUsage(total, counted, -1));
    if (totalTokens(total) > 0) this.saveCounted({ counted: total });
  }

  spendOnCall(id: string, usage: Partial<Usage>): void {
    this.meter.addCall(id, usage);
    this.afterSpending();
  }

  spendUsd(amount: number | undefined): void {
    this.meter.addUsd(amount);
    this.afterSpending();
  }

  spendUsdUpTo(total: number | undefined): void {
    // With no conversation to remember it in, all that has been counted is this turn's.
    const counted = this.run.conversation ? (this.run.conversation.countedUsd ?? 0) : (this.meter.figures.usd ?? 0);
    if (!total || total === counted) return;
    this.spendUsd(total < counted ? total : total - counted);
    this.saveCounted({ countedUsd: total });
  }

  protected abstract save(run: Run): void;
  protected abstract logIfFails(action: () => void): void;
  protected abstract stopUnlessConcluded(verdict: Verdict): void;

  private afterSpending(): void {
    this.logIfFails(() => this.meter.write());
    const { maxTokens } = this.run;
    const spent = totalTokens(this.meter.usage);
    if (maxTokens === undefined || spent <= maxTokens) return;
    const error = `The turn was stopped after ${spent} tokens, past its limit of ${maxTokens}.`;
    this.stopUnlessConcluded({ status: "failed", error, cause: "max_tokens" });
  }

  /** Saved at once, so that the next turn does not count it again should we die. */
  private saveCounted(counted: Omit<NonNullable<Run["conversation"]>, "id">): void {
    const { conversation } = this.run;
    if (conversation) this.logIfFails(() => this.save({ ...this.run, conversation: { ...conversation, ...counted } }));
  }
}
