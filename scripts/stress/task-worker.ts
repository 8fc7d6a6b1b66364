// Takes and finishes tasks until it is killed: task-worker ROOT NAME JOURNAL TTL_MS
import { openSync, writeSync } from "node:fs";
import { BusError, finishTask, waitForTask } from "../../src/index.ts";

const [root = "", name = "", path = "", ttlMs] = process.argv.slice(2);
const journal = openSync(path, "a");

async function work(): Promise<never> {
  for (;;) {
    const task = await waitForTask(root, name, { ttlMs: Number(ttlMs) });
    if (!task) continue;
    const result = `${name}:${task.attempts}`;
    writeSync(journal, `took ${task.id} ${result}\nfinishing ${task.id} ${result}\n`);
    try {
      finishTask(root, name, task.id, result);
      writeSync(journal, `finished ${task.id} ${result}\n`);
    } catch (error) {
      // On a busy machine its time may have run out.
      if (!(error instanceof BusError && ["not_owner", "task_ended"].includes(error.code))) throw error;
    }
  }
}

void work();
