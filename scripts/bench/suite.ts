import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureParticipant, initBus } from "../../src/index.ts";
import { BINARY } from "../compile.ts";

/** One figure: what was measured, over what it is compared with in the same run. */
export interface Row {
  readonly name: string;
  readonly measured: number;
  /** Absent when `target` is an absolute figure in `unit`. */
  readonly baseline?: number;
  /** What the baseline is, such as "floor send". */
  readonly against?: string;
  readonly unit?: string;
  /** The most that the ratio, or the absolute figure, should be. */
  readonly target?: number;
}

export interface Bench {
  /** A scratch folder, removed at the end. */
  readonly folder: string;
  /** A compiled Bun program that makes only the system calls that the protocol needs; see floor.ts. */
  readonly floor: string;
  /** All that a timed process inherits. */
  readonly env: Record<string, string>;
  /** Executables of peers, by name, from `--peer NAME=PATH`. */
  readonly peers: ReadonlyMap<string, string>;
  /** How many times to repeat each measurement. */
  readonly rounds: number;
}

export type Suite = (bench: Bench) => Promise<Row[]>;

/** Something to time. `prepare` runs before each round, untimed. */
export type Timed = (() => unknown) | { prepare(): unknown; run(): unknown };

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/** The median milliseconds of each. They take turns, so that a slow spell of the machine hits all alike. */
export async function race<const T extends readonly Timed[]>(
  rounds: number,
  ...timed: T
): Promise<{ [K in keyof T]: number }> {
  const samples = timed.map((): number[] => []);
  for (let round = -2; round < rounds; round++) {
    for (const [index, each] of timed.entries()) {
      if (typeof each !== "function") await each.prepare();
      const start = performance.now();
      await (typeof each === "function" ? each() : each.run());
      if (round >= 0) samples[index]?.push(performance.now() - start);
    }
  }
  return samples.map(median) as { [K in keyof T]: number };
}

/** Runs a program to its end, and gives its output. Throws unless it succeeds. */
export function exec(bench: Bench, cwd: string, program: string, args: readonly string[], input?: string): string {
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    env: bench.env,
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} gave exit ${status}: ${stderr}`);
  return stdout;
}

/** A new bus, with a folder for each name from which commands speak under it. */
export function benchBus(bench: Bench, names: readonly string[] = ["web", "api"]): string {
  const root = initBus(mkdtempSync(join(bench.folder, "bus-")));
  for (const name of names) {
    ensureParticipant(root, name);
    mkdirSync(join(root, name));
    exec(bench, join(root, name), BINARY, ["join", name]);
  }
  return root;
}

/** A bare JSON-RPC client, so that a client library's own cost is not counted. */
export class McpProcess {
  readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting = new Map<number, (reply: { result?: unknown; error?: unknown }) => void>();
  private lastId = 0;

  constructor(bench: Bench, cwd: string, program = BINARY, args: readonly string[] = ["mcp"]) {
    this.child = spawn(program, args, { cwd, env: bench.env });
    let rest = "";
    this.child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = (rest + text).split("\n");
      rest = lines.pop() ?? "";
      for (const reply of lines.map((line) => JSON.parse(line))) this.waiting.get(reply.id)?.(reply);
    });
  }

  request(method: string, params: object): Promise<unknown> {
    const id = ++this.lastId;
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    return new Promise((resolve, reject) =>
      this.waiting.set(id, ({ result, error }) => {
        this.waiting.delete(id);
        if (error) reject(new Error(JSON.stringify(error)));
        else resolve(result);
      }),
    );
  }

  async initialize(client = "bench"): Promise<this> {
    await this.request("initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: client, version: "1" },
    });
    this.child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
    return this;
  }

  /** The text of a tool's result. Throws when the call fails. */
  async call(name: string, input: object = {}): Promise<string> {
    const { content, isError } = (await this.request("tools/call", { name, arguments: input })) as {
      content: { text: string }[];
      isError?: boolean;
    };
    if (isError) throw new Error(content[0]?.text);
    return content[0]?.text ?? "";
  }

  close(): Promise<unknown> {
    const exited = new Promise((resolve) => this.child.once("exit", resolve));
    this.child.kill();
    return exited;
  }
}

/** A folder for `floor send`, `floor recv` and `floor state` to work in. */
export function floorFolder(bench: Bench): string {
  const folder = mkdtempSync(join(bench.folder, "floor-"));
  for (const name of ["tmp", "inbox", "archive", "claims"]) mkdirSync(join(folder, name));
  writeFileSync(join(folder, "state.json"), '{"phase":"idle"}');
  return folder;
}
