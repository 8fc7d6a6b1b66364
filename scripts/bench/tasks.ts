// The task verbs as processes: against other tools among 1,000 open tasks, and with 100,000 ended ones against none.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as library from "../../src/index.ts";
import { BINARY } from "../compile.ts";
import { atHomeOf, withoutFlushes } from "./buses.ts";
import { type Bench, benchBus, exec, floorFolder, median, type Row, race, type Timed } from "./suite.ts";
import { backlog, comesAfter, runChainInPueue, type TaskTool, taskwarrior, titleOf } from "./task-peers.ts";

const OPEN = 1_000;
const ENDED = 100_000;
const CHAIN = 20;

function ours(shared: Bench, ended: number): TaskTool {
  const root = benchBus(shared);
  const bench = atHomeOf(shared, root);
  const task = (args: string[], input?: string): string =>
    exec(bench, join(root, "web"), BINARY, ["task", ...args], input);
  withoutFlushes(() => {
    for (let batch = 0; batch < ended / 10_000; batch++) {
      const drafts = Array.from({ length: 10_000 }, (_, index) => ({
        id: `old-${batch}-${index}`,
        title: titleOf(index),
        after: index > 0 ? [`old-${batch}-0`] : [],
      }));
      exec(
        { ...bench, env: { ...bench.env, AGENT_BUS_FSYNC: "0" } },
        root,
        BINARY,
        ["task", "import", "-", "--peer", "web"],
        JSON.stringify(drafts),
      );
      library.cancelTask(root, "web", `old-${batch}-0`);
    }
  });
  const plan = Array.from({ length: OPEN }, (_, index) => {
    const after = comesAfter(index + 1);
    return { id: `p${index + 1}`, title: titleOf(index + 1), after: after ? [`p${after}`] : [] };
  });
  task(["import", "-"], JSON.stringify(plan));
  exec(bench, root, "sync", []);
  return {
    add: () => task(["add", titleOf(0)]),
    // It chooses the task itself, which is the one that the others are given.
    take: () => task(["take"]),
    done: (number) => task(["done", `p${number}`]),
    ready: () => task(["ls", "--ready"]),
  };
}

/** Each round adds one task, and takes and finishes the oldest, so that 1,000 stay open. */
function verbsOf(tool: TaskTool): Timed[] {
  let number = 0;
  const listed = tool.ready();
  // Not counted, since Backlog.md may exit before a pipe has taken all its output.
  if (!listed.includes(titleOf(3))) throw new Error(`A tool did not list what is ready: ${listed.slice(0, 200)}`);
  // Whichever command comes first pays for the caches that the tool before it emptied, so that one is not timed.
  const add = { prepare: tool.ready, run: tool.add };
  return [add, () => tool.take(++number), () => tool.done(number), tool.ready];
}

/** The median time from the end of one task's command to the start of the next, by their own clock readings. */
async function gapOf(file: string, runChain: (command: string) => unknown): Promise<number> {
  await runChain(`date +%s%N >> ${file}; date +%s%N >> ${file}`);
  const times = readFileSync(file, "utf8").trim().split("\n").map(Number);
  if (times.length !== 2 * CHAIN) throw new Error(`${times.length / 2} of ${CHAIN} tasks ran.`);
  return median(Array.from({ length: CHAIN - 1 }, (_, n) => ((times[2 * n + 2] ?? 0) - (times[2 * n + 1] ?? 0)) / 1e6));
}

function runChainInPlace(shared: Bench, command: string): void {
  const root = benchBus(shared);
  const bench = atHomeOf(shared, root);
  const descriptors = [
    { id: "stamp", command: { executable: "/bin/sh", args: ["-c", `cat >/dev/null; ${command}; echo done`] } },
  ];
  mkdirSync(`${root}-home`, { mode: 0o700 });
  writeFileSync(join(`${root}-home`, "config.json"), JSON.stringify({ agents: { descriptors } }));
  const plan = Array.from({ length: CHAIN }, (_, n) => ({
    id: `c${n}`,
    title: titleOf(n),
    after: n ? [`c${n - 1}`] : [],
  }));
  exec(bench, root, BINARY, ["task", "import", "-"], JSON.stringify(plan));
  exec(bench, root, BINARY, ["work", "--agent", "stamp", "--in-place"]);
}

async function againstPueue(bench: Bench, program: string): Promise<Row> {
  const baseline = await gapOf(join(bench.folder, "pueue-times"), (command) =>
    runChainInPueue(bench, program, command, CHAIN),
  );
  const measured = await gapOf(join(bench.folder, "work-times"), (command) => runChainInPlace(bench, command));
  return {
    name: "in place, one task's end to the start of the next",
    measured,
    baseline,
    against: "pueue",
    target: 0.25,
  };
}

const unlinkedTaskwarrior = (bench: Bench, program: string, count: number): TaskTool =>
  taskwarrior(bench, program, count, false);

export default async function tasks(bench: Bench): Promise<Row[]> {
  const peers = [
    { name: "taskwarrior", against: "Taskwarrior", target: 0.5, open: taskwarrior },
    // Its time grows with the number of dependencies, so it is also timed with none.
    { name: "taskwarrior", against: "Taskwarrior with no dependencies", target: 0.5, open: unlinkedTaskwarrior },
    { name: "backlog", against: "Backlog.md", target: 0.1, open: backlog },
  ].filter(({ name }) => bench.peers.has(name));
  const tools = [
    ours(bench, 0),
    ours(bench, ENDED),
    ...peers.map(({ name, open }) => open(bench, bench.peers.get(name) ?? "", OPEN)),
  ];
  const verbs = ["task add", "task take", "task done", "task ls --ready"];
  const folder = floorFolder(bench);
  const floor = (): string => exec(bench, folder, bench.floor, ["state", folder]);
  const times = await race(bench.rounds, ...tools.flatMap(verbsOf), { prepare: floor, run: floor });
  const rows = verbs.flatMap((verb, index): Row[] => {
    const timeOf = (tool: number): number => times[tool * verbs.length + index] ?? Number.NaN;
    return [
      { name: `${verb}, 100,000 ended tasks`, measured: timeOf(1), baseline: timeOf(0), against: "none", target: 1.2 },
      ...peers.map(({ against, target }, peer) => ({
        name: `${verb}, 1,000 open tasks`,
        measured: timeOf(0),
        baseline: timeOf(2 + peer),
        against,
        target,
      })),
    ];
  });
  // The least that any Bun program could take for `add`.
  for (const [peer, { against }] of peers.entries())
    rows.push({
      name: "floor state, against add",
      measured: times.at(-1) ?? Number.NaN,
      baseline: times[(2 + peer) * verbs.length] ?? Number.NaN,
      against,
    });
  const pueue = bench.peers.get("pueue");
  return pueue ? [...rows, await againstPueue(bench, pueue)] : rows;
}
