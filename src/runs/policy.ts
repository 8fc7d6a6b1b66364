import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { AgentsConfig } from "../config/config.ts";
import { BusError } from "../errors.ts";
import { lowest, PERMISSIONS, type Permission } from "../permission.ts";
import { listNames } from "../system/files.ts";
import { expandHome, isWithin, realPath, writeTarget } from "../system/paths.ts";
import { thisAndAncestors } from "../system/processes/ancestry.ts";
import { isInSight, isProcess } from "../system/processes/identity.ts";
import { configPath, stateFolder } from "../system/user-folders.ts";
import { quote } from "../text.ts";
import { FAMILIES } from "../vendors/table.ts";
import type { Descriptor } from "./descriptors.ts";
import type { Mode } from "./drivers/driver.ts";
import { RUN_VARIABLE } from "./environment.ts";
import type { Run } from "./run.ts";
import { activeFolder, findStore, readRun, readSlot, type Store } from "./store.ts";

/** Who asks for a run. */
export interface Caller {
  readonly cwd: string;
  /** Where a model may start runs when `allowedCwd` is empty. Absent for a person at a shell. */
  readonly roots?: readonly string[] | undefined;
  /** The permission of the caller's host session, where the host tells it. */
  readonly ceiling?: Permission | undefined;
  /** A waker or a `work`: it acts on what the user has granted, and is no part of the run that happened to start it. */
  readonly actsForUser?: boolean;
}

const refused = (message: string): BusError => new BusError("run_refused", message);
/** The run that this process is part of. The supervisors' records outrank the variable, which an agent can change. */
export function callingRun(store: Store): Run | undefined {
  const slots = listNames(activeFolder(store)).flatMap((id) => {
    const slot = readSlot(store, id);
    return slot && isInSight(slot.supervisor) ? [{ id, ...slot }] : [];
  });
  for (const row of slots.length > 0 ? thisAndAncestors() : []) {
    const slot = slots.find(
      ({ supervisor, members }) =>
        isProcess(row, supervisor) || members.some(({ pid, start }) => pid === row.pid && start === row.start),
    );
    if (slot) return readRun(store, slot.id);
  }
  return readRun(store, process.env[RUN_VARIABLE] ?? "");
}

export function checkDepth(config: AgentsConfig, parent: Run | undefined): number {
  if (parent?.permission === "read-only") {
    throw refused(`${parent.id} is read-only, so it cannot start runs. Do the work yourself, or say what is needed.`);
  }
  const depth = (parent?.depth ?? 0) + 1;
  if (depth <= config.maxDepth) return depth;
  throw refused(
    `This run would be nested ${depth} deep, and agents.maxDepth in ${configPath()} is ${config.maxDepth}. Do the work yourself.`,
  );
}

/** The level asked for, or else `edit` as far as the ceilings allow. */
export function choosePermission(
  config: AgentsConfig,
  asked: Permission | undefined,
  caller: Caller,
  parent: Run | undefined,
): Permission {
  const ceilings: [Permission | undefined, string][] = [
    [parent?.permission, "the run that asks for it has"],
    [caller.ceiling, "the session that asks for it has"],
    [config.maxPermission, `agents.maxPermission in ${configPath()} is`],
  ];
  let permission = asked ?? "edit";
  for (const [ceiling, why] of ceilings) {
    if (!ceiling || lowest(permission, ceiling) === permission) continue;
    const allowed = PERMISSIONS.slice(0, PERMISSIONS.indexOf(ceiling) + 1).join(" or ");
    if (asked) throw refused(`permission "${asked}" is refused, because ${why} "${ceiling}". Use ${allowed}.`);
    permission = ceiling;
  }
  return permission;
}

export function checkAbilities({ id, family, permissions }: Descriptor, permission: Permission, mode: Mode): void {
  if (mode === "connect" && !FAMILIES[family]?.connects) {
    const able = Object.keys(FAMILIES).filter((each) => FAMILIES[each]?.connects);
    throw refused(`mode "connect" works only for ${able.join(" and ")}, not for agent ${quote(id)}. Use "spawn".`);
  }
  if (!permissions || permissions.includes(permission)) return;
  throw refused(
    `permission "${permission}" cannot be enforced for agent ${quote(id)}. Use ${permissions.join(" or ")}; "full" needs agents.maxPermission set to "full" in ${configPath()}. If you know that it asks before it acts, set agents.overrides.${id}.permissions there.`,
  );
}

/** Whether a folder, however it is spelled, contains this real path. */
export function contains(folder: string, path: string): boolean {
  return isWithin(path, realPath(folder) ?? folder);
}

/** The real path of the folder to run in. */
export function chooseCwd(config: AgentsConfig, asked: string | undefined, caller: Caller): string {
  const typed = asked ?? config.defaultCwd ?? caller.cwd;
  const cwd = typed.includes("\0") ? undefined : realPath(resolve(caller.cwd, expandHome(typed)));
  const shown = `cwd ${JSON.stringify(typed)}${cwd && cwd !== typed ? ` (really ${cwd})` : ""}`;
  if (!cwd || !statSync(cwd).isDirectory()) {
    throw refused(`${shown} is not a folder. Give an existing folder, absolute or relative to ${caller.cwd}.`);
  }
  const containsCwd = (folder: string): boolean => contains(folder, cwd);
  const denied = config.deniedCwd.find(containsCwd);
  if (denied) {
    throw refused(
      `${shown} is under ${denied}, which agents.deniedCwd in ${configPath()} denies. Use a folder outside: ${config.deniedCwd.join(", ")}.`,
    );
  }
  // The user's own default needs no second permission.
  const roots = caller.roots && [...caller.roots, ...(config.defaultCwd ? [config.defaultCwd] : [])];
  const allowed = config.allowedCwd.length > 0 ? config.allowedCwd : roots;
  if (!allowed || allowed.some(containsCwd)) return cwd;
  throw refused(
    `${shown} is outside the allowed folders: ${[...new Set(allowed)].join(", ") || "none"}. Use one of them, or have the user add it to agents.allowedCwd in ${configPath()}.`,
  );
}

/** An agent that could write the config or the private store could approve its own commands and raise its permission. */
export function checkOutsidePrivateFolders(
  config: AgentsConfig,
  { family }: Descriptor,
  permission: Permission,
  cwd: string,
): void {
  // Nothing holds a generic agent, or one with full permission, to its folder.
  if (permission !== "edit" || family === "generic") return;
  const { dir } = findStore(config);
  const paths = [configPath(), dirname(configPath()), stateFolder(), dir];
  const exposed = contains(dir, cwd) ? dir : paths.find((path) => isWithin(writeTarget(path) ?? path, cwd));
  if (!exposed) return;
  throw refused(
    `A run that may edit ${cwd} could change ${exposed}, which decides what runs may do. Use a project's own folder, a worktree, or read-only permission.`,
  );
}

/** A model or effort goes on a command line, so it must not look like a flag. */
export function checkWord(argument: "model" | "effort", value: string | undefined): string | undefined {
  if (!value || /^[\p{L}\p{N}@~][^\p{C}]{0,199}$/u.test(value)) return value || undefined;
  const example = argument === "model" ? "sonnet or openai/gpt-5" : "low or high";
  throw refused(
    `${argument} ${quote(value)} is not a name. It must start with a letter or digit and be one line of at most 200 characters, such as ${example}.`,
  );
}
