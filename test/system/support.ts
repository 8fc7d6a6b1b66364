import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { listProcesses } from "../../src/system/processes/table.ts";
import { COMMAND, environment } from "../support/bus.ts";

export const isWindows = process.platform === "win32";
export const isWine = isWindows && !!process.env.WINEPREFIX;
/** Wine has no PowerShell. On Windows itself, a listing that fails must fail the tests. */
export const canList = isWine ? listProcesses() !== undefined : !process.env.AGENT_BUS_TEST_FAULTS?.includes("no-ps");

/** The name that a start hook's reply gives the session. */
export const nameIn = (reply) => /You are (\S+) on/.exec(JSON.parse(reply).hookSpecificOutput.additionalContext)[1];

/** Runs a command line in the system's shell, which stays alive above it as a host's PowerShell does. */
export function throughShell(line, options) {
  if (!isWindows) return spawnSync("/bin/sh", ["-c", `${line}; status=$?; exit $status`], options);
  return spawnSync(process.env.ComSpec, ["/d", "/s", "/c", `"${line}"`], {
    ...options,
    windowsVerbatimArguments: true,
  });
}

/** A host in a process of its own, with a server and one hooked session. `end` kills it without a word. */
export async function standInHost(cwd, { subcommand, args = [], env = {}, program = process.execPath, ...play }) {
  const script = join(import.meta.dirname, "stand-in-host.ts");
  // Bun finds a script by its bare name, which is then the first word of the command line.
  if (subcommand) copyFileSync(script, join(cwd, `${subcommand}.ts`));
  const child = spawn(program, [subcommand ?? script, ...args], {
    cwd,
    env: environment({ ...env, STAND_IN: JSON.stringify({ command: COMMAND, ...play }) }),
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exit = once(child, "exit");
  const [report] = await Promise.race([once(child.stdout, "data"), exit]);
  const { name, server } = JSON.parse(report);
  if (!name) throw new Error("The stand-in host ended early.");
  const end = async () => {
    child.stdin.end();
    await exit;
  };
  return { name, server, pid: child.pid, end, [Symbol.asyncDispose]: end };
}
