import { afterAll, describe, expect, test } from "bun:test";
import { bundleProduct } from "./support/bundle.ts";
import { DISTURBANCES, prepare, runTrials } from "./support/explore.ts";
import { SCENARIOS } from "./support/scenarios.ts";

const product = await bundleProduct();
const trials = {};

describe.each(Object.keys(SCENARIOS))("%s", (name) => {
  test("keeps every guarantee through kills, power cuts, disk failures, rivals and pauses", () => {
    const scenario = SCENARIOS[name];
    const [prepared, checked] = [prepare(product, scenario), new Set()];
    for (const [kind, trialsOf] of Object.entries(DISTURBANCES))
      trials[kind] = (trials[kind] ?? 0) + runTrials(prepared, trialsOf(prepared, scenario), checked);
    expect(checked.size).toBeGreaterThan(20);
  });
});

afterAll(() =>
  console.log(
    Object.entries(trials)
      .map(([kind, count]) => `${count} trials of ${kind}`)
      .join("\n"),
  ),
);
