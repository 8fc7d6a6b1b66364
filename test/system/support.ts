import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { COMMAND, environment } from "../support/bus.ts";

export const isWindows = process.platform === "win32";
export const isWine = isWindows && !!process.env.WINEPREFIX;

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
export async function standInHost(cwd, { client, host = "", args = [], env = {}, command = COMMAND }) {
  const script = join(import.meta.dirname, "stand-in-host.ts");
  const child = spawn(process.execPath, [script, ...args], {
    cwd,
    env: environment({ ...env, STAND_IN: JSON.stringify({ command, client, host }) }),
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
