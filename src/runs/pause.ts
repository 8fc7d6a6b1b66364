// The person's pause. It lies in the private store and needs no config, so that it works whatever else is broken.

import { openPrivateFolder, privatePath } from "../config/private-store.ts";
import { removeFile } from "../disk/disk.ts";
import { withLock } from "../disk/lock.ts";
import { replace } from "../disk/publish.ts";
import { readObject } from "../disk/read.ts";
import { isObject } from "../disk/text.ts";
import { exists } from "../system/files.ts";

export const PAUSED = "A stop has paused all agents here. Only the person can end it, with: agent-bus resume";

/** `buses` has the roots of those that differ from `all`. */
interface Pause {
  readonly all: boolean;
  readonly buses: readonly string[];
}

const pausePath = (): string => privatePath("limits", "pause.json");

/** A damaged file pauses everything, since it exists only while something is paused. */
function readPause(): Pause {
  if (!exists(pausePath())) return { all: false, buses: [] };
  const stored = readObject(pausePath());
  if (isObject(stored) && Array.isArray(stored.buses)) return { all: stored.all !== false, buses: stored.buses };
  return { all: exists(pausePath()), buses: [] };
}

/** Whether the bus at `root` is paused. With no root: whether runs outside any bus are. */
export function isPaused(root: string | undefined): boolean {
  const { all, buses } = readPause();
  return root !== undefined && buses.includes(root) ? !all : all;
}

/** Pauses or resumes the bus at `root`, or with no root everything. */
export function setPaused(root: string | undefined, paused: boolean): void {
  const folder = openPrivateFolder("limits");
  withLock(folder, "pause", (owner) => {
    const { all, buses } = root === undefined ? { all: paused, buses: [] } : readPause();
    const differing = [...buses.filter((each) => each !== root), ...(paused === all ? [] : [root])];
    if (!all && differing.length === 0) removeFile(pausePath());
    else replace(folder, pausePath(), `${JSON.stringify({ v: 1, all, buses: differing })}\n`, owner.stage());
  });
}
