// npm run stress:tasks [-- --tasks N]: 32 workers share one plan, and one of them is killed every 250 ms.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { BINARY, compile, PROJECT } from "./compile.ts";
import { stressTasks } from "./stress/tasks.ts";

/** Compiled, so that it spends its short life working and not loading. */
const WORKER = join(PROJECT, ".cache", "task-worker", basename(BINARY));

const { values } = parseArgs({ options: { tasks: { type: "string", default: "10000" } } });
const tasks = Number(values.tasks);
if (!(tasks > 0)) throw new Error(`--tasks must be a number above zero, not ${values.tasks}`);

compile("src/main.ts", BINARY);
compile("scripts/stress/task-worker.ts", WORKER);
const folder = realpathSync(mkdtempSync(join(tmpdir(), "agent-bus-stress-")));
const settings = { folder, tasks, processes: 32, killEveryMs: 250, ttlMs: 3_000, cli: [BINARY], worker: [WORKER] };
const { figures, faults, failures } = await stressTasks(settings);
for (const [label, figure] of Object.entries({ ...figures, ...faults })) console.log(`${label.padEnd(36)}${figure}`);
for (const failure of failures.slice(0, 5)) console.error(failure);
if (Object.values(faults).some(Boolean)) {
  console.error(`The bus is kept in ${folder}`);
  process.exit(1);
}
rmSync(folder, { recursive: true });
