import { isInTree, listFolder } from "../../disk/disk.ts";
import { overwrite } from "../../disk/publish.ts";
import { readHead } from "../../disk/read.ts";
import { bestEffort } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { type Bus, groupPath, orderPath } from "../layout.ts";
import type { Group } from "./groups.ts";

/** Every number in a group's `order/`, rising. Costs a listing, so it is for upkeep and for getting past a gap. */
export function listNumbers(bus: Bus, group: string): number[] {
  const folder = groupPath(bus, group, "order");
  return (exists(folder) ? listFolder(bus.disk, folder) : [])
    .filter((name) => /^[1-9]\d{0,14}$/.test(name))
    .map(Number)
    .sort((a, b) => a - b);
}

/** `order/last` may lag behind the latest number. It tells a gap, where someone deleted a file, from the end. */
function notedNumber(bus: Bus, group: string): number | undefined {
  const [, digits] = /^(\d{1,15})\s/.exec(readHead(groupPath(bus, group, "order", "last"))) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

/** Call under the group's lock, after linking that number. */
export function noteNumber(bus: Bus, group: string, number: number): void {
  bestEffort(() => overwrite(bus.disk, groupPath(bus, group, "order", "last"), `${number}\n`));
}

/** The highest number that has been used, by a broadcast or as a member's start. */
export function lastNumber(bus: Bus, { name, floor, starts }: Group): number {
  const noted = notedNumber(bus, name) ?? listNumbers(bus, name).at(-1) ?? 0;
  let last = Math.max(noted, floor - 1, ...Object.values(starts ?? {}));
  while (exists(orderPath(bus, name, last + 1))) last++;
  return last;
}

/** The numbers in use after `passed`, rising. */
export function* numbersAfter(bus: Bus, group: string, passed: number): Generator<number> {
  let number = passed + 1;
  const noted = notedNumber(bus, group) ?? 0;
  if (isInTree(bus.disk, orderPath(bus, group, number)))
    do yield number++;
    while (exists(orderPath(bus, group, number)));
  if (number > noted) return;
  // All up to the noted number were linked before this listing, so one that it lacks is gone for good.
  const listed = listNumbers(bus, group);
  yield* listed.filter((next) => next >= number && next <= noted);
  if (listed.length > 0) for (number = noted + 1; exists(orderPath(bus, group, number)); number++) yield number;
}

/** Tells one broadcast from another that bears the same number in a copy of the bus. Reads only its first bytes. */
export function markOf(bus: Bus, group: string, number: number): string {
  return /\d{8}T\d{6}Z-[0-9a-f]{8}/.exec(readHead(orderPath(bus, group, number)))?.[0] ?? "";
}
