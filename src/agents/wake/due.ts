// Every command comes by here, so this file loads nothing of the bridge until some mail is due.
import { orProblem } from "../../bus/edited-file.ts";
import type { Bus } from "../../bus/layout.ts";
import { isOnline } from "../../bus/presence.ts";
import { countUnread } from "../../bus/unread.ts";
import { clearFlag, flagged, isWaking, setFlag } from "../../bus/wake-flags.ts";

const LOOK_MS = 1_000;

/** Starts the wakes that their senders could not. What goes wrong is left for `wake` and `doctor` to tell. */
export async function wakeDue(bus: Bus): Promise<void> {
  try {
    const names = flagged(bus, "due").filter((name) => !isWaking(bus, name) && !leaveToSession(bus, name));
    if (names.length > 0) (await import("./launch.ts")).launchWakers(bus, names);
  } catch {
    // The flags stay for the next process.
  }
}

/** Whether a live session, and not a run that we woke, is there to read the mail. */
export function isAttended(bus: Bus, name: string): boolean {
  return isOnline(bus, name) && !isWaking(bus, name);
}

/** The flag stays until the session has read its mail, since it may end first. */
function leaveToSession(bus: Bus, name: string): boolean {
  if (!isOnline(bus, name)) return false;
  if (countUnread(bus, name) > 0) return true;
  clearFlag(bus, "due", name);
  if (countUnread(bus, name) > 0) setFlag(bus, "due", name);
  return true;
}

/** Does so every second, for a process that stays, until the result is called. Keeps no process alive. */
export function keepWaking(findBus: () => Bus | undefined): () => void {
  let bus: Bus | Error | undefined;
  const timer = setInterval(() => {
    if (!bus || bus instanceof Error) bus = orProblem(findBus);
    if (bus && !(bus instanceof Error)) void wakeDue(bus);
  }, LOOK_MS).unref();
  return () => clearInterval(timer);
}
