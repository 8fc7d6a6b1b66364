// npm run test:release [-- TRIAL… --from FOLDER]: builds a release, or takes one, and tries each way of installing it.
// The trials that clone or install from git see only what has been committed.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { PROJECT, run } from "./compile.ts";
import { TRIALS } from "./release/trials.ts";
import { finish, type Tally } from "./suite.ts";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { from: { type: "string" } } });
const unknown = positionals.find((name) => !Object.hasOwn(TRIALS, name));
if (unknown !== undefined) {
  console.error(`No trial "${unknown}". Choose from: ${Object.keys(TRIALS).join(", ")}`);
  process.exit(1);
}

if (values.from === undefined) run(process.execPath, ["scripts/release.ts"]);
const release = resolve(PROJECT, values.from ?? "dist");

const tallies: Tally[] = [];
for (const [name, trial] of Object.entries(TRIALS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  if (trial.needs && !Bun.which(trial.needs)) {
    console.log(`\n== ${name} needs ${trial.needs}, which is not on PATH`);
    tallies.push({ passed: 0, failed: Number(positionals.includes(name)), skipped: 1 });
    continue;
  }
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "agent-bus-trial-")));
  try {
    tallies.push(...trial.run(release, scratch));
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
finish(tallies);
