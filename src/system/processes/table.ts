// The one reader of the system's process table.

import { ignoreCodes } from "../../errors.ts";
import { isPidInUse } from "../calls.ts";
import { HAS_PROCESS_GROUPS, IS_LINUX, IS_WINDOWS } from "../platform.ts";
import { isSandboxNamespace, procRow, procRows } from "./linux.ts";
import { psRows } from "./macos.ts";
import type { ProcessRow } from "./row.ts";
import { killTree, powerShellRows } from "./windows.ts";

/**
 * Every live process that we can see; those in `needless` may be left out.
 * Undefined when the system will not list them, as in a macOS sandbox. That says nothing about who lives.
 */
export function listProcesses(needless?: ReadonlySet<number>): ProcessRow[] | undefined {
  const rows = IS_LINUX ? procRows(needless) : IS_WINDOWS ? powerShellRows() : psRows();
  return rows.some(({ pid }) => pid === process.pid) ? rows : undefined;
}

/** Looks processes up by pid, as cheaply as the system allows. Undefined when the system will not list them. */
export function processFinder(): ((pid: number) => ProcessRow | undefined) | undefined {
  if (IS_LINUX) return procRow(process.pid) && procRow;
  const rows = listProcesses();
  return rows && ((pid) => rows.find((row) => row.pid === pid));
}

/** The full path of the program that a process runs, where the system tells. */
export function executableOf(pid: number): string | undefined {
  return processFinder()?.(pid)?.executable();
}

/** Whether we are in a pid namespace that looks made for one command, and so ends with it. */
export function isInCommandNamespace(): boolean {
  return IS_LINUX && isSandboxNamespace();
}

export function signal({ pid }: { readonly pid: number }, name: NodeJS.Signals): void {
  ignoreCodes(["ESRCH", "EPERM"], () => process.kill(pid, name));
}

/** Signals the group that `leader` leads. Windows has no groups, and ends the leader's tree at once. */
export function signalGroup(leader: number, name: NodeJS.Signals): void {
  if (!HAS_PROCESS_GROUPS) killTree(leader);
  signal({ pid: HAS_PROCESS_GROUPS ? -leader : leader }, name);
}

export function isGroupInUse(leader: number): boolean {
  return isPidInUse(HAS_PROCESS_GROUPS ? -leader : leader);
}
