import type { Bus } from "../../bus/layout.ts";
import { exists } from "../../system/files.ts";
import { homeBusFolder } from "../../system/user-folders.ts";
import { type Seat, updateSeat } from "../seats/seats.ts";
import type { HookEvent } from "./event.ts";

const SAME_START_MS = 10_000;

/**
 * A host that is set up in a project and at user level runs both start hooks, perhaps at once. Only the first greets.
 * Every other hook says each thing once by itself.
 */
export function isSecondStartHook(bus: Bus, seat: Seat, { session, follows }: HookEvent): boolean {
  if (bus.isHome || !exists(homeBusFolder())) return false;
  const start = { session: session ?? "", follows, at: Date.now() };
  let isSecond = false;
  updateSeat(bus, seat, ({ last_start: last }) => {
    isSecond =
      last?.session === start.session && last.follows === follows && Math.abs(start.at - last.at) < SAME_START_MS;
    // A start has two hooks at most, so a third is another start.
    return { last_start: isSecond ? undefined : start };
  });
  return isSecond;
}
