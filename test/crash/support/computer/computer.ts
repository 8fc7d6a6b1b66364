// A simulated computer that runs whole programs: one disk, one clock, a process table, pipes and signals.
// Processes take turns where they await. Nothing here reaches the real system.
import { drainMicrotasks } from "bun:jsc";
import { EventEmitter } from "node:events";
import { MemoryDisk, systemError } from "../memory-disk.ts";

/** Thrown at each call of a process that has ended, to unwind it. */
export const ENDED = new Error("This process has ended.");
const LONGEST_MS = 30 * 60_000;

/** One end writes, and closes when its process ends. */
export class Pipe extends EventEmitter {
  text = "";
  isClosed = false;

  write(text) {
    this.text += text;
    this.emit("change");
  }

  close() {
    this.isClosed = true;
    this.emit("change");
  }
}

export class Process {
  isAlive = true;
  /** What keeps it from exiting once its program has returned: timers, watches, children and pipes. */
  handles = new Set();
  /** Its listeners for signals and uncaught errors, and `ended` for those who wait for it. */
  events = new EventEmitter();
  stdin = new Pipe();
  stdout = new Pipe();
  stderr = new Pipe();

  constructor(computer, { argv, env = {}, cwd = "/", parent, detached = true }) {
    const pid = ++computer.lastPid;
    Object.assign(this, { computer, argv, env, cwd, parent, pid, group: detached ? pid : parent.group });
  }

  /** Its program's name and first words, such as `agent-bus __run wake`. */
  get name() {
    return [this.argv[0].split("/").at(-1), ...this.argv.slice(1, 3)].join(" ");
  }

  /** A system call, at which the computer's `disturb` may step in. */
  call(step, perform) {
    if (!this.isAlive || this.waitsForInput) throw ENDED;
    this.computer.disturb?.(this, step);
    if (!this.isAlive) throw ENDED;
    return perform();
  }

  /** Runs `action` in this process after `ms`. The result has the methods of a Node timer. */
  after(ms, action, repeats = false) {
    const { computer, handles } = this;
    const timer = {
      process: this,
      ref: () => handles.add(timer) && timer,
      unref() {
        handles.delete(timer);
        return timer;
      },
      refresh: () => Object.assign(timer, { at: computer.now + ms }),
      close: () => computer.timers.delete(timer.unref()),
      fire() {
        if (repeats) timer.refresh();
        else timer.close();
        action();
      },
    };
    if (this.isAlive) computer.timers.add(timer.ref().refresh());
    return timer;
  }

  /** Runs the program from its start. */
  begin(program) {
    this.after(1, () => {
      const running = Symbol("running");
      this.handles.add(running);
      program(this).then(
        () => this.handles.delete(running),
        (error) => this.handles.delete(running) && this.crash(error),
      );
    });
  }

  crash(error) {
    if (!this.isAlive || error === ENDED) return;
    if (this.events.listenerCount("uncaughtException") > 0)
      return void this.after(0, () => this.events.emit("uncaughtException", error));
    this.computer.crashes.push({ process: this, error });
    this.end(1);
  }

  signal(name) {
    if (name === "SIGKILL" || this.events.listenerCount(name) === 0) this.end(null, name);
    else this.after(0, () => this.events.emit(name));
  }

  end(code, signal = null) {
    if (!this.isAlive) return;
    Object.assign(this, { isAlive: false, code, endedBy: signal });
    this.computer.processes.delete(this.pid);
    for (const timer of this.computer.timers) if (timer.process === this) timer.close();
    this.stdout.close();
    this.stderr.close();
    this.events.emit("ended");
  }
}

export class Computer {
  now = Date.parse("2030-01-01T12:00:00Z");
  lastPid = 100;
  boots = 1;
  /** The live processes, by pid. */
  processes = new Map();
  timers = new Set();
  /** The processes that were killed from outside. */
  killed = [];
  /** The errors that no program caught. */
  crashes = [];
  /** Called with each process and call before it is made. It may throw, kill, cut the power or let others run. */
  disturb;
  /** The processes that are stopped in the middle of a call. */
  paused = new Set();
  /** Whose turn it is, and its number. */
  current;
  turn = 0;
  /** The turn in which a process had to wait for a paused one. See `block`. */
  blockedTurn;
  /** The turns that are put off until the pause is over. */
  postponedTurns = [];

  /** `programs` gives, by path, the function that a process runs. */
  constructor(programs, disk = new MemoryDisk()) {
    this.programs = programs;
    this.disk = Object.assign(disk, { now: () => this.now });
  }

  /** Everything is flushed in the copy. Only processes that do nothing may be alive, and they are copied too. */
  copy() {
    const copy = Object.assign(new Computer(this.programs, this.disk.copy()), { now: this.now });
    for (const { pid, argv, env, cwd } of this.processes.values()) {
      copy.lastPid = pid - 1;
      copy.add({ argv, env, cwd });
    }
    return Object.assign(copy, { lastPid: this.lastPid });
  }

  /** A process that only exists, as a terminal or a host does. */
  add(options) {
    const process = new Process(this, options);
    this.processes.set(process.pid, process);
    return process;
  }

  start(options) {
    const program = this.programs[options.argv[0]];
    if (!program) throw systemError("ENOENT", options.argv[0]);
    const process = this.add(options);
    process.begin(program);
    return process;
  }

  kill(process) {
    this.killed.push(process);
    process.end(null, "SIGKILL");
  }

  cutPower(survives) {
    for (const process of [...this.processes.values()]) process.end(null, "SIGKILL");
    this.disk.cutPower(survives);
    this.boots++;
    this.now += 60_000;
  }

  /** Gives the next process its turn, letting time pass if need be. False when none has anything to wait for. */
  takeTurn() {
    const last = this.current;
    if (last?.isAlive && last.handles.size === 0 && !this.paused.has(last)) last.end(last.exitCode?.() ?? 0);
    let next = null;
    for (const timer of this.timers) if (!this.paused.has(timer.process) && !(next?.at <= timer.at)) next = timer;
    if (!next) return false;
    if (this.postponedTurns.includes(++this.turn)) return !!this.paused.add(next.process);
    this.now = Math.max(this.now, next.at);
    this.current = next.process;
    try {
      next.fire();
    } catch (error) {
      next.process.crash(error);
    }
    return true;
  }

  /** Runs until `isOver`, or until every program has ended. */
  async run(isOver = () => false) {
    const deadline = this.now + LONGEST_MS;
    while (!isOver() && this.takeTurn()) {
      // The real event loop runs what the turn has queued, and reports a rejection while we know whose it is.
      await new Promise(setImmediate);
      if (this.now > deadline) throw new Error(`${this.current.name} never ends`);
    }
  }

  /**
   * A synchronous sleep. The paused process lies below the sleeper on the real stack, and cannot go on before it
   * has returned. So everything is given up, and must be run again with this turn among `postponedTurns`.
   */
  block(process, ms) {
    if (this.paused.size > 0) {
      this.blockedTurn = this.turn;
      for (const each of [...this.processes.values()]) each.end(1);
    }
    if (!process.isAlive) throw ENDED;
    this.now += Math.max(ms, 250);
  }

  /** Stops `process` in the middle of a call, while the others run until `isOver` or for `ms`. */
  runOthers(process, isOver, ms) {
    this.paused.add(process);
    for (const deadline = this.now + ms; !isOver() && this.now < deadline && this.takeTurn(); ) drainMicrotasks();
    this.paused.clear();
    this.current = process;
  }
}
