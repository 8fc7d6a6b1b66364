import { bestEffort } from "../errors.ts";
import type { Disk } from "./disk.ts";
import { isOurs, tryLock, unlock } from "./lock.ts";
import { Owner } from "./owner.ts";

/** Calling it releases the lock. `wasInherited`: its last owner died with it. */
export type LongLock = (() => void) & { readonly wasInherited: boolean };

/** Takes a lock for as long as it is needed, across awaits. Undefined when another process has it. */
export function tryLongLock(disk: Disk, path: string): LongLock | undefined {
  const owner = new Owner(disk).keepRenewing();
  let isTaken = false;
  const release = (): void => {
    if (isTaken) bestEffort(() => unlock(owner, path));
    owner.close();
  };
  try {
    const attempt = tryLock(owner, path);
    isTaken = isOurs(attempt);
    return isTaken ? Object.assign(release, { wasInherited: attempt === "inherited" }) : undefined;
  } finally {
    if (!isTaken) release();
  }
}
