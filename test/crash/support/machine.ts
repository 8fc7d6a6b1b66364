// A simulated machine: one disk, one clock, and processes that can be stopped at any system call.
import { MemoryDisk, systemError } from "./memory-disk.ts";
import { nodeFs } from "./node-fs.ts";

export const ROOT = "/project";
const PAUSED = Symbol("paused");

export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return ((mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61))) >>> 0) / 2 ** 32;
  };
}

let running = null;
let turns = 0;

class SimulatedDate extends Date {
  constructor(time = SimulatedDate.now()) {
    super(time);
  }

  static now() {
    return running.observe(() => running.machine.now);
  }
}

const SimulatedMath = Object.create(Math, { random: { value: () => running.random() } });

/**
 * One command. The product is synchronous, so a process is paused by unwinding it with every call refused,
 * and resumed by running it again from the start on the recorded results of its calls.
 */
class Process {
  /** `running`, `done`, `failed` or `killed`. */
  status = "running";
  /** The calls made on the disk, such as `["link", from, to]`. */
  steps = [];
  /** Given a call and its index, the code with which it fails. */
  failure = () => undefined;
  results = [];

  constructor(machine, action, sandboxed) {
    this.machine = machine;
    this.action = action;
    this.pid = machine.processes.length + 100;
    this.namespace = sandboxed ? this.pid : 1;
    this.ids = machine.ids();
  }

  /** Makes up to `steps` more calls. Stops early when it must wait, unless it is `patient` and lets time pass. */
  run(steps = Number.POSITIVE_INFINITY, patient = false) {
    if (this.status !== "running") return this;
    if (this.startedAt === undefined) this.machine.now++;
    this.startedAt ??= turns++;
    running = Object.assign(this, { allowed: steps, patient, replayed: 0, paused: false, random: seeded(this.pid) });
    try {
      const print = (message) => this.step(["print"], () => this.machine.printed.push({ ...message, by: this }));
      this.result = this.action.run(this.load(), { print, ids: this.ids, disk: this.machine.disk });
      if (!this.paused) this.status = "done";
    } catch (error) {
      if (!this.paused) Object.assign(this, { status: "failed", error });
    }
    this.endedAt = turns++;
    return this;
  }

  kill() {
    if (this.status === "running") this.status = "killed";
  }

  load() {
    const { machine } = this;
    const call = (...step) => this.step(step, () => machine.disk[step[0]](...step.slice(1)));
    const visible = (pid) => this.observe(() => machine.isRunning(pid, this.namespace));
    const proc = (path) => {
      if (!path.endsWith("/stat")) return path.endsWith("boot_id") ? "boot" : `pid:[${this.namespace}]`;
      const pid = Number(path.split("/")[2]) || this.pid;
      if (!visible(pid)) throw systemError("ENOENT", path);
      return `${pid} (agent-bus) S${" 1".repeat(20)}`;
    };
    const kill = (pid) => {
      if (!visible(pid)) throw systemError("ESRCH");
    };
    const { getBuiltinModule } = process;
    return machine.product(nodeFs(call, proc), {
      process: {
        platform: "linux",
        env: {},
        pid: this.pid,
        getuid: () => 1000,
        cwd: () => ROOT,
        kill,
        getBuiltinModule,
      },
      Date: SimulatedDate,
      Math: SimulatedMath,
      Atomics: { wait: () => this.sleep() },
      setInterval: () => ({ unref() {} }),
      clearInterval() {},
    });
  }

  observe(look) {
    if (this.paused) throw PAUSED;
    if (this.replayed === this.results.length) {
      try {
        this.results.push({ value: look() });
      } catch (error) {
        if (error === PAUSED) throw error;
        this.results.push({ error });
      }
    }
    const { value, error } = this.results[this.replayed++];
    if (error) throw error;
    return value;
  }

  step(step, perform) {
    return this.observe(() => {
      this.paused = this.allowed-- <= 0;
      if (this.paused) throw PAUSED;
      if (this.steps.length > 20_000) throw new Error("This process loops for ever.");
      const code = step[0] !== "print" && this.failure(step[0], this.steps.length);
      this.steps.push(step);
      if (code) throw systemError(code, `injected at ${step[0]}`);
      return perform();
    });
  }

  sleep() {
    this.observe(() => {
      if (this.patient) this.machine.now += 4_000;
      else this.allowed = 0;
    });
  }
}

export class Machine {
  now = Date.parse("2030-01-01T12:00:00Z");
  processes = [];
  /** Every message that a reader wrote out, in order. */
  printed = [];
  lostPower = false;

  constructor(product, disk = new MemoryDisk()) {
    this.product = product;
    this.disk = Object.assign(disk, { now: () => this.now });
  }

  /** No process may be running. */
  copy() {
    const { now, processes, printed } = this;
    return Object.assign(new Machine(this.product, this.disk.copy()), {
      now,
      processes: [...processes],
      printed: [...printed],
    });
  }

  /** A sandboxed process has a pid namespace of its own, so nobody can tell whether it lives. */
  spawn(action, sandboxed = false) {
    const process = new Process(this, action, sandboxed);
    this.processes.push(process);
    return process;
  }

  /** Runs an action that must succeed, alone, and gives its result. */
  perform(action) {
    const process = this.spawn(action).run(Number.POSITIVE_INFINITY, true);
    if (process.status === "failed") throw process.error;
    return process.result;
  }

  /** Lets the processes take turns until all have ended. Time passes only while every one of them waits. */
  finish() {
    for (let turn = 0; this.processes.some(({ status }) => status === "running"); turn++) {
      for (const process of this.processes) process.run();
      if (turn % 3 === 2) this.now += 4_000;
    }
  }

  cutPower(survives) {
    for (const process of this.processes) process.kill();
    this.disk.cutPower(survives);
    this.lostPower = true;
  }

  /** Equal for two machines that no check could tell apart. */
  fingerprint(from) {
    const processes = this.processes.slice(from);
    const outcomes = processes.map(({ action, status, error, result, startedAt }) => [
      [action.name, status, error?.code, result?.problems],
      processes.map(({ endedAt }) => endedAt < startedAt),
    ]);
    const printed = this.printed.map(({ id, redelivered, by }) => [id, redelivered, by.pid]);
    return Bun.hash(JSON.stringify([outcomes, printed, this.lostPower]) + this.disk.contents());
  }

  isRunning(pid, namespace) {
    const process = this.processes[pid - 100];
    return process?.status === "running" && process.namespace === namespace;
  }

  /** The id of each message sent so far, by its subject. */
  ids() {
    return Object.fromEntries(
      this.processes.flatMap(({ result }) => (result?.subject ? [[result.subject, result.id]] : [])),
    );
  }
}
