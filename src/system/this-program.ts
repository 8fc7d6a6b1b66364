import { realpathSync } from "node:fs";

const NULL_DEVICE = process.platform === "win32" ? "NUL" : "/dev/null";

/** The command that starts this program again, whether it is a compiled binary or a script under some runtime. */
export function thisProgram(): [string, ...string[]] {
  const entry = process.argv[1] ?? "";
  if (/^(\/\$bunfs\/|B:[/\\]~BUN[/\\])/.test(entry)) return [process.execPath];
  const script = realpathSync(entry);
  if (process.versions.deno) return [process.execPath, "run", "--allow-all", script];
  // Bun would otherwise take settings and variables from whatever folder it is started in.
  if (process.versions.bun) return [process.execPath, "--no-env-file", `--config=${NULL_DEVICE}`, script];
  return [process.execPath, script];
}
