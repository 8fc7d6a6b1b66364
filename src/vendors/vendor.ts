import type { Descriptor } from "../runs/descriptors.ts";
import type { Driver, Mode } from "../runs/drivers/driver.ts";
import type { Host } from "../sessions/host.ts";

/** All that we know of one maker's programs. Every command loads this, so the code behind it is loaded on demand. */
export interface Vendor {
  /** Also the id of its host. */
  readonly id: string;
  /** The agents that `agents run` knows by name. */
  agents(): readonly Descriptor[];
  /** How to speak to its agents, by the `family` that a descriptor names. */
  readonly families?: Readonly<Record<string, Family>>;
  /** The program in which its agent lives, for setup, hooks and doorbells. */
  host?(): Promise<Host>;
  readonly variables?: Variables;
  readonly folders?: Folders;
}

interface Folders {
  /** Where its own installer puts its CLI, relative to the user's home folder. */
  readonly install?: string;
  /** Where a project has its hooks and plugins. A run with `edit` may not write there. */
  readonly project?: readonly string[];
}

export interface Family {
  driver(mode: Mode): Promise<Driver>;
  /** It can also send a turn to a server that is running. */
  readonly connects?: boolean;
  /** Its CLI asks us before a command, and shows the command, so `--allow` and `--ask` can be enforced. */
  readonly asksUs?: boolean;
  /** The modes in which it reports tokens during a turn, so that `--max-tokens` can stop one. */
  readonly reportsAsItGoes?: readonly Mode[];
  /** How long its agent may be silent, where the usual limit is too short. */
  readonly idleTimeoutMs?: number;
}

/** The environment variables that it sets or reads. */
interface Variables {
  /** Gives the commands of a session that session's id. */
  readonly session?: string;
  /** Set for the commands of a session that is given no id. Its seat is then found among their ancestors. */
  readonly inSession?: string;
  /** In a subagent's commands, this has another id than `session` does. */
  readonly parentSession?: string;
  /** All that tie a process to a session, which a run must not inherit. A last `*` stands for any ending. */
  readonly ofSession?: readonly string[];
  /** Set for commands in its sandbox. */
  readonly sandbox?: readonly string[];
  /** What its agents sign in with. A key is listed with its endpoint, and never goes without it. */
  readonly login?: readonly string[];
}

/** An agent that is started by a command line of plain words. */
export function cliAgent(id: string, name: string, family: string, commandLine: string, login: string): Descriptor {
  const [executable = id, ...args] = commandLine.split(" ");
  return { id, name, family, command: { executable, args }, login };
}

/** An agent that speaks plain ACP. Nothing shows that it asks before it acts, so it runs only with `full`. */
export function acpAgent(id: string, name: string, commandLine: string): Descriptor {
  const login = `run ${commandLine.split(" ")[0]} in a terminal and sign in`;
  return { ...cliAgent(id, name, "acp", commandLine, login), permissions: ["full"] };
}

/** An agent whose CLI is a script inside a macOS app. */
export function appAgent(id: string, name: string, family: string, script: string, ...args: string[]): Descriptor {
  const executable = `/Applications/${name}.app/Contents/Resources/${script}`;
  return { id, name, family, command: { executable, interpreter: "node", args }, login: `open ${name} and sign in` };
}
