// The user's check and prepare commands. They run an agent's code, so they count as part of its run.
import { once } from "node:events";
import { readConfig } from "../config/config.ts";
import { newToken } from "../disk/disk.ts";
import { agentEnvironment, RUN_VARIABLE, withoutParent } from "../runs/environment.ts";
import { Descendants } from "../runs/supervisor/descendants.ts";
import { sleep } from "../sleep.ts";
import { thisProcess } from "../system/processes/identity.ts";
import { spawnGatedShell } from "../system/shell-process.ts";
import { printable, span, withoutColours } from "../text.ts";
import { vendorVariables } from "../vendors/table.ts";
import type { Work } from "./context.ts";

const DEFAULT_LIMIT_MS = 30 * 60_000;
const OUTPUT_KEPT = 8_000;

export interface CommandOutcome {
  /** Such as `exited with code 1`. Absent when it succeeded. */
  readonly how: string | undefined;
  /** The end of what it wrote. */
  readonly output: string;
}

function environmentFor(run: string, cwd: string): NodeJS.ProcessEnv {
  // With the agent's PATH, since a desktop app that starts the work gives us one that lacks npm.
  return agentEnvironment({ ...withoutParent(vendorVariables("login")), PWD: cwd, [RUN_VARIABLE]: run }, []);
}

/** Runs a shell command to its end, and stops whatever it leaves running. */
export async function runCommand(
  work: Work,
  command: string,
  cwd: string,
  run = `run-${newToken().slice(0, 8)}`,
): Promise<CommandOutcome> {
  work.interrupted.throwIfAborted();
  const limitMs = work.order.run.timeoutMs || DEFAULT_LIMIT_MS;
  // Read first, since a config that breaks meanwhile must not keep us from stopping the command.
  const { graceMs } = readConfig().agents;
  const { child, release } = spawnGatedShell(command, cwd, environmentFor(run, cwd));
  const closed = once(child, "close").catch(() => {});
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-OUTPUT_KEPT);
    });
  const descendants = new Descendants(work.store, run, thisProcess());
  descendants.adopt(child.pid ?? 0);
  const unwatch = work.standby.watchCommand(child.pid ?? 0);
  release();
  const over = new AbortController();
  const how = await new Promise<string | undefined>((resolve) => {
    const timer = setTimeout(resolve, limitMs, `did not end within ${span(limitMs)}`);
    over.signal.addEventListener("abort", () => clearTimeout(timer));
    work.interrupted.addEventListener("abort", () => resolve("was interrupted"), { signal: over.signal });
    child.on("error", ({ message }) => resolve(`could not be started (${message})`));
    child.on("exit", (code, signal) =>
      resolve(code === 0 ? undefined : signal ? `was killed by ${signal}` : `exited with code ${code}`),
    );
  });
  over.abort();
  await descendants.stop(graceMs);
  unwatch();
  // A process that we could not find may keep the pipes open.
  await Promise.race([closed, sleep(1_000)]);
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  work.interrupted.throwIfAborted();
  return { how, output: printable(withoutColours(output)).trim() };
}

/** Marks each line of a program's or a peer's words, so that none can pass for ours. */
export function asQuotation(text: string): string {
  return printable(text).replace(/^/gm, "> ");
}

/** Undefined when it succeeded. */
export function describeFailure(
  what: "check" | "prepare command",
  command: string,
  { how, output }: CommandOutcome,
): string | undefined {
  return how && `The ${what} \`${command}\` ${how}.${output && `\n${asQuotation(output)}`}`;
}
