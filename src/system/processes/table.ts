import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { ignoreCodes } from "../../errors.ts";
import { WINDOWS_FOLDER } from "../programs.ts";
import { parseStat } from "./identity.ts";

/** One process for all time: `start` tells it from a later one with the same pid. */
export interface Member {
  readonly pid: number;
  readonly start: number;
}

export interface ProcessRow extends Member {
  readonly parent: number;
  readonly group: number;
  command(): string;
  /** Whether its environment has this `NAME=value`. Windows does not show that. */
  hasVariable(assignment: string): boolean;
}

const UNREADABLE = ["ENOENT", "ESRCH", "EACCES", "EPERM"];

/** Every live process that we can see. Those in `needless` may be left out. */
export function listProcesses(needless?: ReadonlySet<number>): ProcessRow[] {
  if (process.platform === "win32") return parseWindowsProcesses(capture(POWERSHELL, WINDOWS_QUERY));
  if (process.platform !== "linux") return parsePs(capture("/bin/ps", ["-axEww", "-o", PS_COLUMNS]));
  const pids = (ignoreCodes(UNREADABLE, () => readdirSync("/proc")) ?? []).map(Number);
  return pids.flatMap((pid) => (needless?.has(pid) ? [] : (procRow(pid) ?? [])));
}

/** Looks processes up by pid, as cheaply as the system allows. */
export function processFinder(): (pid: number) => ProcessRow | undefined {
  if (process.platform === "linux") return procRow;
  const all = listProcesses();
  return (pid) => all.find((row) => row.pid === pid);
}

function procRow(pid: number): ProcessRow | undefined {
  const read = (file: string): string =>
    ignoreCodes(UNREADABLE, () => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";
  const line = pid > 0 ? read("stat") : "";
  const { state, parent, group, start } = parseStat(line);
  if (!line || state === "Z") return undefined;
  return {
    pid,
    parent,
    group,
    start: Number(start),
    command: () => read("cmdline").replaceAll("\0", " "),
    hasVariable: (assignment) => read("environ").includes(assignment),
  };
}

const PS_COLUMNS = "pid=,ppid=,pgid=,stat=,lstart=,command=";

/** With `-E`, each command is followed by its environment. */
export function parsePs(output: string): ProcessRow[] {
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)$/gm)].map(
    ([, pid, parent, group, started, command = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      start: Date.parse(`${started} UTC`),
      command: () => command,
      hasVariable: (assignment) => command.includes(` ${assignment}`),
    }),
  );
}

const POWERSHELL = `${WINDOWS_FOLDER}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`;
const WINDOWS_QUERY = [
  "-NoProfile",
  "-Command",
  "Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { " +
    "$_.ProcessId, $_.ParentProcessId, [long]($_.CreationDate.ToFileTimeUtc() / 10000), $_.CommandLine -join ' ' }",
];

function parseWindowsProcesses(output: string): ProcessRow[] {
  return [...output.matchAll(/^(\d+) (\d+) (\d+) (.*)$/gm)].map(([, pid, parent, start, command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(pid),
    start: Number(start),
    command: () => command,
    hasVariable: () => false,
  }));
}

function capture(program: string, args: string[]): string {
  const { spawnSync }: typeof import("node:child_process") = createRequire(import.meta.url)("node:child_process");
  const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
  const { stdout, pid } = spawnSync(program, args, { env, encoding: "utf8", maxBuffer: 2 ** 28, windowsHide: true });
  // The lister lists itself, and would look like a descendant that never ends.
  return (stdout ?? "").replace(new RegExp(`^ *${pid} .*$`, "m"), "");
}

export function signal({ pid }: { readonly pid: number }, name: NodeJS.Signals): void {
  ignoreCodes(["ESRCH", "EPERM"], () => process.kill(pid, name));
}
