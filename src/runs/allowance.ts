import { readConfig } from "../config/config.ts";
import { projectSettings } from "../config/projects.ts";
import { BusError } from "../errors.ts";
import type { Permission } from "../permission.ts";
import { quote } from "../text.ts";
import { FAMILIES } from "../vendors/table.ts";
import type { Descriptor } from "./descriptors.ts";
import type { Allowance } from "./run.ts";

/** Whether the agents of this family ask before each command, without which `--allow` and `--ask` mean nothing. */
export const asksUs = (family: string): boolean => FAMILIES[family]?.asksUs === true;

/** Refuses an `--allow` or `--ask` that could not be enforced. Gives them as they are stored. */
export function checkAllowance({ id, family }: Descriptor, permission: Permission, given: Allowance) {
  const allow = given.allow?.length ? given.allow.map((command) => command.trim()) : undefined;
  if (!allow && !given.ask) return { allow, ask: given.ask };
  const refused = (why: string): BusError => new BusError("run_refused", `${allow ? "--allow" : "--ask"} ${why}`);
  if (allow?.includes("")) throw refused('is empty. Give a whole command, such as --allow "npm test".');
  if (!asksUs(family)) {
    const able = Object.keys(FAMILIES).filter(asksUs).join(", ");
    throw refused(
      `cannot be enforced for agent ${quote(id)}, whose CLI does not ask before each command. Leave it out, or use an agent of these families: ${able}.`,
    );
  }
  if (permission === "read-only") throw refused("does not go with read-only permission. Use --permission edit.");
  return { allow, ask: given.ask };
}

/** What applies to one turn: what the run was given, and the config's defaults for its project. */
export function allowanceFor({ family }: Descriptor, permission: Permission, cwd: string, given: Allowance): Allowance {
  if (permission !== "edit" || !asksUs(family)) return {};
  const project = projectSettings(readConfig(), cwd);
  return { allow: [...new Set([...(given.allow ?? []), ...(project.allow ?? [])])], ask: given.ask ?? project.ask };
}
