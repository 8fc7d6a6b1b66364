// Processes as ps shows them.

import { basename, isAbsolute } from "node:path";
import { runSystemTool } from "../calls.ts";
import type { ProcessRow } from "./row.ts";

const PS = "/bin/ps";

export function psRows(): ProcessRow[] {
  const { output, pid } = runSystemTool(PS, ["-axww", "-o", "pid=,ppid=,pgid=,stat=,lstart=,comm="]);
  // ps lists itself, and would look like a descendant that never ends.
  return parsePs(output).filter((row) => row.pid !== pid);
}

export function parsePs(output: string): ProcessRow[] {
  let withEnvironments: Map<number, string> | undefined;
  const rows = output.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)$/gm);
  return Array.from(rows, ([, pid = "", parent, group, started, path = ""]) => {
    const commandLine = (): string => runSystemTool(PS, ["-ww", "-o", "command=", "-p", pid]).output.trim();
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      start: Date.parse(`${started} UTC`),
      // A login shell has a dash before its name.
      program: basename(path).replace(/^-/, ""),
      executable: () => (isAbsolute(path) ? path : undefined),
      arguments() {
        const line = commandLine();
        return (line.startsWith(path) ? line.slice(path.length) : line).split(" ").slice(1);
      },
      hasVariable(assignment) {
        withEnvironments ??= commandsWithEnvironments();
        const text = `${withEnvironments.get(Number(pid))} `;
        // ps runs the arguments and the environment together, and an argument may look like a variable.
        return text.includes(` ${assignment} `) && text.slice(commandLine().length).includes(` ${assignment} `);
      },
    };
  });
}

function commandsWithEnvironments(): Map<number, string> {
  const { output } = runSystemTool(PS, ["-axEww", "-o", "pid=,command="]);
  return new Map(Array.from(output.matchAll(/^ *(\d+) (.*)$/gm), ([, pid, text = ""]) => [Number(pid), text]));
}
