// `members/NAME/GROUP` is an empty file for each group that NAME is in, so that a reader need not open every group.
// group.json decides: an entry is made before it lists a member, and removed after it no longer does.
import { ensureFolder, flush, listFolder, removeFile } from "../../disk/disk.ts";
import { rename } from "../../disk/link.ts";
import type { Owner } from "../../disk/owner.ts";
import { append } from "../../disk/publish.ts";
import { bestEffort } from "../../errors.ts";
import { exists, pathOf } from "../../system/files.ts";
import { type Bus, busPath } from "../layout.ts";
import { fold, isAddress } from "../participants/names.ts";

export function membershipFolder(bus: Bus, member: string): string {
  return busPath(bus, "members", fold(member));
}

export function indexedGroups(bus: Bus, member: string): string[] {
  return listFolder(bus.disk, membershipFolder(bus, member)).filter(isAddress).sort();
}

/** Those who lack their entry, as one added to group.json by hand does. */
export function unindexedMembers(bus: Bus, group: string, members: readonly string[]): string[] {
  return members.filter((member) => isAddress(member) && !exists(pathOf(membershipFolder(bus, member), group)));
}

export function indexMembers(bus: Bus, group: string, members: readonly string[]): void {
  for (const member of unindexedMembers(bus, group, members)) {
    const folder = ensureFolder(bus.disk, membershipFolder(bus, member));
    append(bus.disk, pathOf(folder, group), "");
    flush(bus.disk, folder);
  }
}

/** Call under the group's lock. An entry that stays costs its member only work. */
export function unindexMembers(bus: Bus, group: string, members: readonly string[], owner: Owner): void {
  for (const member of members.filter(isAddress)) {
    bestEffort(() => {
      if (!indexedGroups(bus, member).includes(group)) return;
      // By way of the owner's folder, so that one who has lost the lock cannot remove the entry of a member added since.
      const staged = owner.stage();
      rename(pathOf(membershipFolder(bus, member), group), staged);
      removeFile(staged);
    });
  }
}
