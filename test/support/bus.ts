// Drives the product as its users do: separate processes, an empty environment, a scratch folder.
import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const PROJECT = join(import.meta.dirname, "..", "..");

/** The program under test and its leading arguments: the compiled binary, unless a JSON array says otherwise. */
export const COMMAND = JSON.parse(process.env.AGENT_BUS_TEST_COMMAND ?? "null") ?? [
  join(PROJECT, "dist", process.platform === "win32" ? "agent-bus.exe" : "agent-bus"),
];

/** The program under test is the one for macOS, on Linux. See scripts/simulated-macos.ts. */
export const IS_SIMULATED = !!process.env.AGENT_BUS_TEST_SIMULATED;

const top = realpathSync(mkdtempSync(join(tmpdir(), "agent-bus-test-")));
const children = new Set();

export function cleanUp() {
  for (const child of children) child.kill("SIGKILL");
  try {
    rmSync(top, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    // Windows keeps a folder for as long as a dying process works in it.
    if (process.platform !== "win32") throw error;
  }
}

export function scratch() {
  return mkdtempSync(join(top, "t"));
}

const home = scratch();
const SYSTEM_PATH =
  process.platform === "win32"
    ? [join(process.env.SystemRoot, "System32"), dirname(Bun.which("git") ?? "")].join(";")
    : "/usr/bin:/bin";

/** All that a process under test inherits. */
export function environment(extra = {}) {
  return {
    HOME: home,
    AGENT_BUS_HOME: join(home, "agent-bus"),
    PATH: process.env.AGENT_BUS_TEST_PATH ?? SYSTEM_PATH,
    DENO_DIR: join(PROJECT, ".cache", "deno"),
    DENO_NO_UPDATE_CHECK: "1",
    ...(process.env.AGENT_BUS_TEST_FAULTS && { SIMULATED_FAULTS: process.env.AGENT_BUS_TEST_FAULTS }),
    ...(process.platform === "win32" && {
      SystemRoot: process.env.SystemRoot,
      ComSpec: process.env.ComSpec,
      USERPROFILE: extra.HOME ?? home,
    }),
    ...extra,
  };
}

function outcome(status, stdout, stderr) {
  return {
    status,
    stdout,
    stderr,
    get json() {
      if (!stdout) throw new Error(`No output (exit ${status}): ${stderr}`);
      return JSON.parse(stdout);
    },
    get error() {
      return JSON.parse(stderr).error;
    },
  };
}

/** Runs one command to its end. */
export function run(cwd, args, { env, ...options } = {}) {
  const [program, ...leading] = COMMAND;
  const { status, stdout, stderr, error } = spawnSync(program, [...leading, ...args], {
    cwd,
    env: environment(env),
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    timeout: 120_000,
    ...options,
  });
  if (error && error.code !== "EPIPE") throw error;
  return outcome(status, stdout ?? "", stderr);
}

/** Starts a command. `child.done` resolves with its outcome, and `child.output()` is its stdout so far. */
export function start(cwd, args, { env, collect = true, ...options } = {}) {
  const [program, ...leading] = COMMAND;
  const child = spawn(program, [...leading, ...args], { cwd, env: environment(env), ...options });
  let [stdout, stderr] = ["", ""];
  if (collect) {
    child.stdout?.setEncoding("utf8").on("data", (text) => {
      stdout += text;
    });
  }
  child.stderr?.setEncoding("utf8").on("data", (text) => {
    stderr += text;
  });
  children.add(child);
  child.output = () => stdout;
  child.done = new Promise((resolve) =>
    child.on(collect ? "close" : "exit", (status) => {
      children.delete(child);
      resolve(outcome(status, stdout, stderr));
    }),
  );
  return child;
}

/** Waits for a condition, never for a fixed time. Gives its first truthy value. */
export async function until(condition, timeoutMs = 30_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await Bun.sleep(10)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Never came true: ${condition}`);
}

/** The parsed JSON of a command that must have succeeded. */
export function succeeded(args, result) {
  if (result.status !== 0)
    throw new Error(`agent-bus ${args.join(" ")} gave exit ${result.status}: ${result.stderr}${result.stdout}`);
  return result.json;
}

/** Commands in one folder. Calling it gives the parsed JSON of a command that must succeed. */
export function shell(cwd) {
  const json = (...args) => succeeded(args, run(cwd, ["--json", ...args]));
  return Object.assign(json, {
    cwd,
    run: (...args) => run(cwd, args),
    start: (...args) => start(cwd, args),
    /** The error of a command that must fail with exit 1 and print nothing else. */
    fails(...args) {
      const result = run(cwd, ["--json", ...args]);
      if (result.status !== 1 || result.stdout)
        throw new Error(`agent-bus ${args.join(" ")} gave exit ${result.status}: ${result.stdout}`);
      return result.error;
    },
    subjects: (...args) => json("recv", ...args).messages.map(({ subject }) => subject),
  });
}

/** A new bus on which each name has joined from a folder of its own: `const { root, web, api } = newBus("web", "api")`. */
export function newBus(...names) {
  const root = scratch();
  const bus = { root, top: shell(root), path: (...parts) => join(root, ".agent-bus", ...parts) };
  bus.top("init", "--name", "my-thing");
  for (const name of names) {
    mkdirSync(join(root, name));
    bus[name] = shell(join(root, name));
    bus[name]("join", name);
  }
  return bus;
}
