import { ensureFolder } from "../../disk/disk.ts";
import { isLocked, isOurs, lockOwner, tryLock, unlock } from "../../disk/lock.ts";
import { Owner, type OwnerCard } from "../../disk/owner.ts";
import { bestEffort } from "../../errors.ts";
import { type Bus, participantPath } from "../layout.ts";

const RETRY_MS = 2_000;

/** Whether a server, the panel or a waiting command attends to this name. */
export function hasPresence(bus: Bus, name: string): boolean {
  return isLocked(bus.disk, participantPath(bus, name, "presence"));
}

export function presenceOwner(bus: Bus, name: string): OwnerCard | undefined {
  return lockOwner(bus.disk, participantPath(bus, name, "presence"));
}

/** Shows `name` as online until the result is called or this process ends. */
export function goOnline(bus: Bus, name: string): () => void {
  ensureFolder(bus.disk, participantPath(bus, name));
  const path = participantPath(bus, name, "presence");
  const owner = new Owner(bus.disk).keepRenewing();
  let isTaken = isOurs(tryLock(owner, path));
  // Whoever has it now may end before we do.
  const retry = setInterval(() => {
    if (!isTaken) bestEffort(() => (isTaken = isOurs(tryLock(owner, path))));
  }, RETRY_MS).unref();
  if (isTaken) clearInterval(retry);
  return () => {
    clearInterval(retry);
    if (isTaken) unlock(owner, path);
    owner.close();
  };
}
