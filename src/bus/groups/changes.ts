import { ensureFolder, flush, newToken, removeTree } from "../../disk/disk.ts";
import { rename } from "../../disk/link.ts";
import { withLock } from "../../disk/lock.ts";
import type { Owner } from "../../disk/owner.ts";
import { BusError } from "../../errors.ts";
import { pathOf } from "../../system/files.ts";
import { didYouMean, quote } from "../../text.ts";
import { type Bus, busPath, groupPath } from "../layout.ts";
import { logEvents } from "../log.ts";
import { MAX_SUBJECT_LENGTH } from "../mail/message.ts";
import { checkName, fold, sameName } from "../participants/names.ts";
import { findParticipant, requireParticipant } from "../participants/participants.ts";
import { isRemote, requireLocal } from "../sites/sites.ts";
import { pullBroadcasts } from "./broadcasts.ts";
import { findGroupName, type Group, groupsOf, isMember, saveGroup, withGroup } from "./groups.ts";
import { indexMembers, unindexMembers } from "./memberships.ts";
import { lastNumber, listNumbers } from "./order.ts";

/** Makes a group with no members. For one that exists, only sets the purpose. */
export function createGroup(bus: Bus, typed: string, purpose?: string): Group {
  const name = checkName(typed.replace(/^#/, ""), "group");
  if (purpose && purpose.length > MAX_SUBJECT_LENGTH)
    throw new BusError(
      "too_large",
      "The purpose is longer than 1,000 characters. Put the details on the group's board.",
    );
  return withLock(bus.disk, "groups", (owner) => {
    if (findGroupName(bus, name))
      return withGroup(bus, name, (group, inner) =>
        purpose === undefined ? group : save(bus, { ...group, purpose }, inner, "purpose"),
      );
    ensureFolder(bus.disk, groupPath(bus, name, "order"));
    const created_at = new Date().toISOString();
    return save(
      bus,
      { v: 1, name, purpose: purpose ?? "", members: [], created_at, id: newToken(), starts: {}, floor: 1 },
      owner,
      "create",
    );
  });
}

/** A new member starts after the latest broadcast, so it gets no history. */
export function addMembers(bus: Bus, typed: string, names: readonly string[]): Group {
  const joining = new Set(names.map((name) => requireParticipant(bus, name)));
  return withOwnGroup(bus, typed, (group, owner) => {
    const added = [...joining].filter((name) => !isMember(group, name));
    if (added.length === 0) return group;
    const start = lastNumber(bus, group);
    const starts = { ...group.starts, ...Object.fromEntries(added.map((name) => [fold(name), start])) };
    return save(bus, { ...group, members: [...group.members, ...added].sort(), starts }, owner, "add", added);
  });
}

export function removeMembers(bus: Bus, typed: string, names: readonly string[]): Group {
  return withOwnGroup(bus, typed, (group, owner) => {
    const stranger = names.find((name) => !isMember(group, name));
    if (stranger !== undefined)
      throw new BusError(
        "not_a_member",
        `${quote(stranger)} is not a member of #${group.name}.${didYouMean(stranger, group.members)} See who is with: agent-bus group show ${group.name}`,
      );
    deliverWhatIsDue(bus, group, names, owner);
    return dropMembers(bus, group, names, owner);
  });
}

/** Takes an ended run out of every group of this site. It gets none of the broadcasts that it has not fetched. */
export function leaveGroups(bus: Bus, name: string): void {
  for (const found of groupsOf(bus, name).groups.filter((group) => !isRemote(group.name) && isMember(group, name)))
    withGroup(bus, found.name, (group, owner) => dropMembers(bus, group, [name], owner));
}

/** Call under the group's lock. */
export function dropMembers(bus: Bus, group: Group, names: readonly string[], owner: Owner): Group {
  const stays = (member: string): boolean => !names.some((name) => sameName(name, member));
  const starts = Object.fromEntries(Object.entries(group.starts ?? {}).filter(([member]) => stays(member)));
  const smaller = save(bus, { ...group, members: group.members.filter(stays), starts }, owner, "rm", names);
  unindexMembers(bus, group.name, names, owner);
  return smaller;
}

export function renameGroup(bus: Bus, typed: string, newName: string): Group {
  const name = checkName(newName.replace(/^#/, ""), "group");
  return withLock(bus.disk, "groups", () =>
    withOwnGroup(bus, typed, (group, owner) => {
      const rival = findGroupName(bus, name);
      if (rival ? rival !== group.name : listNumbers(bus, name).length > 0)
        throw new BusError("name_taken", `There is a group ${quote(name)} already. Choose another name.`);
      // A process that died while making a group of that name may have left a folder.
      if (!rival) owner.unlessFenced(groupPath(bus, name), removeTree);
      // Saved first: a group that has no id of its own goes by its folder's name, and must keep that one.
      const renamed = { ...group, name };
      saveGroup(bus, renamed, owner.stage(), group.name);
      owner.unlessFenced(groupPath(bus, group.name), (from) => rename(from, groupPath(bus, name)));
      flush(bus.disk, busPath(bus, "groups"));
      if (name !== group.name) unindexMembers(bus, group.name, group.members, owner);
      // A disk that ignores case had one entry for both spellings.
      if (sameName(name, group.name)) indexMembers(bus, name, group.members);
      logEvents(bus, [{ op: "group", group: name, change: "rename", names: [group.name] }]);
      return renamed;
    }),
  );
}

/** Members still get what was sent to them. The folder, with its board, waits under `deleted/` for gc. */
export function deleteGroup(bus: Bus, typed: string): Group {
  return withOwnGroup(bus, typed, (group, owner) => {
    deliverWhatIsDue(bus, group, group.members, owner);
    const deleted = ensureFolder(bus.disk, busPath(bus, "deleted"));
    const grave = pathOf(deleted, `${Date.now()}-${newToken()}`);
    owner.unlessFenced(groupPath(bus, group.name), (from) => rename(from, grave));
    flush(bus.disk, deleted, busPath(bus, "groups"));
    unindexMembers(bus, group.name, group.members, owner);
    logEvents(bus, [{ op: "group", group: group.name, change: "delete" }]);
    return group;
  });
}

function withOwnGroup(bus: Bus, typed: string, change: (group: Group, owner: Owner) => Group): Group {
  return withGroup(bus, requireLocal(typed, "change it"), change);
}

function deliverWhatIsDue(bus: Bus, group: Group, members: readonly string[], owner: Owner): void {
  for (const member of members) {
    const name = findParticipant(bus, member);
    if (name) pullBroadcasts(bus, name, [group], () => owner.renew());
  }
}

function save(bus: Bus, group: Group, owner: Owner, change: string, names?: readonly string[]): Group {
  saveGroup(bus, group, owner.stage());
  logEvents(bus, [{ op: "group", group: group.name, change, names }]);
  return group;
}
