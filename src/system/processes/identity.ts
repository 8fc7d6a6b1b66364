import { statSync } from "node:fs";
import { resultOrError } from "../../errors.ts";
import { hostName, isPidInUse } from "../calls.ts";
import { IS_LINUX, IS_WINDOWS, WINDOWS_FOLDER } from "../platform.ts";
import { pidSpace, readStat } from "./linux.ts";
import type { Member } from "./row.ts";
import { processFinder } from "./table.ts";

/** Names one process for all time, so that another can tell whether it still runs. */
export interface ProcessId {
  /** Where `pid` has a meaning: on Linux the boot and pid namespace. Elsewhere it is the host name, which can change. */
  readonly space: string;
  /** Off Linux, and in place of `space` where both sides have it. Release 0.1 knows only `space`. */
  readonly machine?: string | undefined;
  readonly pid: number;
  /** On Linux, tells a reused pid from the original. Empty elsewhere. */
  readonly start: string;
  /** Off Linux, a time by which it had started. A process that has its pid and started later is another. */
  readonly started_by?: number | undefined;
}

/** `pid-in-use`: some process has that pid, but it may be another. `unknown`: it runs where we cannot look. */
type Liveness = "alive" | "dead" | "pid-in-use" | "unknown";

/** ps gives whole seconds, and the clock may have been corrected between the start and the record. */
const CLOCK_SLACK_MS = 1_000;
/** How long an answer from a slow process table is used again. */
const CONFIRMED_MS = 5_000;

let self: ProcessId | undefined;

export function thisProcess(): ProcessId {
  self ??= IS_LINUX ? thisLinuxProcess() : thisProcessElsewhere();
  return self;
}

function thisLinuxProcess(): ProcessId {
  const stat = readStat("self");
  // A sandbox may have its own pids and still show the outer /proc.
  const start = stat?.pid === process.pid ? stat.start : "";
  // A space that equals no other makes every owner, and us, fall back on the lease.
  return { space: pidSpace() ?? `unknown ${Math.random()}`, pid: process.pid, start };
}

function thisProcessElsewhere(): ProcessId {
  // A folder that the system made when it was installed: one call, and nothing that a network can change.
  const folder = resultOrError(() => statSync(IS_WINDOWS ? WINDOWS_FOLDER : "/var"));
  const machine = folder instanceof Error ? undefined : String(Math.floor(folder.birthtimeMs / 1_000));
  return { space: hostName(), machine, pid: process.pid, start: "", started_by: Date.now() };
}

/** Identifies another process that is running now, such as a child or our host. */
export function processId(pid: number): ProcessId {
  const ours = thisProcess();
  if (!IS_LINUX) return { ...ours, pid, started_by: Date.now() };
  return { ...ours, pid, start: (ours.start && readStat(pid)?.start) || "" };
}

function inSameSpace(a: ProcessId, b: ProcessId): boolean {
  return a.machine && b.machine ? a.machine === b.machine : a.space === b.space;
}

/** Whether its pid means the same to us. */
export function isInSight(id: ProcessId): boolean {
  return inSameSpace(id, thisProcess()) && id.pid > 0;
}

/** Linux only, where such a process is out of sight as one in a sandbox is. */
export function isFromAnotherBoot({ space, start }: ProcessId): boolean {
  const ours = thisProcess();
  return (
    !!start &&
    !!ours.start &&
    ![space, ours.space].some((each) => each.startsWith("unknown ")) &&
    space.split(" ")[0] !== ours.space.split(" ")[0]
  );
}

/** Whether a row of our process table is the process that `id` names. */
export function isProcess(row: Member, id: ProcessId): boolean {
  if (row.pid !== id.pid || !isInSight(id)) return false;
  return id.start ? row.start === Number(id.start) : row.start <= (id.started_by ?? Infinity) + CLOCK_SLACK_MS;
}

/** Whether a stored id names the same process as `running`, which has just been taken. */
export function isSameProcess(stored: ProcessId | undefined, running: ProcessId | undefined): boolean {
  if (!stored || !running || stored.pid !== running.pid || !inSameSpace(stored, running)) return false;
  if (stored.start !== running.start) return false;
  return stored.started_by === running.started_by || confirmedLiveness(stored) !== "dead";
}

/** What can be told at once, without starting a program. */
export function liveness(id: ProcessId): Liveness {
  if (!isInSight(id)) return "unknown";
  if (!isPidInUse(id.pid)) return "dead";
  const stat = id.start && thisProcess().start ? readStat(id.pid) : undefined;
  if (!stat) return "pid-in-use";
  return stat.start === id.start && !stat.hasEnded ? "alive" : "dead";
}

let lastLook: { readonly at: number; readonly find: ReturnType<typeof processFinder> } | undefined;

/** As `liveness`, but asks the process table who has a pid that is in use. That takes a program, so try a lease first. */
export function confirmedLiveness(id: ProcessId): Liveness {
  const life = liveness(id);
  if (life !== "pid-in-use" || IS_LINUX || id.started_by === undefined) return life;
  // A table from before the process was recorded might not have it.
  if (!lastLook || lastLook.at <= id.started_by || Math.abs(Date.now() - lastLook.at) > CONFIRMED_MS)
    lastLook = { at: Date.now(), find: processFinder() };
  if (!lastLook.find) return life;
  const row = lastLook.find(id.pid);
  return row && isProcess(row, id) ? "alive" : "dead";
}
