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

/** The second field is the program's name, which may hold anything. */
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

/** Whether our session's leader is outside our pid namespace, or /proc belongs to another namespace. */
export function isInBorrowedSession(): boolean {
  const stat = parseStat(read("self/stat"));
  return stat !== undefined && (stat.session === 0 || stat.pid !== process.pid);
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
