import type { Disk } from "../disk/disk.ts";
import { isOurs, tryLock, unlock } from "../disk/lock.ts";
import { Owner } from "../disk/owner.ts";
import { bestEffort } from "../errors.ts";

/** Takes a lock for as long as it is needed, and gives the function that releases it. Undefined when another process has it. */
export function holdLock(disk: Disk, path: string): (() => void) | undefined {
  const owner = new Owner(disk).keepRenewing();
  let isHeld = false;
  const release = (): void => {
    if (isHeld) bestEffort(() => unlock(owner, path));
    owner.close();
  };
  try {
    isHeld = isOurs(tryLock(owner, path));
  } finally {
    if (!isHeld) release();
  }
  return isHeld ? release : undefined;
}
