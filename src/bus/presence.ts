import { ensureFolder } from "../disk/disk.ts";
import { isOurs, lockHolder, tryLock, unlock } from "../disk/lock.ts";
import { Owner } from "../disk/owner.ts";
import { exists } from "../disk/read.ts";
import { type Bus, participantPath } from "./layout.ts";
import { isRemote, readRelayStatus, standingOf } from "./sites.ts";

/** Whether a live process is attending to this participant's mail. */
export function isOnline(bus: Bus, name: string): boolean {
  const path = participantPath(bus, name, "presence");
  return exists(path) && lockHolder(bus.disk, path) !== undefined;
}

/** As `isOnline`; for a participant at another site, also how lately we have heard from there. */
export function presenceOf(bus: Bus, name: string): { online: boolean; linked?: boolean; seen_at?: string | null } {
  return isRemote(name) ? standingOf(readRelayStatus(bus), name) : { online: isOnline(bus, name) };
}

/** Shows `name` as online until the result is called or this process ends. */
export function goOnline(bus: Bus, name: string): () => void {
  ensureFolder(bus.disk, participantPath(bus, name));
  const path = participantPath(bus, name, "presence");
  const owner = new Owner(bus.disk).keepRenewing();
  const held = isOurs(tryLock(owner, path));
  return () => {
    if (held) unlock(owner, path);
    owner.close();
  };
}
