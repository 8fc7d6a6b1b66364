// The commands that run most often, on a new bus: against the floor, and with `--peer released=PATH` against an earlier release.
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../compile.ts";
import { type Bench, exec, floorFolder, type Row, race, type Timed } from "./suite.ts";

interface Command {
  readonly name: string;
  readonly args: readonly string[];
  readonly input?: string;
  readonly floor?: "send" | "recv" | "state";
  readonly target?: number;
  /** Release 0.1 lacks it. */
  readonly isNew?: boolean;
}

const COMMANDS: readonly Command[] = [
  { name: "--version", args: ["--version"] },
  { name: "recv, empty", args: ["recv"], floor: "recv", target: 1.3 },
  { name: "list", args: ["list"], target: 1.5 },
  { name: "send", args: ["send", "api", "-s", "A subject", "-b", "A body"], floor: "send", target: 1.3 },
  {
    name: "hook after a tool",
    args: ["hook", "claude"],
    input: '{"hook_event_name":"PostToolUse","session_id":"bench"}',
    target: 1.3,
  },
  { name: "task add", args: ["task", "add", "A title"], floor: "state", isNew: true },
];

/** Gives a command's timing on a bus of its own, from a fresh copy: how a file lies in the page cache moves its start by a tenth. */
function install(bench: Bench, original: string): (command: Command) => Timed {
  const folder = mkdtempSync(join(bench.folder, "start-"));
  const [program, root] = [join(folder, "agent-bus"), join(folder, "project")];
  writeFileSync(program, readFileSync(original), { mode: 0o755 });
  for (const name of ["web", "api"]) mkdirSync(join(root, name), { recursive: true });
  exec(bench, root, program, ["init"]);
  for (const name of ["web", "api"]) exec(bench, join(root, name), program, ["join", name]);
  return ({ args, input }) =>
    () =>
      exec(bench, join(root, "web"), program, args, input);
}

export default async function start(bench: Bench): Promise<Row[]> {
  const earlier = bench.peers.get("released");
  const [ours, released] = [install(bench, BINARY), earlier ? install(bench, earlier) : undefined];
  const folder = floorFolder(bench);
  const rows: Row[] = [];
  for (const command of COMMANDS) {
    const { name, floor, input, target, isNew } = command;
    const [measured, baseline, before] = await race(
      bench.rounds,
      ours(command),
      () => exec(bench, folder, bench.floor, floor ? [floor, folder] : [], input),
      ...(released && !isNew ? [released(command)] : []),
    );
    rows.push({ name, measured, baseline, against: `floor ${floor ?? "start"}`, target });
    if (before) rows.push({ name, measured, baseline: before, against: "released", target: 1 });
  }
  return rows;
}
