// Processes as /proc shows them.

import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { ProcessRow } from "./row.ts";

/** /proc may be unmounted, hidden, or denied by Deno's permissions, and a process may end at any time. */
function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const read = (path: string): string => orUndefined(() => readFileSync(`/proc/${path}`, "utf8")) ?? "";
const target = (path: string): string | undefined => orUndefined(() => readlinkSync(`/proc/${path}`));

/** The boot and pid namespace of this process. */
export function pidSpace(): string | undefined {
  const [boot, namespace] = [read("sys/kernel/random/boot_id").trim(), target("self/ns/pid")];
  return boot && namespace ? `${boot} ${namespace}` : undefined;
}

export function readStat(pid: number | "self") {
  // The main thread's copy, since QEMU makes up a process's own /proc/PID/stat, with a start that nobody else sees.
  return parseStat(read(`${pid}/task/${pid === "self" ? process.pid : pid}/stat`));
}

/** The second field is the program's name, which may contain anything. */
function parseStat(line: string) {
  if (!line) return undefined;
  const nameEnd = line.lastIndexOf(")");
  const fields = line.slice(nameEnd + 2).split(" ");
  return {
    pid: Number.parseInt(line, 10),
    program: line.slice(line.indexOf("(") + 1, nameEnd),
    hasEnded: fields[0] === "Z",
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    start: fields[19] ?? "",
  };
}

/** The kernel gives the machine's own pid namespace this fixed number. */
const TOP_NAMESPACE = "pid:[4026531836]";

/** Whether our pid namespace looks made for one command, as an agent's sandbox is, and not like a container's. */
export function isSandboxNamespace(): boolean {
  if (target("self/ns/pid") === TOP_NAMESPACE) return false;
  const stat = parseStat(read("self/stat"));
  // /proc is the outer one.
  if (stat && stat.pid !== process.pid) return true;
  // Our session's leader is outside the namespace. If its first process has one inside, we only entered a container.
  if (stat?.session === 0 && !readStat(1)?.session) return true;
  // How bubblewrap leaves it, whichever program it starts first: one user only, who can gain no privilege.
  const isOneUser = /^\s*\d+\s+\d+\s+1\s*$/.test(read("self/uid_map"));
  return procRow(1)?.program === "bwrap" || (isOneUser && /^NoNewPrivs:\s*1$/m.test(read("self/status")));
}

export function procRow(pid: number): ProcessRow | undefined {
  const stat = pid > 0 ? readStat(pid) : undefined;
  if (!stat || stat.hasEnded) return undefined;
  return {
    pid,
    parent: stat.parent,
    group: stat.group,
    start: Number(stat.start),
    program: stat.program,
    executable: () => target(`${pid}/exe`)?.replace(/ \(deleted\)$/, ""),
    arguments: () => read(`${pid}/cmdline`).split("\0").slice(1, -1),
    hasVariable: (assignment) => read(`${pid}/environ`).split("\0").includes(assignment),
    sharesOurInput() {
      const [ours, its] = [target("self/fd/0"), target(`${pid}/fd/0`)];
      return its && ours && /^(pipe|socket):/.test(ours) ? its === ours : undefined;
    },
  };
}

export function procRows(needless?: ReadonlySet<number>): ProcessRow[] {
  const pids = (orUndefined(() => readdirSync("/proc")) ?? []).map(Number);
  return pids.flatMap((pid) => (needless?.has(pid) ? [] : (procRow(pid) ?? [])));
}
