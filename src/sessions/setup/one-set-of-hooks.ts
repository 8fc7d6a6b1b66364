// A host's user-level hooks run in every folder and find a project's own bus, so that project needs no second set.

import type { Setting } from "../host.ts";
import { statusInGit } from "./git.ts";
import type { Placed } from "./targets.ts";

/** A setting with no keys is only what the hooks' file needs. */
const isHook = ({ at }: Setting): boolean => at.length === 0 || at[0] === "hooks";

/** Whether all that we put into this file of a project is hooks. */
export function hasOnlyHooks(target: Placed): boolean {
  if (!target.usersPath && !target.standsIn) return false;
  return "text" in target ? target.textWithoutHooks === undefined : target.settings.every(isHook);
}

/** What the project's file should be beside user-level hooks. One that is committed keeps its hooks, for the team. */
export function withoutHooks(target: Placed): Placed {
  if (!target.usersPath || statusInGit(target.path) === "tracked") return target;
  if (hasOnlyHooks(target)) return { ...target, isUnwanted: true };
  if ("text" in target) return { ...target, text: target.textWithoutHooks ?? target.text };
  const settings = target.settings.map((setting) =>
    isHook(setting) && "items" in setting ? { ...setting, items: [] } : setting,
  );
  return { ...target, settings };
}
