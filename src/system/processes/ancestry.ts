import type { ProcessRow } from "./row.ts";
import { processFinder } from "./table.ts";

/** Programs that run a command for someone else. No host is one of them. */
const SHELLS_AND_LAUNCHERS =
  /^(sh|bash|dash|zsh|ksh|t?csh|fish|nu|cmd|powershell|pwsh|npx|bunx|npm( .*)?|volta(-shim)?|agent-bus)$/;

/** This process, its parent, and so on, as far up as the system shows them. */
export function thisAndAncestors(): ProcessRow[] {
  const find = processFinder();
  const line: ProcessRow[] = [];
  for (let row = find?.(process.pid); row; row = find?.(row.parent)) {
    const { pid, start } = row;
    // Windows keeps the pid of a parent that has ended, and a later process may have it now.
    if (line.some((below) => below.pid === pid || below.start < start)) break;
    line.push(row);
  }
  return line;
}

export function ancestors(): ProcessRow[] {
  return thisAndAncestors().slice(1);
}

/** The process that wanted us run and writes our input: the nearest one above us that does not just pass that on. */
export function callingProcess(): ProcessRow | undefined {
  const line = ancestors();
  return line.find((row) => !(row.sharesOurInput?.() ?? SHELLS_AND_LAUNCHERS.test(row.program))) ?? line[0];
}
