import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import type { AgentsConfig } from "../config/config.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { BusError, bestEffort } from "../errors.ts";
import { PERMISSIONS, type Permission } from "../permission.ts";
import { pathOf } from "../system/files.ts";
import { oneLine, shorten } from "../text.ts";
import { NotInstalled, resolveProgram } from "./agent-program.ts";
import { type Descriptor, listDescriptors, whyBarred } from "./descriptors.ts";
import { agentEnvironment, type Environment } from "./environment.ts";
import { personsEnvironment } from "./persons-environment.ts";
import { createStore, readStored } from "./store.ts";

const VERSION_TIMEOUT_MS = 15_000;
const CACHE_MS = 10 * 60_000;

export interface Probed {
  readonly id: string;
  readonly name: string;
  readonly family: string;
  readonly available: boolean;
  readonly reason: string | null;
  /** Set for the two reasons that need no words of their own in a list. */
  readonly cause?: "not_installed" | "not_allowed" | undefined;
  readonly path?: string | undefined;
  readonly version?: string | undefined;
  readonly model?: string | undefined;
  readonly permissions?: readonly Permission[];
}

interface Answer {
  readonly at: number;
  readonly version?: string | undefined;
  readonly problem?: string;
}

/** Looks for every agent at once. Only asking a CLI for its version is slow, so only that is cached. */
export async function probeAgents(config: AgentsConfig, refresh: boolean): Promise<Probed[]> {
  const store = createStore(config);
  const cachePath = pathOf(store.dir, "probe.json");
  const cached = refresh ? undefined : readStored<{ v: 1; answers: Record<string, Answer> }>(cachePath)?.answers;
  const asked = new Map<string, Answer | Promise<Answer>>();
  const persons = personsEnvironment(store);
  const ask = (program: string[], { command }: Descriptor): Answer | Promise<Answer> => {
    // An upgrade changes the key.
    const key = JSON.stringify(program.map((path) => [path, statSync(path).mtimeMs]));
    const known = cached?.[key];
    const isFresh = known && !known.problem && Date.now() - known.at < CACHE_MS;
    const env = { ...agentEnvironment(persons, program), ...command.env };
    const answer = asked.get(key) ?? (isFresh ? known : askVersion(program, env, store.dir));
    asked.set(key, answer);
    return answer;
  };
  const probe = async (descriptor: Descriptor): Promise<Probed> => {
    const { id, name = id, family, model, permissions = PERMISSIONS } = descriptor;
    const unavailable = (reason: string, cause?: Probed["cause"]): Probed => ({
      id,
      name,
      family,
      available: false,
      reason,
      cause,
    });
    const barred = whyBarred(descriptor, config);
    if (barred) return unavailable(barred, descriptor.unsupported ? undefined : "not_allowed");
    try {
      const program = resolveProgram(descriptor);
      // A generic command may not know --version, and would take it for work.
      const { version, problem }: Partial<Answer> = family === "generic" ? {} : await ask(program, descriptor);
      if (problem) return unavailable(problem);
      return { id, name, family, available: true, reason: null, path: program.at(-1), version, model, permissions };
    } catch (error) {
      if (error instanceof BusError)
        return unavailable(error.message, error instanceof NotInstalled ? "not_installed" : undefined);
      throw error;
    }
  };
  const agents = await Promise.all(listDescriptors(config).map(probe));
  const answers: Record<string, Answer> = {};
  for (const [key, answer] of asked) answers[key] = await answer;
  bestEffort(() => replaceUnflushed(store, cachePath, JSON.stringify({ v: 1, answers })));
  return agents.sort((a, b) => Number(b.available) - Number(a.available));
}

function askVersion(program: string[], env: Environment, cwd: string): Promise<Answer> {
  const [command = "", ...args] = program;
  const options = { cwd, env, timeout: VERSION_TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true } as const;
  return new Promise((resolve) => {
    execFile(command, [...args, "--version"], options, (error, stdout, stderr) => {
      const at = Date.now();
      // These mean that it could not start at all. Any other failure may only be a dislike of --version.
      if (error && (typeof error.code === "string" || error.code === 126 || error.code === 127)) {
        const why = oneLine(shorten(stderr.trim() || error.message, 200));
        resolve({ at, problem: `${program.at(-1)} does not start: ${why}. Reinstall it, or set its interpreter.` });
      } else {
        resolve({ at, version: /\d+\.\d+[\w.+-]*/.exec(stdout)?.[0] });
      }
    }).stdin?.end();
  });
}
