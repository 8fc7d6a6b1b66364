// Every command comes by here, so this file loads the code that starts runs only once some mail is due.

import { existsSync } from "node:fs";
import type { Bus } from "../bus/layout.ts";
import { inboxFiles } from "../bus/mail/mailbox.ts";
import { countUnread } from "../bus/mail/unread.ts";
import { clearFlag, flagged, hasFlag, isWaking, setFlag } from "../bus/mail/wake-flags.ts";
import { isPersonFlagged } from "../bus/participants/person-flag.ts";
import { sendDueTaskMail } from "../bus/tasks/owed-mail.ts";
import { bestEffort, resultOrError } from "../errors.ts";
import { isOnline } from "../sessions/presence.ts";
import { configPath } from "../system/user-folders.ts";

const LOOK_MS = 1_000;

let lastFailure: string | undefined;

/** Starts the wakes, and gives the notices, that their senders could not. Never throws. */
export async function startDueWakes(bus: Bus, except?: string): Promise<void> {
  try {
    sendDueTaskMail(bus);
    const held = flagged(bus, "held");
    if (held.length > 0) (await import("./held.ts")).flagHeldMail(bus, held);
    const names = flagged(bus, "due").filter(
      (name) =>
        name !== except &&
        !isWaking(bus, name) &&
        (hasFlag(bus, "open", name) || (isStillDue(bus, name) && !isOnline(bus, name))),
    );
    if (isPersonFlagged(bus)) (await import("./notifier.ts")).launchNotifier(bus);
    if (names.length > 0) await (await import("./launch.ts")).launchWakers(bus, names);
  } catch (error) {
    // The flags stay for the next process. One that tries every second would fill the log with one failure.
    if (String(error) !== lastFailure)
      (await import("../config/failure-log.ts")).logFailure("starting a waker", error, { bus: bus.root });
    lastFailure = String(error);
  }
}

/** Whether a live session, and not a run that we woke, is there to read the mail. */
export function isAttended(bus: Bus, name: string): boolean {
  return isOnline(bus, name) && !isWaking(bus, name);
}

/** Clears the flag once the mail is read. It stays while a live session has not read it, since that may end first. */
function isStillDue(bus: Bus, name: string): boolean {
  if (countUnread(bus, name) > 0) return true;
  clearFlag(bus, "due", name);
  // A sender may have set it again just before we cleared it.
  if (countUnread(bus, name) > 0) setFlag(bus, "due", name);
  return false;
}

/** Finds the direct mail that came with no flag: its sender wrote the file itself or was killed, or the power went. */
export function flagArrivals(bus: Bus, seen = new Map<string, ReadonlySet<string>>()): void {
  bestEffort(() => {
    for (const name of flagged(bus, "bound")) {
      const files = inboxFiles(bus, name);
      if (files.some((file) => !seen.get(name)?.has(file))) setFlag(bus, "due", name);
      seen.set(name, new Set(files));
    }
  });
}

/** The bound names. It reads the config only at first, and when one that was bound `before` has lost its flag. */
async function keepBound(bus: Bus, before: readonly string[] | undefined): Promise<readonly string[] | undefined> {
  const now = resultOrError(() => flagged(bus, "bound"));
  if (now instanceof Error) return before;
  if (before?.every((name) => now.includes(name)) || !existsSync(configPath())) return now;
  return (await import("./bindings.ts")).restoreBoundFlags(bus);
}

/** Starts what is due every second, for a process that stays, until the result is called. Keeps no process alive. */
export function keepStartingWakes(findBus: () => Bus | undefined): () => void {
  let bus: Bus | Error | undefined;
  const seen = new Map<string, ReadonlySet<string>>();
  let bound: readonly string[] | undefined;
  const timer = setInterval(() => {
    if (!bus || bus instanceof Error) bus = resultOrError(findBus);
    if (!bus || bus instanceof Error) return;
    void keepBound(bus, bound).then((names) => {
      bound = names;
    });
    flagArrivals(bus, seen);
    void startDueWakes(bus);
  }, LOOK_MS).unref();
  return () => clearInterval(timer);
}
