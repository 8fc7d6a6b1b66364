import { delimiter, dirname } from "node:path";
import type { Permission } from "../permission.ts";
import { installFolders } from "../system/programs.ts";
import { vendorFolders, vendorVariables } from "../vendors/table.ts";

/** Names the run that a process belongs to. It is used to find processes that left the run's group, and can only lower a permission. */
export const RUN_VARIABLE = "AGENT_BUS_RUN";
/** Names the participant that a run works for. */
export const PARENT_VARIABLE = "AGENT_BUS_PARENT";

/** Makes what a read-only run sends say so. Like the run's id, it can only ever lower a permission. */
export function permissionVariables(permission: Permission): Record<string, string> {
  return permission === "read-only" ? { AGENT_BUS_READ_ONLY: "1" } : {};
}

export type Environment = Record<string, string | undefined>;

/** Git sets these for its hooks. They would point an agent's git at the repository, index and commit of the hook. */
const OF_REPOSITORY = [
  "GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|(INTERNAL_SUPER_)?PREFIX|NAMESPACE|QUARANTINE_PATH)",
  "GIT_(OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|GRAFT_FILE|SHALLOW_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE)",
  "GIT_(CONFIG|CONFIG_PARAMETERS|CONFIG_COUNT|CONFIG_KEY_*|CONFIG_VALUE_*|AUTHOR_DATE|REFLOG_ACTION)",
];

/** Our environment without what a run must not inherit: our name on the bus, our host's session, a git repository, and `more`. */
export function withoutParent(more: readonly string[] = []): Environment {
  const names = [
    "AGENT_BUS_(PEER|PARENT|HOPS|READ_ONLY|SEAT|RUN|WAIT_MARK)",
    ...vendorVariables("ofSession"),
    ...OF_REPOSITORY,
    ...more,
  ];
  const ofParent = new RegExp(`^(${names.join("|").replaceAll("*", ".*")})$`, "i");
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !ofParent.test(name)));
}

/** The environment for an agent. Its PATH is extended so that a `#!/usr/bin/env node` script finds Node. */
export function agentEnvironment(env: Environment, program: readonly string[]): Environment {
  const name = Object.keys(env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  const installed = installFolders(vendorFolders("install"));
  const folders = [...(env[name]?.split(delimiter) ?? []), ...program.map(dirname), ...installed];
  return { ...env, [name]: [...new Set(folders)].join(delimiter) };
}
