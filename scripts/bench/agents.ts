import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../compile.ts";
import { copyRun } from "./buses.ts";
import { type Bench, exec, floorFolder, median, type Row, race } from "./suite.ts";

const FLOOD_BYTES = 200e6;
const STORED_RUNS = 5_000;

/** A home whose two agents run their prompt as a script: `sh` prints text, and `frames` prints Codex's events. */
function benchHome(bench: Bench) {
  const home = mkdtempSync(join(bench.folder, "home-"));
  const shell = (script: string) => ({ executable: "/bin/sh", args: ["-c", script] });
  const descriptors = [
    { id: "sh", command: shell('eval "$(cat)"') },
    { id: "frames", family: "codex", command: shell('eval "$(cat)"') },
  ];
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents: { descriptors } }));
  const inHome = { ...bench, env: { ...bench.env, AGENT_BUS_HOME: home } };
  const agents = (...args: string[]) => JSON.parse(exec(inHome, home, BINARY, ["agents", "--json", ...args]));
  const finish = (agent: string, script: string) => agents("run", agent, script, "--wait", "5m");
  return { home, agents, finish };
}

async function starting(bench: Bench): Promise<Row> {
  const { agents } = benchHome(bench);
  const folder = floorFolder(bench);
  let last: string | undefined;
  const settle = (): unknown => last && agents("wait", last);
  const [floor, measured] = await race(
    bench.rounds,
    { prepare: settle, run: () => exec(bench, folder, bench.floor, ["send", folder]) },
    () => {
      last = agents("run", "sh", "true").sessionId;
    },
  );
  settle();
  return { name: "agents run", measured, baseline: floor, against: "floor send", target: 3 };
}

function waking(bench: Bench): Row {
  const { agents, home } = benchHome(bench);
  const delays = Array.from({ length: Math.min(bench.rounds, 15) }, () => {
    // The agent's last act is to write a file, whose time is that of its exit.
    agents("wait", agents("run", "sh", "sleep 0.2; : > ended").sessionId);
    return Date.now() - Bun.file(join(home, "ended")).lastModified;
  });
  return { name: "agents wait, after the agent's exit", measured: median(delays), unit: "ms", target: 20 };
}

async function flooding(bench: Bench): Promise<Row[]> {
  const { agents, finish, home } = benchHome(bench);
  const frame = JSON.stringify({ type: "item.completed", item: { id: "1", type: "reasoning", text: "x".repeat(900) } });
  const flood = (agent: string, line: string) => {
    const script = `yes '${line}' | head -n ${Math.ceil(FLOOD_BYTES / (line.length + 1))}
      grep VmHWM /proc/$PPID/status > peak; echo '{"type":"turn.completed"}'`;
    const { sessionId, sessions } = finish(agent, script);
    const measured = Number(/\d+/.exec(readFileSync(join(home, "peak"), "utf8"))) / 1024;
    return { sessionId, count: sessions[0].nextIndex, row: { measured, unit: "MB", target: 80 } };
  };
  const [frames, lines] = [flood("frames", frame), flood("sh", "x".repeat(99))];
  const short = finish("frames", `yes '${frame}' | head -n 100; echo '{"type":"turn.completed"}'`).sessionId;
  const page = (id: string, since: number) => () => agents("output", id, "--since", String(since), "--limit", "50");
  const [baseline, measured] = await race(bench.rounds, page(short, 10), page(frames.sessionId, frames.count - 90));
  return [
    { name: "supervisor, 200 MB of events", ...frames.row },
    { name: "supervisor, 200 MB of text", ...lines.row },
    { name: "agents output --since, 200 MB run", measured, baseline, against: "100 events", target: 1.2 },
  ];
}

async function listing(bench: Bench): Promise<Row> {
  const withRuns = (count: number) => {
    const { agents, finish, home } = benchHome(bench);
    copyRun(home, finish("sh", "true").sessionId, count);
    return () => agents("status");
  };
  const [baseline, measured] = await race(bench.rounds, withRuns(20), withRuns(STORED_RUNS));
  return { name: `agents status, ${STORED_RUNS} runs`, measured, baseline, against: "20 runs", target: 1.2 };
}

export default async function agentsSuite(bench: Bench): Promise<Row[]> {
  if (process.platform === "win32") return [];
  const rows = [await starting(bench), waking(bench), await listing(bench)];
  // A process's peak memory is read from /proc.
  return process.platform === "linux" ? [...rows, ...(await flooding(bench))] : rows;
}
