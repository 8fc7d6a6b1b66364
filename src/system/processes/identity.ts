import { readFileSync, readlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { systemCode } from "../../errors.ts";

/** Names one process for all time, so that another can tell whether it still runs. */
export interface ProcessId {
  /** The host, boot and pid namespace within which `pid` has a meaning. */
  readonly space: string;
  readonly pid: number;
  /** Tells a reused pid from the original. Empty where the system has no /proc. */
  readonly start: string;
}

/** `pid-in-use`: some process has that pid, but it may be another. `unknown`: it runs where we cannot look. */
type Liveness = "alive" | "dead" | "pid-in-use" | "unknown";

let self: ProcessId | undefined;

export function thisProcess(): ProcessId {
  self ??= { space: pidSpace(), pid: process.pid, start: ownStart() };
  return self;
}

/** Identifies another process that we can see, such as a child or our host. */
export function processId(pid: number): ProcessId {
  const { space, start } = thisProcess();
  return { space, pid, start: (start && readStat(pid)?.start) || "" };
}

export function liveness({ space, pid, start }: ProcessId): Liveness {
  if (space !== thisProcess().space || !(pid > 0)) return "unknown";
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (systemCode(error) === "ESRCH") return "dead";
  }
  const stat = start && thisProcess().start ? readStat(pid) : undefined;
  if (!stat) return "pid-in-use";
  return stat.start === start && stat.state !== "Z" ? "alive" : "dead";
}

function pidSpace(): string {
  if (process.platform !== "linux") {
    const { hostname }: typeof import("node:os") = createRequire(import.meta.url)("node:os");
    return hostname();
  }
  const boot = fromProc(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());
  const namespace = fromProc(() => readlinkSync("/proc/self/ns/pid"));
  // A space that equals no other makes every owner, and us, fall back on the lease.
  return boot && namespace ? `${boot} ${namespace}` : `unknown ${Math.random()}`;
}

function ownStart(): string {
  const stat = readStat("self");
  // A sandbox may have its own pids and still show the outer /proc.
  return stat?.pid === process.pid ? stat.start : "";
}

function readStat(pid: number | "self"): Stat | undefined {
  // The main thread's copy, since QEMU makes up a process's own /proc/PID/stat, with a start that nobody else sees.
  const path = `/proc/${pid}/task/${pid === "self" ? process.pid : pid}/stat`;
  const line = process.platform === "linux" && fromProc(() => readFileSync(path, "utf8"));
  return line ? parseStat(line) : undefined;
}

interface Stat {
  readonly pid: number;
  readonly state: string;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  readonly start: string;
}

/** The text of `/proc/PID/stat`, whose second field is a name that may hold anything. */
export function parseStat(line: string): Stat {
  const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
  return {
    pid: Number.parseInt(line, 10),
    state: fields[0] ?? "",
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    start: fields[19] ?? "",
  };
}

/** /proc may be unmounted, hidden, or denied by Deno's permissions. */
function fromProc(read: () => string | undefined): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
