import type { Disk } from "../disk/disk.ts";
import { isOurs, tryLock, unlock } from "../disk/lock.ts";
import { Owner } from "../disk/owner.ts";
import { bestEffort } from "../errors.ts";

/** Takes a lock for as long as it is needed, and gives the function that releases it. Undefined when another process has it. */
export function holdLock(disk: Disk, path: string): (() => void) | undefined {
  const owner = new Owner(disk).keepRenewing();
  let isTaken = false;
  const release = (): void => {
    if (isTaken) bestEffort(() => unlock(owner, path));
    owner.close();
  };
  try {
    isTaken = isOurs(tryLock(owner, path));
  } finally {
    if (!isTaken) release();
  }
  return isTaken ? release : undefined;
}
