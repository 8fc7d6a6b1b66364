import * as v from "valibot";
import { hasFolder } from "../../disk/disk.ts";
import { withLock } from "../../disk/lock.ts";
import type { Owner } from "../../disk/owner.ts";
import { replace } from "../../disk/publish.ts";
import { formatJson } from "../../disk/text.ts";
import { BusError, resultOrError } from "../../errors.ts";
import { lazySchema } from "../../lazy-schema.ts";
import { listNames } from "../../system/files.ts";
import { cut, didYouMean, oneLine, quote } from "../../text.ts";
import { readEditedFile } from "../edited-file.ts";
import { type Bus, busPath, groupPath } from "../layout.ts";
import { findNamedFolder, fold, isAddress, namedFolders, sameName } from "../participants/names.ts";
import { indexedGroups, indexMembers } from "./memberships.ts";

/** A group as users see it. */
export interface GroupInfo {
  v: 1;
  name: string;
  purpose: string;
  members: string[];
  created_at: string;
}

export interface Group extends GroupInfo {
  /** Outlives a rename, and is new for a group made again under an old name. */
  id: string;
  /** By folded name: the last broadcast number before that member was added. */
  starts?: Record<string, number> | undefined;
  /** The lowest broadcast number that has not been cleaned away. */
  floor: number;
}

const wholeFrom = (least: number) => v.pipe(v.number(), v.safeInteger(), v.minValue(least));
const GroupSchema = lazySchema(() =>
  v.looseObject({
    v: v.optional(v.literal(1), 1),
    name: v.optional(v.string()),
    purpose: v.nullish(v.string(), ""),
    members: v.array(v.pipe(v.string(), v.trim())),
    created_at: v.optional(v.string(), ""),
    id: v.optional(v.pipe(v.string(), v.check(isAddress))),
    starts: v.optional(v.record(v.string(), wholeFrom(0))),
    floor: v.optional(wholeFrom(1), 1),
  }),
);

export function groupInfo({ v, name, purpose, members, created_at }: Group): GroupInfo {
  return { v, name, purpose, members, created_at };
}

/** The folder's name is the group's name, so that a rename is one step. */
export function readGroup(bus: Bus, name: string): Group | undefined {
  const group = readEditedFile(groupPath(bus, name, "group.json"), GroupSchema);
  return group && hasFolder(bus.disk, groupPath(bus, name)) ? { ...group, name, id: group.id ?? name } : undefined;
}

export function saveGroup(bus: Bus, group: Group, staged: string, folder = group.name): void {
  indexMembers(bus, group.name, group.members);
  replace(bus.disk, groupPath(bus, folder, "group.json"), formatJson(group), staged);
}

/** Every group by name, and why any could not be read. */
export function readGroups(bus: Bus): { groups: Group[]; problems: string[] } {
  const read = listNames(busPath(bus, "groups"))
    .filter(isAddress)
    .sort()
    .map((name) => resultOrError(() => readGroup(bus, name)));
  return {
    groups: read.filter((group): group is Group => group !== undefined && !(group instanceof Error)),
    problems: read.filter((group) => group instanceof Error).map(({ message }) => message),
  };
}

/** As `readGroups`, but may leave out the groups that `name` is not in, at a cost that does not grow with them. */
export function groupsOf(bus: Bus, name: string): { groups: Group[]; problems: string[] } {
  const entered = resultOrError(() => indexedGroups(bus, name).map((group) => readGroup(bus, group)));
  const isOwn = (group: Group | undefined): group is Group => group !== undefined && isMember(group, name);
  // An entry that does not match means a change under way, or made by hand. Then only reading them all is sure.
  return !(entered instanceof Error) && entered.every(isOwn) ? { groups: entered, problems: [] } : readGroups(bus);
}

/** The stored spelling of a group's name, typed with or without its `#`. */
export function findGroupName(bus: Bus, typed: string): string | undefined {
  const name = findNamedFolder(busPath(bus, "groups"), typed.replace(/^#/, ""), "group.json");
  return name && hasFolder(bus.disk, groupPath(bus, name)) ? name : undefined;
}

export function requireGroup(bus: Bus, typed: string): Group {
  const name = findGroupName(bus, typed);
  const group = name && readGroup(bus, name);
  if (group) return group;
  const bare = typed.replace(/^#/, "");
  const hint = didYouMean(bare, namedFolders(busPath(bus, "groups"), "group.json"));
  throw new BusError(
    "unknown_group",
    `No group ${quote(bare)} on bus ${oneLine(bus.name)}.${hint} See the groups with: agent-bus group ls`,
  );
}

/** Runs `action` on the group as it is under its lock, which orders sends against changes of members or name. */
export function withGroup<T>(bus: Bus, typed: string, action: (group: Group, owner: Owner) => T): T {
  const bare = typed.replace(/^#/, "");
  // Refuse a name that is no group before it can become the name of a lock.
  if (!findGroupName(bus, bare)) requireGroup(bus, bare);
  return withLock(bus.disk, `group-${cut(fold(bare), 50)}`, (owner) => action(requireGroup(bus, bare), owner));
}

export function isMember(group: Group, name: string): boolean {
  return group.members.includes(name) || group.members.some((member) => sameName(member, name));
}

export function requireMember(group: Group, name: string): void {
  if (isMember(group, name)) return;
  throw new BusError(
    "not_a_member",
    `${name} is not a member of #${group.name}. Add it with: agent-bus group add ${group.name} ${name}`,
  );
}
