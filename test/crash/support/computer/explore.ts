// bun test/crash/support/computer/explore.ts [SCENARIO] [TROUBLE] [FAULT]
// Runs the scenarios and kinds of trouble whose names match, and exits 1 if a guarantee is broken. FAULT is planted
// first. AGENT_BUS_TEST_STRIDE=N runs every Nth trial. This is a program of its own because a killed process leaves rejected promises, which would fail a test run.
import { bundleProgram } from "../bundle.ts";
import { FAULTS } from "./faults.ts";
import { SCENARIOS } from "./scenarios.ts";
import { prepare, runTrials, TROUBLES } from "./trials.ts";

const [scenarios = "", troubles = "", fault] = process.argv.slice(2);
const matching = (table, pattern) => Object.keys(table).filter((name) => new RegExp(pattern).test(name));
const stride = Number(process.env.AGENT_BUS_TEST_STRIDE ?? 1);
const load = await bundleProgram(FAULTS[fault]);

for (const name of matching(SCENARIOS, scenarios)) {
  const prepared = await prepare(load, SCENARIOS[name]);
  for (const kind of matching(TROUBLES, troubles)) {
    const { count, failures } = await runTrials(prepared, SCENARIOS[name], kind, {
      sought: FAULTS[fault]?.complaint,
      stride,
    });
    console.log(`${name}, ${kind}: ${count} trials`);
    for (const [complaint, alike] of Map.groupBy(failures, ({ complaint }) => complaint)) {
      console.log(`  ${alike.length} × ${complaint}`);
      for (const { trial } of new Set([alike[0], alike.at(-1)])) console.log(`      ${trial}`);
      process.exitCode = 1;
    }
  }
}
