import { delimiter, dirname } from "node:path";
import { installFolders } from "./locate.ts";

/** Names the run that a process belongs to. It finds strays, and can only ever lower a permission. */
export const RUN_VARIABLE = "AGENT_BUS_RUN";
/** Names the participant that a run works for. */
export const PARENT_VARIABLE = "AGENT_BUS_PARENT";

/** What would make a child pass for its parent: its name on the bus, and its host's session. */
const OF_THE_PARENT =
  /^(AGENT_BUS_(PEER|PARENT|HOPS|SEAT|SESSION|RUN)|CLAUDECODE|CLAUDE_(PROJECT_DIR|ENV_FILE|PID)|CLAUDE_CODE_(SESSION_.*|CHILD_SESSION|MESSAGING_.*|ENTRYPOINT|SSE_PORT)|CODEX_(THREAD_ID|SESSION_ID|SANDBOX.*)|(CODEBUDDY|GEMINI)_(SESSION_ID|PROJECT_DIR)|GEMINI_CLI|OPENCODE(_PID|_SESSION_ID)?|OPENCLAW_SHELL|DSH_SESSION_.*)$/i;

export function withoutParent(): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !OF_THE_PARENT.test(name)));
}

/** The environment for an agent. Its PATH is extended so that a `#!/usr/bin/env node` script finds Node. */
export function agentEnvironment(program: readonly string[]): Record<string, string | undefined> {
  const env = withoutParent();
  const name = Object.keys(env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  const folders = [...(env[name]?.split(delimiter) ?? []), ...program.map(dirname), ...installFolders()];
  return { ...env, [name]: [...new Set(folders)].join(delimiter) };
}
