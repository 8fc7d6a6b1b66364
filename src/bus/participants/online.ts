import { ensureFolder } from "../../disk/disk.ts";
import { isLocked, lockOwner } from "../../disk/lock.ts";
import { tryLongLock } from "../../disk/long-lock.ts";
import type { OwnerCard } from "../../disk/owner.ts";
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
  let release = tryLongLock(bus.disk, path);
  // Whoever has it now may end before we do.
  const retry = setInterval(() => bestEffort(() => (release ??= tryLongLock(bus.disk, path))), RETRY_MS).unref();
  if (release) clearInterval(retry);
  return () => {
    clearInterval(retry);
    release?.();
  };
}
