// What Node gives a program, for a process of a Computer.
import { EventEmitter } from "node:events";
import { library } from "../bundle.ts";
import { seeded } from "../machine.ts";
import { systemError } from "../memory-disk.ts";
import { nodeFs } from "../node-fs.ts";
import { childProcess, streamOf } from "./child-process.ts";
import { ENDED } from "./computer.ts";
import { readProcFile } from "./proc-files.ts";

/** Node's modules that touch nothing outside the process. Any other that is not simulated fails when it is used. */
const HARMLESS = /^node:(assert|buffer|crypto|events|path|readline|stream|string_decoder|url|util|zlib)\b/;

function orMissing(name, simulated) {
  const missing = (key) => () => {
    throw new Error(`The simulated computer has no ${key} in ${name}. Add it under test/crash/support.`);
  };
  return new Proxy(simulated, {
    get: (_, key, whole) => simulated[key] ?? (key === "default" ? whole : key === "then" ? undefined : missing(key)),
  });
}

function fileSystem(process) {
  const { computer } = process;
  const call = (...step) => process.call(step, () => computer.disk[step[0]](...step.slice(1)));
  const fs = nodeFs(call, (path) => readProcFile(process, path));
  let offset = 0;
  const input = () => {
    process.waitsForInput = !process.stdin.isClosed;
    if (process.waitsForInput) throw ENDED;
    return Buffer.from(process.stdin.text).subarray(offset);
  };
  return {
    ...fs,
    readdirSync: (path, options) =>
      path === "/proc" ? [...computer.processes.keys()].map(String) : fs.readdirSync(path, options),
    fstatSync: (file) => (file.node ? fs.fstatSync(file) : { isCharacterDevice: () => false, isFile: () => false }),
    readFileSync: (file, encoding) => (file === 0 ? input() : fs.readFileSync(file, encoding)),
    readSync(file, into, at, length, position) {
      if (file !== 0) return fs.readSync(file, into, at, length, position);
      const count = input().copy(into, at, 0, length);
      offset += count;
      return count;
    },
    writeSync(fd, bytes, from = 0, _length = 0, position = 0) {
      const rest = Buffer.from(bytes).subarray(from);
      if (fd.node) call("write", fd, rest, position);
      else process.call(["print"], () => process[fd === 1 ? "stdout" : "stderr"].write(rest.toString()));
      return rest.length;
    },
    // Reports nothing, as on a network disk, so whoever watches finds a change by polling.
    watch() {
      const watcher = new EventEmitter();
      const release = () => process.handles.delete(watcher) && watcher;
      process.handles.add(watcher);
      return Object.assign(watcher, { close: release, unref: release });
    },
  };
}

function processObject(process, getBuiltinModule) {
  const { computer, events, pid } = process;
  const kill = (target, name = "SIGTERM") => {
    const found = () =>
      [...computer.processes.values()].filter((each) => (target < 0 ? -each.group : each.pid) === target);
    if (found().length === 0) throw systemError("ESRCH");
    if (name !== 0) process.call(["signal", name], () => found().map((each) => each.signal(name)));
  };
  let stdin = null;
  const simulated = {
    platform: "linux",
    arch: "x64",
    versions: { bun: "1" },
    pid,
    ppid: process.parent?.pid ?? 1,
    execPath: process.argv[0],
    argv: ["bun", "/$bunfs/root/agent-bus", ...process.argv.slice(1)],
    env: { ...process.env },
    cwd: () => process.cwd,
    getuid: () => 1000,
    getgid: () => 1000,
    umask: () => 0o022,
    kill,
    getBuiltinModule,
    nextTick: globalThis.process.nextTick,
    exit(code = simulated.exitCode ?? 0) {
      if (!process.waitsForInput) process.end(code);
      throw ENDED;
    },
    get stdin() {
      stdin ??= streamOf(process, process.stdin);
      return stdin;
    },
  };
  for (const method of ["on", "once", "off", "removeListener"])
    simulated[method] = (...args) => events[method](...args) && simulated;
  process.exitCode = () => simulated.exitCode;
  return simulated;
}

/** The computer on which a program was last loaded. Only one runs at a time. */
let clock = null;

class SimulatedDate extends Date {
  constructor(...parts) {
    super(...(parts.length > 0 ? parts : [clock.now]));
  }

  static now = () => clock.now;
}

function globalsOf(process, findModule) {
  const { computer } = process;
  clock = computer;
  const clear = (timer) => timer?.close();
  const timerOf =
    (repeats) =>
    (action, ms = 0, ...args) =>
      process.after(Math.max(ms, 1), () => action(...args), repeats);
  return {
    process: processObject(process, findModule),
    Date: SimulatedDate,
    performance: { now: () => computer.now },
    Math: Object.create(Math, { random: { value: seeded(process.pid) } }),
    Atomics: {
      wait(_cells, _index, _value, ms) {
        computer.block(process, ms);
      },
    },
    AbortSignal: {
      any: AbortSignal.any,
      abort: AbortSignal.abort,
      timeout(ms) {
        const controller = new AbortController();
        process.after(ms, () => controller.abort(new DOMException("Timed out", "TimeoutError"))).unref();
        return controller.signal;
      },
    },
    setTimeout: timerOf(false),
    setInterval: timerOf(true),
    setImmediate: (action) => process.after(0, action),
    clearTimeout: clear,
    clearInterval: clear,
    clearImmediate: clear,
  };
}

function promisedTimers(process) {
  const pause = (ms, value, { signal, ref = true } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const timer = process.after(ms, () => resolve(value));
      if (!ref) timer.unref();
      signal?.addEventListener("abort", () => reject(timer.close() && signal.reason));
    });
  return { setTimeout: pause, setImmediate: (value) => pause(0, value) };
}

/** The function that runs agent-bus in a process. `load` comes from `bundleProgram`. */
export function asProgram(load) {
  return async function program(process) {
    const simulated = {
      "node:fs": () => fileSystem(process),
      "node:child_process": () => childProcess(process),
      "node:timers/promises": () => promisedTimers(process),
      "node:tty": () => ({ isatty: () => false }),
      "node:os": () => ({
        homedir: () => process.env.HOME,
        tmpdir: () => "/tmp",
        hostname: () => "computer",
        constants: library("node:os").constants,
      }),
    };
    const modules = {};
    function findModule(name) {
      if (!name.startsWith("node:") || HARMLESS.test(name)) return library(name);
      modules[name] ??= orMissing(name, simulated[name]?.() ?? {});
      return modules[name];
    }
    await load(findModule, globalsOf(process, findModule))
      .main()
      .catch((error) => process.waitsForInput || Promise.reject(error));
    if (!process.waitsForInput) return;
    // A call cannot block here. A program that begins by reading all its input starts again when that has ended.
    process.handles.add(process.stdin);
    process.stdin.on("change", () => {
      if (!process.stdin.isClosed || !process.handles.delete(process.stdin)) return;
      process.waitsForInput = false;
      process.begin(program);
    });
  };
}
