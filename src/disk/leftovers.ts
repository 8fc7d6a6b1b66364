import { lstatSync } from "node:fs";
import { type Disk, listFolder, pathOf, removeTree } from "./disk.ts";
import { isOurs, lockHolder, tryLock, unlock } from "./lock.ts";
import { currentCard, fence, Owner } from "./owner.ts";
import { liveness } from "./process.ts";

/** Something that a process left behind when it died. It blocks nobody, and only takes room. */
export interface Leftover {
  readonly path: string;
  remove(): void;
}

/** No write takes this long. */
const ABANDONED_MS = 3_600_000;

export function abandonedTemporaries(disk: Disk): Leftover[] {
  const folder = pathOf(disk.dir, "tmp");
  return listFolder(disk, folder).flatMap((name) => {
    const path = pathOf(folder, name);
    const card = currentCard(disk, name);
    const life = card && liveness(card);
    // A file time serves only where no name or card tells the age. A copy renews it, which errs on the side of keeping.
    const made =
      card?.at ?? Number(/^(\d{13})-/.exec(name)?.[1] ?? lstatSync(path, { throwIfNoEntry: false })?.mtimeMs);
    if (life === "alive" || (life !== "dead" && !(Date.now() - made > ABANDONED_MS))) return [];
    return [{ path, remove: () => (card ? fence(disk, name) : removeTree(path)) }];
  });
}

/** The locks in `folder` whose owners are dead. */
export function staleLocks(disk: Disk, folder: string): Leftover[] {
  return listFolder(disk, folder)
    .filter((name) => !name.startsWith(".") && !name.endsWith(".reserved"))
    .map((name) => pathOf(folder, name))
    .filter((path) => !lockHolder(disk, path) && lstatSync(path, { throwIfNoEntry: false }))
    .map((path) => ({ path, remove: () => clearLock(disk, path) }));
}

/** Takes the lock and releases it, since unlinking it could remove one that someone has just taken. */
function clearLock(disk: Disk, path: string): void {
  const owner = new Owner(disk);
  try {
    if (isOurs(tryLock(owner, path))) unlock(owner, path);
  } finally {
    owner.close();
  }
}
