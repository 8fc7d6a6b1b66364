import type { Bus } from "../layout.ts";
import type { Finding } from "./finding.ts";
import type { Sweep } from "./sweep.ts";

/** What a feature brings to `doctor` and `gc`. What it does when a participant ends is in participants/ending.ts. */
export interface Upkeep {
  /** By name, in the order of the report. A check that throws is a fault, and stops no other. */
  readonly checks?: Readonly<Record<string, (bus: Bus, cwd: string) => Findings>>;
  /** As `checks`, for those that work with no bus. */
  readonly userChecks?: Readonly<Record<string, () => Findings>>;
  /** By their key in the result, in the order they run. */
  readonly cleaners?: Readonly<Record<string, Cleaner>>;
}

export type Findings = readonly Finding[] | Promise<readonly Finding[]>;

export interface Cleaner {
  /** One of what it removes, for a person. */
  readonly noun: string;
  /** Gives how many it removed, or in a dry run would remove. */
  clean(sweep: Sweep): number;
}
