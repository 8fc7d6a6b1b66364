import { delimiter, dirname } from "node:path";
import { installFolders } from "../system/programs.ts";
import { vendorVariables } from "../vendors/table.ts";

/** Names the run that a process belongs to. It finds strays, and can only ever lower a permission. */
export const RUN_VARIABLE = "AGENT_BUS_RUN";
/** Names the participant that a run works for. */
export const PARENT_VARIABLE = "AGENT_BUS_PARENT";

/** Our environment without what would make a child pass for us: our name on the bus, and our host's session. */
export function withoutParent(): Record<string, string | undefined> {
  const names = ["AGENT_BUS_(PEER|PARENT|HOPS|SEAT|RUN|WAIT_MARK)", ...vendorVariables("ofSession")];
  const ofParent = new RegExp(`^(${names.join("|").replaceAll("*", ".*")})$`, "i");
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !ofParent.test(name)));
}

/** The environment for an agent. Its PATH is extended so that a `#!/usr/bin/env node` script finds Node. */
export function agentEnvironment(program: readonly string[]): Record<string, string | undefined> {
  const env = withoutParent();
  const name = Object.keys(env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  const folders = [...(env[name]?.split(delimiter) ?? []), ...program.map(dirname), ...installFolders()];
  return { ...env, [name]: [...new Set(folders)].join(delimiter) };
}
