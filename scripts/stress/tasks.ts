// Workers share one plan while they are killed at random. Each writes what it does in one journal, apart from the bus.
import { type ChildProcess, spawn } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { collect, ensureParticipant, initBus, listTasks, type Task } from "../../src/index.ts";

export interface TaskStress {
  /** An empty folder. */
  readonly folder: string;
  readonly tasks: number;
  readonly processes: number;
  readonly killEveryMs: number;
  /** How long a killed worker's task stays taken. */
  readonly ttlMs: number;
  /** Each a program and its leading arguments: agent-bus, and task-worker.ts. */
  readonly cli: readonly string[];
  readonly worker: readonly string[];
}

/** Every eighth process uses the command line, and the others the library. */
const CLI_EVERY = 8;

/** Each task comes after up to three of the hundred before it. The plan lists them last first. */
function planOf(length: number): { id: string; title: string; body: string; after: string[] }[] {
  const earlier = (index: number): string[] =>
    Array.from({ length: index % 4 }, () => `s${Math.max(0, index - 1 - Math.floor(Math.random() * 100))}`);
  return Array.from({ length }, (_, index) => ({
    id: `s${index}`,
    title: `Step ${index}`,
    body: "Do this step. ".repeat(index % 20),
    after: earlier(index),
  })).reverse();
}

export async function stressTasks(stress: TaskStress): Promise<{
  figures: Record<string, number>;
  faults: Record<string, number>;
  failures: string[];
}> {
  const { folder, ttlMs } = stress;
  const root = initBus(folder);
  const journal = join(folder, "journal");
  const names = Array.from({ length: stress.processes }, (_, index) => `worker${index}`);
  for (const name of ["lead", ...names]) ensureParticipant(root, name);
  const running = new Set<ChildProcess>();
  const failures: string[] = [];
  let [kills, isOver] = [0, false];

  /** What it printed, if it succeeded. */
  const run = ([program = "", ...args]: readonly string[]): Promise<string | undefined> => {
    const env = { AGENT_BUS_HOME: join(folder, "home"), PATH: process.env.PATH };
    const child = spawn(program, args, { cwd: root, env, stdio: ["ignore", "pipe", "pipe"] });
    let [output, errors] = ["", ""];
    child.stdout.on("data", (text) => (output += text));
    child.stderr.on("data", (text) => (errors += text));
    running.add(child);
    return new Promise((resolve) =>
      child.on("close", (status, signal) => {
        running.delete(child);
        const isExpected = signal === "SIGKILL" || status === 124 || /"code":"(not_owner|task_ended)"/.test(errors);
        if (status !== 0 && !isExpected) failures.push(`${args.join(" ")}: ${signal ?? errors}`);
        resolve(status === 0 ? output : undefined);
      }),
    );
  };
  const cli = (name: string, ...args: string[]): Promise<string | undefined> =>
    run([...stress.cli, ...args, "--peer", name, "--json"]);
  const workByCli = async (name: string): Promise<void> => {
    const taken = await cli(name, "task", "take", "--wait", "5s", "--ttl", `${ttlMs}ms`);
    if (!taken || isOver) return;
    const { id, attempts } = JSON.parse(taken).task as Task;
    const result = `${name}:${attempts}`;
    appendFileSync(journal, `took ${id} ${result}\nfinishing ${id} ${result}\n`);
    if (await cli(name, "task", "done", id, "-m", result)) appendFileSync(journal, `finished ${id} ${result}\n`);
  };

  const plan = planOf(stress.tasks);
  writeFileSync(join(folder, "plan.json"), JSON.stringify(plan));
  await cli("lead", "task", "import", "plan.json");
  const started = Date.now();
  const workers = names.map(async (name, index) => {
    while (!isOver)
      await (index % CLI_EVERY ? run([...stress.worker, root, name, journal, String(ttlMs)]) : workByCli(name));
  });
  const killer = setInterval(() => {
    if ([...running][Math.floor(Math.random() * running.size)]?.kill("SIGKILL")) kills++;
  }, stress.killEveryMs);
  // A task that is stranded ends the run, and counts as lost.
  for (let [left, changedAt] = [stress.tasks, Date.now()]; left > 0 && failures.length === 0; await pause(250)) {
    const open = listTasks(root).length;
    if (open < left) [left, changedAt] = [open, Date.now()];
    if (Date.now() - changedAt > 60_000) break;
  }
  clearInterval(killer);
  isOver = true;
  for (const child of running) child.kill("SIGKILL");
  await Promise.all(workers);
  const seconds = Math.round((Date.now() - started) / 1000);
  await cli("lead", "doctor");

  const stored = new Map(listTasks(root, { all: true }).map((task) => [task.id, task]));
  const counted = countFaults(readFileSync(journal, "utf8"), new Map(plan.map(({ id, after }) => [id, after])), stored);
  return {
    figures: {
      processes: names.length,
      seconds,
      tasks: plan.length,
      "processes killed": kills,
      "taken again": [...stored.values()].filter(({ attempts }) => attempts > 1).length,
    },
    faults: {
      ...counted,
      "wrong count of mail to the author": Math.abs(collect(root, "lead").messages.length - 1),
      "commands that failed": failures.length,
    },
    failures,
  };
}

/** A result names the one attempt that finished its task. */
export function countFaults(
  journal: string,
  plan: ReadonlyMap<string, readonly string[]>,
  stored: ReadonlyMap<string, Pick<Task, "status" | "result">>,
): Record<"done twice" | "lost" | "started early", number> {
  const faults = { "done twice": 0, lost: 0, "started early": 0 };
  const [finishing, finished] = [new Set<string>(), new Set<string>()];
  for (const [event, id = "", result] of journal.split("\n").map((line) => line.split(" "))) {
    const isFinal = stored.get(id)?.result === result;
    if (event === "finishing" && isFinal) finishing.add(id);
    if (event === "took" && !plan.get(id)?.every((earlier) => finishing.has(earlier))) faults["started early"]++;
    if (event === "finished" && (finished.has(id) || !isFinal)) faults["done twice"]++;
    if (event === "finished") finished.add(id);
  }
  for (const id of plan.keys()) if (stored.get(id)?.status !== "done" || !finishing.has(id)) faults.lost++;
  return faults;
}
