// Runs, wakes and seats, with the whole program on a simulated computer.
import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { FAULTS } from "./support/computer/faults.ts";
import { SCENARIOS } from "./support/computer/scenarios.ts";

/** Every trial takes minutes, so a run of the tests takes every Nth. It is prime, since troubles come in pairs. */
const STRIDE = process.env.AGENT_BUS_TEST_STRIDE ?? "17";

function explore(args, stride) {
  const script = join(import.meta.dirname, "support/computer/explore.ts");
  const env = { AGENT_BUS_TEST_STRIDE: stride };
  const { status, stdout, stderr } = spawnSync(process.execPath, [script, ...args], { env, encoding: "utf8" });
  return { status, report: stdout + stderr };
}

test.each(Object.keys(SCENARIOS))(
  "%s: every guarantee is kept through kills, power cuts, failed calls, full disks, rivals and pauses",
  (name) => {
    const { status, report } = explore([`^${name}$`], STRIDE);
    expect(status, report).toBe(0);
    expect(report).toMatch(/a kill at each step: [1-9]/);
  },
  1_800_000,
);

test.each(Object.keys(FAULTS))(
  "the simulated computer catches %s",
  (name) => {
    const { found, complaint } = FAULTS[name];
    expect(explore([...found, name], "1").report).toMatch(complaint);
  },
  600_000,
);
