// Processes as PowerShell shows them.

import { runSystemTool } from "../calls.ts";
import { POWERSHELL, WINDOWS_FOLDER } from "../platform.ts";
import type { ProcessRow } from "./row.ts";

/** One line for each process. Its fields are joined by `|`, which no file name can contain. */
export const WINDOWS_QUERY =
  "[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); " +
  "Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { " +
  "($_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds(), " +
  "$_.Name, $_.ExecutablePath, $_.CommandLine -join '|') -replace '[\\r\\n]', ' ' }";

export function powerShellRows(): ProcessRow[] {
  const { output, pid } = runSystemTool(POWERSHELL, ["-NoProfile", "-NonInteractive", "-Command", WINDOWS_QUERY]);
  // PowerShell lists itself and its console, which would look like descendants that never end.
  return parseWindowsProcesses(output).filter((row) => row.pid !== pid && row.parent !== pid);
}

export function parseWindowsProcesses(output: string): ProcessRow[] {
  const rows = output.matchAll(/^\uFEFF?(\d+)\|(\d+)\|(\d+)\|([^|]*)\|([^|]*)\|(.*)$/gm);
  return Array.from(rows, ([, pid, parent, start, name = "", path, commandLine = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(pid),
    start: Number(start),
    program: name.toLowerCase().replace(/\.exe$/, ""),
    executable: () => path || undefined,
    arguments: () => (commandLine.match(/(?:"[^"]*"|\S)+/g) ?? []).slice(1).map((word) => word.replaceAll('"', "")),
    hasVariable: () => false,
  }));
}

/** Ends a process and those below it, with no need of a listing of ours. */
export function killTree(pid: number): void {
  runSystemTool(`${WINDOWS_FOLDER}\\System32\\taskkill.exe`, ["/F", "/T", "/PID", String(pid)]);
}
