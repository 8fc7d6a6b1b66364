// status against list, and what an idle status --watch costs.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { sendAsk } from "../../src/index.ts";
import { BINARY } from "../compile.ts";
import { cpuTime } from "./hooks.ts";
import { type Bench, benchBus, exec, type Row, race } from "./suite.ts";

const IDLE_MS = 20_000;

async function idleWatch(bench: Bench, root: string): Promise<Row> {
  const child = spawn(BINARY, ["status", "--watch"], { cwd: root, env: bench.env });
  await once(child.stdout, "data");
  const before = cpuTime(child.pid);
  await sleep(IDLE_MS);
  const used = cpuTime(child.pid) - before;
  child.kill();
  return { name: "status --watch, idle", measured: (100 * used) / IDLE_MS, unit: "% of a core", target: 1 };
}

export default async function status(bench: Bench): Promise<Row[]> {
  const rows: Row[] = [];
  for (const size of [3, 100]) {
    const names = Array.from({ length: size }, (_, index) => `agent-${index}`);
    const root = benchBus(bench, names);
    for (const name of names.slice(0, 10)) sendAsk(root, name, "user", { subject: "May I deploy?" });
    const command = (verb: string) => () => exec(bench, root, BINARY, [verb]);
    const [measured, baseline] = await race(bench.rounds, command("status"), command("list"));
    rows.push({ name: `status, ${size} agents`, measured, baseline, against: "list", target: 2 });
    if (size === 100 && process.platform === "linux") rows.push(await idleWatch(bench, root));
  }
  return rows;
}
