import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { parseStat } from "./identity.ts";

interface Ancestor {
  readonly pid: number;
  /** Empty where the system does not tell. */
  readonly commandLine: string;
}

/** Our parent, then its parent, as far up as the system shows them. */
export function* ancestors(): Generator<Ancestor> {
  for (let pid = process.ppid; pid > 0; ) {
    const [, parent, commandLine = ""] = /^\s*(\d+)\s(.*)/s.exec(describe(pid)) ?? [];
    yield { pid, commandLine: commandLine.trim() };
    pid = Number(parent);
  }
}

/** The process that wanted us run: the nearest one that is not a shell or a launcher passing on our arguments. */
export function callingProcess(): Ancestor | undefined {
  const unquoted = (text: string): string => text.replace(/['"]/g, "");
  const ours = unquoted(` ${process.argv.slice(2).join(" ")}`);
  for (const ancestor of ancestors()) if (!unquoted(ancestor.commandLine).endsWith(ours)) return ancestor;
  return undefined;
}

/** `PARENT_PID COMMAND_LINE`, or nothing. */
function describe(pid: number): string {
  try {
    if (process.platform === "win32") return "";
    if (process.platform !== "linux") {
      const { execFileSync }: typeof import("node:child_process") = createRequire(import.meta.url)(
        "node:child_process",
      );
      return execFileSync("/bin/ps", ["-ww", "-o", "ppid=,command=", "-p", String(pid)], { encoding: "utf8" });
    }
    const { parent } = parseStat(readFileSync(`/proc/${pid}/stat`, "utf8"));
    return `${parent} ${readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")}`;
  } catch {
    // It has ended, or a sandbox hides it.
    return "";
  }
}
