// The other tools that keep or run tasks. Each is timed only when its executable is given:
//   --peer taskwarrior=PATH    its `task`
//   --peer backlog=PATH        Backlog.md's own executable, not npm's launcher of it
//   --peer pueue=PATH          with `pueued` beside it
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { type Bench, exec } from "./suite.ts";

export const TASK_PEERS = ["taskwarrior", "backlog", "pueue"];

/** One tool with a list of its own, in which tasks are numbered from 1. */
export interface TaskTool {
  add(): unknown;
  take(number: number): unknown;
  done(number: number): unknown;
  ready(): string;
}

export const titleOf = (number: number): string => `Write part ${number} of the parser`;

/** Every fourth task comes after the one before it. */
export const comesAfter = (number: number): number | undefined => (number % 4 === 0 ? number - 1 : undefined);

export function taskwarrior(shared: Bench, program: string, count: number, linked = true): TaskTool {
  const folder = mkdtempSync(join(shared.folder, "taskwarrior-"));
  const bench = { ...shared, env: { ...shared.env, TASKRC: join(folder, "taskrc"), TASKDATA: folder } };
  writeFileSync(join(folder, "taskrc"), "confirmation=off\n");
  const task = (args: string[], input?: string): string => exec(bench, folder, program, args, input);
  const uuid = (number: number): string => `00000000-0000-4000-8000-${String(number).padStart(12, "0")}`;
  const plan = Array.from({ length: count }, (_, index) => {
    const after = linked ? comesAfter(index + 1) : undefined;
    return {
      uuid: uuid(index + 1),
      description: titleOf(index + 1),
      status: "pending",
      depends: after && [uuid(after)],
    };
  });
  task(["import", "-"], JSON.stringify(plan));
  return {
    add: () => task(["add", titleOf(0)]),
    take: (number) => task([uuid(number), "start"]),
    done: (number) => task([uuid(number), "done"]),
    ready: () => task(["ready"]),
  };
}

export function backlog(bench: Bench, program: string, count: number): TaskTool {
  const folder = mkdtempSync(join(bench.folder, "backlog-"));
  const run = (...args: string[]): string => exec(bench, folder, program, args);
  run("init", "bench", "--defaults", "--no-git", "--integration-mode", "none");
  run("task", "create", titleOf(1));
  // Copies of one real task, since a thousand commands would take many minutes.
  const tasks = join(folder, "backlog", "tasks");
  const [file = ""] = readdirSync(tasks);
  const text = readFileSync(join(tasks, file), "utf8");
  for (let number = 2; number <= count; number++) {
    const after = comesAfter(number);
    const copy = text
      .replace(/^id: TASK-1$/im, `id: TASK-${number}`)
      .replace(titleOf(1), titleOf(number))
      .replace("dependencies: []", after ? `dependencies: [TASK-${after}]` : "$&");
    writeFileSync(join(tasks, file.replaceAll("-1", `-${number}`)), copy);
  }
  return {
    add: () => run("task", "create", titleOf(0)),
    take: (number) => run("task", "edit", String(number), "-s", "In Progress", "-a", "web"),
    done: (number) => run("task", "edit", String(number), "-s", "Done"),
    ready: () => run("task", "list", "--ready", "--plain"),
  };
}

/** Runs `command` `count` times, each after the one before, under a daemon of its own. */
export async function runChainInPueue(shared: Bench, program: string, command: string, count: number): Promise<void> {
  const folder = mkdtempSync(join(shared.folder, "pueue-"));
  const [config, socket] = [join(folder, "pueue.yml"), join(folder, "socket")];
  const places = {
    pueue_directory: folder,
    runtime_directory: folder,
    use_unix_socket: true,
    unix_socket_path: socket,
  };
  writeFileSync(config, JSON.stringify({ shared: places }));
  const pueue = (...args: string[]): string => exec(shared, folder, program, ["--config", config, ...args]);
  const daemon = spawn(join(dirname(program), "pueued"), ["--config", config], { env: shared.env, stdio: "ignore" });
  const exited = once(daemon, "exit");
  try {
    while (!existsSync(socket) && daemon.exitCode === null) await pause(20);
    pueue("pause");
    for (let id = 0; id < count; id++) pueue("add", ...(id > 0 ? ["--after", String(id - 1)] : []), "--", command);
    pueue("start");
    pueue("wait", "--quiet");
  } finally {
    daemon.kill();
    await exited;
  }
}
