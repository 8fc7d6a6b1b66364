import { setTimeout as sleep } from "node:timers/promises";
import { type Bus, wakerPath } from "../bus/layout.ts";
import { unreadAsks } from "../bus/mail/open-asks.ts";
import { listUnread } from "../bus/mail/unread.ts";
import { clearFlag, hasFlag, setFlag } from "../bus/mail/wake-flags.ts";
import { findParticipant, hasLeft } from "../bus/participants/participants.ts";
import { readConfig } from "../config/config.ts";
import { isOurs, tryLock, unlock } from "../disk/lock.ts";
import { Owner } from "../disk/owner.ts";
import type { Store } from "../runs/store.ts";
import { isOnline } from "../sessions/presence.ts";
import { WakeAttempt } from "./attempt.ts";
import { findBinding } from "./bindings.ts";
import { unreadIds } from "./mail.ts";
import { dropVouchers } from "./sender-limits.ts";

/** Mail that comes this close together goes to one run. */
const QUIET_MS = 400;
/** The sender of a lone ask is probably waiting for the answer, and has no more to send. */
const LONE_ASK_MS = 100;
const MAX_QUIET_ROUNDS = 8;

/** Runs a participant's agent until it has no more mail that calls for it. This is all that a waker process does. */
export async function runWaker(store: Store, bus: Bus, name: string): Promise<void> {
  // A sender that sets the flag just before we unlock starts no waker of its own.
  while (hasFlag(bus, "due", name)) {
    if (findParticipant(bus, name) !== name || hasLeft(bus, name)) return clearFlag(bus, "due", name);
    const owner = new Owner(bus.disk).keepRenewing();
    try {
      if (!isOurs(tryLock(owner, wakerPath(bus, name)))) return;
      const isDone = await drain(store, bus, name);
      unlock(owner, wakerPath(bus, name));
      if (!isDone) return;
    } finally {
      owner.close();
    }
  }
}

/** False when a live session has taken over. The flag stays set meanwhile, so that our death strands nothing. */
async function drain(store: Store, bus: Bus, name: string): Promise<boolean> {
  for (;;) {
    await debounceMail(bus, name);
    // Read each time, so that `wake --off` holds from the next run on.
    const config = readConfig();
    const binding = hasLeft(bus, name) ? undefined : findBinding(config, bus, name);
    if (!binding) {
      clearFlag(bus, "due", name);
      return true;
    }
    const waking = new WakeAttempt(config, store, bus, binding);
    await waking.finishOpenWake();
    if (isOnline(bus, name)) return false;
    if (await waking.wakeOnce()) continue;
    clearFlag(bus, "due", name);
    if (waking.hasNewMail()) setFlag(bus, "due", name);
    else {
      dropVouchers(store, bus, name, () => unreadIds(bus, name));
      return true;
    }
  }
}

async function debounceMail(bus: Bus, name: string): Promise<void> {
  for (let round = 0, count = -1; round < MAX_QUIET_ROUNDS; round++) {
    const before = count;
    count = listUnread(bus, name).length;
    if (count === before || count === 0) return;
    const isLoneAsk = round === 0 && unreadAsks(bus, name, () => true).length === 1;
    await sleep(isLoneAsk ? LONE_ASK_MS : QUIET_MS);
  }
}
