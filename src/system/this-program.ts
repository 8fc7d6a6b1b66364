import { basename, resolve } from "node:path";
import { realPath } from "./paths.ts";
import { IS_WINDOWS } from "./platform.ts";
import { isFile, locate } from "./programs.ts";

const NULL_DEVICE = IS_WINDOWS ? "NUL" : "/dev/null";

/** The command that starts this program again, whether it is a compiled binary or a script under some runtime. */
export function thisProgram(): [string, ...string[]] {
  const entry = process.argv[1] ?? "";
  const executable = currentExecutable();
  if (/^(\/\$bunfs\/|B:[/\\]~BUN[/\\])/.test(entry)) return [executable];
  const script = realPath(entry) ?? realPath(locate("agent-bus") ?? entry) ?? entry;
  if (process.versions.deno) return [executable, "run", "--allow-all", script];
  // Bun would otherwise take settings and variables from whatever folder it is started in.
  if (process.versions.bun) return [executable, "--no-env-file", `--config=${NULL_DEVICE}`, script];
  return [executable, script];
}

/** The same, for a file that outlasts upgrades. A package manager's link is preferred, since the file behind it moves. */
export function lastingProgram(): [string, ...string[]] {
  const [program, link] = [thisProgram(), locate("agent-bus")];
  return link && program.length === 1 && realPath(link) === realPath(program[0]) ? [link] : program;
}

/** An upgrade may replace our file, or remove its folder and point the link that we were started by elsewhere. */
function currentExecutable(): string {
  // Linux adds this to the path of a running program whose file was replaced.
  const original = process.execPath.replace(/ \(deleted\)$/, "");
  if (isFile(original)) return original;
  const typed = /[/\\]/.test(process.argv0) ? resolve(process.argv0) : process.argv0;
  return locate(typed) ?? locate(basename(original)) ?? original;
}
