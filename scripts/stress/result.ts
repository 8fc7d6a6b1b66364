import { rmSync } from "node:fs";

export interface StressResult {
  readonly figures: Readonly<Record<string, number>>;
  /** Each of these must be 0. */
  readonly faults: Readonly<Record<string, number>>;
  readonly details: readonly string[];
  /** Kept only when there is a fault. */
  readonly folder: string;
}

export function removeIfSound(result: StressResult): StressResult {
  if (!Object.values(result.faults).some(Boolean)) rmSync(result.folder, { recursive: true });
  return result;
}
