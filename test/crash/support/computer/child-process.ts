// node:child_process, for a process of a Computer.
import { EventEmitter } from "node:events";
import { Readable } from "node:stream";
import { systemCode } from "../../../../src/errors.ts";
import { systemError } from "../memory-disk.ts";
import { ENDED } from "./computer.ts";

/** A stream of what is written to `pipe`, which keeps its reader alive until the pipe closes. */
export function streamOf(reader, pipe) {
  const stream = new Readable({ read() {} });
  let [offset, hasEnded] = [0, false];
  const pass = () => {
    if (pipe.text.length > offset) stream.push(pipe.text.slice(offset));
    offset = pipe.text.length;
    if (!pipe.isClosed || hasEnded) return;
    hasEnded = reader.handles.delete(stream) || true;
    stream.push(null);
  };
  reader.handles.add(stream);
  reader.after(0, pass);
  pipe.on("change", () => reader.after(0, pass));
  return Object.assign(stream, { unref: () => reader.handles.delete(stream) });
}

function spawn(
  parent,
  program,
  args = [],
  { cwd = parent.cwd, env = parent.env, detached = false, stdio = "pipe" } = {},
) {
  const child = Object.assign(new EventEmitter(), { exitCode: null, signalCode: null });
  child.unref = () => void parent.handles.delete(child);
  const isPiped = (fd) => (Array.isArray(stdio) ? stdio[fd] : stdio) === "pipe";
  const argv = [program, ...args];
  let process = null;
  try {
    const defined = Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined));
    process = parent.call(["spawn", argv.slice(0, 3).join(" ")], () =>
      parent.computer.start({ argv, env: defined, cwd, parent, detached }),
    );
  } catch (error) {
    if (!systemCode(error)) throw error;
    parent.after(0, () => child.emit("error", error));
  }
  const write = (text = "") => {
    if (!parent.isAlive) throw ENDED;
    process?.stdin.write(text);
    return true;
  };
  const close = () => process?.stdin.close();
  if (!isPiped(0)) close();
  else
    child.stdin = Object.assign(new EventEmitter(), {
      write,
      end: (text) => write(text) && close(),
      destroy: close,
      unref() {},
    });
  parent.events.on("ended", close);
  for (const [fd, name] of [
    [1, "stdout"],
    [2, "stderr"],
  ])
    if (isPiped(fd)) child[name] = process ? streamOf(parent, process[name]) : Readable.from([]);
  child.kill = (name = "SIGTERM") => parent.call(["signal", name], () => process?.signal(name));
  if (!process) return child;
  parent.hasStartedAnother = true;
  parent.handles.add(child);
  process.events.on("ended", () =>
    parent.after(0, () => {
      child.unref();
      Object.assign(child, { exitCode: process.code, signalCode: process.endedBy });
      for (const event of ["exit", "close"]) child.emit(event, process.code, process.endedBy);
    }),
  );
  parent.after(0, () => child.emit("spawn"));
  return Object.assign(child, { pid: process.pid });
}

/** No other program, such as git, is installed. */
export function childProcess(parent) {
  const missing = (program) => systemError("ENOENT", program);
  return {
    spawn: (...args) => spawn(parent, ...args),
    spawnSync: (program) => ({ error: missing(program), status: null, stdout: "", stderr: "", pid: 0 }),
    execFile: (program, ...rest) => void parent.after(0, () => rest.at(-1)(missing(program), "", "")),
  };
}
