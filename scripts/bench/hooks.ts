// What a host pays for our hooks when there is no mail, and for a server that only waits.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { collect } from "../../src/index.ts";
import { BINARY } from "../compile.ts";
import { largeBus, smallBus } from "./buses.ts";
import { type Bench, exec, McpProcess, type Row, race } from "./suite.ts";

const IDLE_MS = 10_000;
const event = (hook_event_name: string): object => ({ hook_event_name, session_id: "bench" });

/** A server as Claude Code starts it. Nothing listens at its doorbell, and with no mail nothing rings. */
function claudeServer(bench: Bench, root: string): Promise<McpProcess> {
  const session = { CLAUDE_CODE_SESSION_ID: "bench", CLAUDE_CODE_MESSAGING_SOCKET: join(root, "inbox.sock") };
  return new McpProcess({ ...bench, env: { ...bench.env, ...session } }, join(root, "web")).initialize("claude-code");
}

/** Milliseconds on a processor so far, over all threads. */
export function cpuTime(pid: number | undefined): number {
  const times = readdirSync(`/proc/${pid}/task`).map((task) =>
    readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"),
  );
  return times.reduce((sum, line) => sum + Number.parseInt(line, 10) / 1e6, 0);
}

export default async function hooks(bench: Bench): Promise<Row[]> {
  const [small, large] = [smallBus(bench), largeBus(bench)];
  const command = (root: string, name: string) => (): string =>
    exec(bench, join(root, "web"), BINARY, ["hook", "claude"], JSON.stringify(event(name)));
  for (const root of [small, large]) {
    collect(root, "web");
    if (!command(root, "SessionStart")().includes("You are web")) throw new Error("The hook took no seat.");
  }
  const floor = (): string => exec(bench, small, bench.floor, [], JSON.stringify(event("PostToolUse")));
  const against = "floor start";
  const [baseline, onSmall, onLarge] = await race(
    bench.rounds,
    floor,
    command(small, "PostToolUse"),
    command(large, "PostToolUse"),
  );

  const server = await claudeServer(bench, small);
  const call = (name: string) => (): Promise<string> => server.call("hook", event(name));
  const turnEnd = { prepare: call("UserPromptSubmit"), run: call("Stop") };
  const [overMcp] = await race(bench.rounds, call("PostToolUse"));
  const [stop] = await race(bench.rounds, turnEnd);
  const rows: Row[] = [
    { name: "after a tool, as a command", measured: onSmall, baseline, against, target: 1.3 },
    { name: "after a tool, large bus", measured: onLarge, baseline: onSmall, against: "new bus", target: 1.2 },
    { name: "after a tool, over MCP", measured: overMcp, baseline, against, target: 0.25 },
    { name: "at a turn's end, over MCP", measured: stop, baseline, against, target: 0.25 },
  ];
  if (existsSync("/proc/self/schedstat")) {
    await sleep(2_000);
    const before = cpuTime(server.child.pid);
    await sleep(IDLE_MS);
    const measured = (100 * (cpuTime(server.child.pid) - before)) / IDLE_MS;
    rows.push({ name: "idle server's CPU", measured, unit: "% of a core", target: 0.1 });
  }
  await server.close();
  return rows;
}
