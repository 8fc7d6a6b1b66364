import { type ChildProcess, spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { BusError, systemCode } from "../../errors.ts";
import { lineSplitter } from "../../line-splitter.ts";
import { exists } from "../../system/files.ts";
import { HAS_PROCESS_GROUPS } from "../../system/platform.ts";
import { withoutColours } from "../../text.ts";
import type { AgentProcess, Exit } from "../drivers/driver.ts";

const MAX_LINE_BYTES = 16 * 1024 * 1024;
const NEWLINE = 10;
const EXIT_MESSAGE_CHARS = 1_000;
/** How long after the agent's exit its output may stay open before what it left behind is stopped. */
const LINGER_MS = 100;

interface Launch {
  readonly command: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  onStart(pid: number): void;
  onOutput(bytes: number): void;
  onLog(line: string): void;
  /** Sees each part of a line of stdout that has not ended yet. */
  readonly onUnfinishedLine?: ((part: Buffer) => void) | undefined;
  /** The agent has exited, but something that it started still has its output open. */
  onLinger(): Promise<void>;
  onFailure(error: unknown): void;
}

export function launchAgent(launch: Launch): AgentProcess {
  const [program = "", ...args] = launch.command;
  const child = spawnOrExplain(program, args, launch);
  if (child.pid === undefined) return neverStarted(child, program, launch);
  launch.onStart(child.pid);
  // An agent may exit without reading its prompt. Its exit tells the story.
  child.stdin.on("error", () => {});
  let stderr = "";
  const logged = (async () => {
    for await (const raw of linesOf(child.stderr, launch.onOutput)) {
      const line = withoutColours(raw).trimEnd();
      if (!line) continue;
      stderr = `${stderr}\n${line}`.slice(-EXIT_MESSAGE_CHARS);
      launch.onLog(line);
    }
  })().catch(launch.onFailure);
  const exit = new Promise<Exit>((resolve) => {
    let linger: ReturnType<typeof setTimeout> | undefined;
    child.on("exit", () => {
      linger = setTimeout(() => launch.onLinger().catch(launch.onFailure), LINGER_MS);
    });
    child.on("close", () => clearTimeout(linger));
    child.on("exit", async (code, signal) => {
      await logged;
      const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
      resolve({ code, signal, exitMessage: `The agent ${how}${stderr ? `: ${stderr.trim()}` : "."}` });
    });
  });
  return {
    lines: linesOf(child.stdout, launch.onOutput, launch.onUnfinishedLine),
    exit,
    write: (text) => void child.stdin.write(text),
    end: (text) => void child.stdin.end(text),
  };
}

function spawnOrExplain(program: string, args: string[], { cwd, env }: Launch) {
  try {
    return spawn(program, args, { cwd, env, detached: HAS_PROCESS_GROUPS, windowsHide: true });
  } catch (error) {
    throw cannotStart(program, cwd, error);
  }
}

/** The system says why only a moment later, so that is thrown at whoever reads its output. */
function neverStarted(child: ChildProcess, program: string, { cwd }: Launch): AgentProcess {
  const failure = new Promise<BusError>((resolve) =>
    child.on("error", (why) => resolve(cannotStart(program, cwd, why))),
  );
  const next = async (): Promise<never> => Promise.reject(await failure);
  const exit = failure.then(({ message }) => ({ code: 127, exitMessage: message }));
  return { lines: { [Symbol.asyncIterator]: () => ({ next }) }, exit, write() {}, end() {} };
}

function cannotStart(program: string, cwd: string, error: unknown): BusError {
  if (!exists(cwd)) return new BusError("run_refused", `The run's folder is gone: ${cwd}. Start a new run instead.`);
  const cure =
    systemCode(error) === "E2BIG"
      ? "The prompt is too long for a command line. Put it in a file and name that."
      : "Check it with: agent-bus agents probe --refresh";
  return new BusError("agent_unavailable", `Could not start ${program} (${systemCode(error) ?? error}). ${cure}`);
}

export async function* linesOf(
  stream: Readable,
  onOutput: Launch["onOutput"],
  onUnfinishedLine?: Launch["onUnfinishedLine"],
): AsyncGenerator<string> {
  const lines: string[] = [];
  const split = lineSplitter(MAX_LINE_BYTES, (line) => {
    if (line === undefined)
      throw new BusError("too_large", "The agent wrote a line of over 16 MiB. Have it write large results to files.");
    lines.push(line);
  });
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    onOutput(chunk.length);
    split(chunk);
    for (const line of lines.splice(0)) yield line;
    if (chunk.at(-1) !== NEWLINE) onUnfinishedLine?.(chunk.subarray(chunk.lastIndexOf(NEWLINE) + 1));
  }
  split();
  yield* lines;
}
