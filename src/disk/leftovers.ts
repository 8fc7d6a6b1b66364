import { lstatSync } from "node:fs";
import { pathOf } from "../system/files.ts";
import { confirmedLiveness, liveness } from "../system/processes/identity.ts";
import { type Disk, listFolder, removeTree } from "./disk.ts";
import { isOurs, tryLock, unlock } from "./lock.ts";
import { currentCard, fence, Owner, ownerStatus, parseCard } from "./owner.ts";
import { readText, unlessDamaged } from "./read.ts";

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
    // A file time serves only where no name or card tells the age. A copy renews it, which errs on the side of keeping.
    const made =
      card?.at ?? Number(/^(\d{13})-/.exec(name)?.[1] ?? lstatSync(path, { throwIfNoEntry: false })?.mtimeMs);
    const isOld = Date.now() - made > ABANDONED_MS;
    const life = card && (isOld ? confirmedLiveness(card) : liveness(card));
    if (life === "alive" || (life !== "dead" && !isOld)) return [];
    return [{ path, remove: () => (card ? fence(disk, name) : removeTree(path)) }];
  });
}

/** The locks in `folder` whose owners are dead, or that a power cut emptied. Other files there are not ours. */
export function staleLocks(disk: Disk, folder: string): Leftover[] {
  const isStale = (path: string): boolean => {
    const text = unlessDamaged(() => readText(path));
    const card = parseCard(text);
    return card ? ownerStatus(disk, card.token) === "dead" : text === "" && !path.endsWith(".reserved");
  };
  return listFolder(disk, folder)
    .map((name) => pathOf(folder, name))
    .filter(isStale)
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
