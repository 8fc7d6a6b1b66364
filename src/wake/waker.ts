import { type Bus, wakerPath } from "../bus/layout.ts";
import { unreadAsks } from "../bus/mail/open-asks.ts";
import { listUnread } from "../bus/mail/unread.ts";
import { clearFlag, hasFlag, setFlag } from "../bus/mail/wake-flags.ts";
import { findParticipant, hasLeft } from "../bus/participants/participants.ts";
import { isPerson } from "../bus/participants/person.ts";
import { flagPerson } from "../bus/participants/person-flag.ts";
import { readConfig } from "../config/config.ts";
import { logFailure } from "../config/failure-log.ts";
import { tryLongLock } from "../disk/long-lock.ts";
import { bestEffort } from "../errors.ts";
import { keepTrying } from "../runs/keep-trying.ts";
import { isPaused } from "../runs/pause.ts";
import type { Store } from "../runs/store.ts";
import { isOnline } from "../sessions/presence.ts";
import { sleep } from "../sleep.ts";
import { hasNewMail, wakeOnce } from "./attempt.ts";
import { findBinding } from "./bindings.ts";
import { flagArrivals, startDueWakes } from "./due.ts";
import { finishOpenWake } from "./finish.ts";
import { ledgerOwner, lockLedger, Sleeper } from "./ledger.ts";
import { emptyOutbox, tellOfDelay } from "./outbox.ts";
import { dropVouchers } from "./sender-limits.ts";
import { Standby } from "./standby.ts";

/** Mail that comes this close together goes to one run. */
const QUIET_MS = 400;
/** The sender of a lone ask is probably waiting for the answer, and has no more to send. */
const LONE_ASK_MS = 100;
const MAX_QUIET_ROUNDS = 8;
/** Wakers that die this often in a row are dying of their own work. */
const MAX_DEATHS = 20;

/** A failure that passes within a few seconds is not worth ending a wait for. */
const FAILURES_BEFORE_NOTICE = 5;

const jobOf = (store: Store, bus: Bus, name: string) => ({
  source: "waker",
  bus: bus.root,
  who: name,
  needs: [store.dir, bus.disk.dir],
});

/** Runs a participant's agent until it has no more mail that calls for it. This is all that a waker process does. */
export async function runWaker(store: Store, bus: Bus, name: string): Promise<void> {
  const standby = new Standby(store, bus, name, 0);
  try {
    await serve(store, bus, name, standby);
  } finally {
    standby.dismiss();
  }
}

/** As `runWaker`, in place of the waker `pid`, which died at any step. `deaths` counts those in a row that got nothing done. */
export async function replaceWaker(store: Store, bus: Bus, name: string, pid: number, deaths: number): Promise<void> {
  const goesOn = deaths < MAX_DEATHS;
  const standby = new Standby(store, bus, name, deaths);
  if (goesOn) standby.ensure();
  const then = goesOn ? "Its standby went on." : `So did ${deaths} before it. The next command starts another.`;
  logFailure("waker", `The waker died. ${then}`, { bus: bus.root, who: name });
  if (!goesOn) return;
  // A dying process closes its pipes a moment before it is seen to be dead.
  while (ledgerOwner(store, bus, name) === pid) await sleep(5);
  await keepTrying(jobOf(store, bus, name), async () => {
    // It may have cleared its own flag too early, or sent a reply and started no wake for it.
    setFlag(bus, "due", name);
    flagArrivals(bus);
    await Promise.all([serve(store, bus, name, standby), startDueWakes(bus, name)]);
  });
  standby.dismiss();
}

async function serve(store: Store, bus: Bus, name: string, standby: Standby): Promise<void> {
  // A sender that sets the flag just before we unlock starts no waker of its own.
  while (hasFlag(bus, "due", name)) {
    if (findParticipant(bus, name) !== name) return clearFlag(bus, "due", name);
    // The lock that counts is in the private store. The one on the bus shows others that we are here.
    const releaseLedger = lockLedger(store, bus, name);
    if (!releaseLedger) return;
    let releaseName: (() => void) | undefined;
    let isDone: boolean | undefined;
    try {
      // The standby comes first, since our starter stops watching us once it sees the lock on the bus.
      standby.ensure();
      releaseName = tryLongLock(bus.disk, wakerPath(bus, name));
      if (releaseName) isDone = await drainWithRetries(store, bus, name, standby);
    } finally {
      releaseName?.();
      releaseLedger();
    }
    // Whoever ended the session or the pause while we had the lock has started no waker either.
    if (isDone === undefined || (!isDone && mustWait(bus, name))) return;
  }
}

const mustWait = (bus: Bus, name: string): boolean => isOnline(bus, name) || isPaused(bus.root);

/** Undefined when it has given up. */
function drainWithRetries(store: Store, bus: Bus, name: string, standby: Standby): Promise<boolean | undefined> {
  let failures = 0;
  return keepTrying(jobOf(store, bus, name), async () => {
    try {
      return await drain(new Sleeper(store, bus, name), standby);
    } catch (error) {
      if (++failures === FAILURES_BEFORE_NOTICE) bestEffort(() => tellOfDelay(bus, name, error));
      throw error;
    }
  });
}

/** False when mail is left for a live session, or for the end of a pause. The flag `due` stays set until all is done. */
async function drain(sleeper: Sleeper, standby: Standby): Promise<boolean> {
  const { store, bus, name } = sleeper;
  for (;;) {
    await finishOpenWake(sleeper);
    const { didWork, failure } = emptyOutbox(sleeper);
    if (didWork) {
      standby.reportProgress();
      if (sleeper.ledger.problem) flagPerson(bus);
      await startDueWakes(bus, name);
    }
    await debounceMail(bus, name);
    if (sleeper.isAskedToRetry) sleeper.forgetFailures();
    // Read each time, so that `wake --off` applies from the next run on.
    const config = readConfig();
    const binding = hasLeft(bus, name) || isPerson(bus, name) ? undefined : findBinding(config, bus, name);
    const waits = mustWait(bus, name);
    if (binding && !waits && (await wakeOnce(config, sleeper, binding))) continue;
    // Thrown this late so that a reply which cannot be stored delays no other mail.
    if (failure) throw failure;
    if (binding && waits) return false;
    clearFlag(bus, "due", name);
    if (!binding || !(sleeper.isAskedToRetry || hasNewMail(sleeper, binding))) {
      dropVouchers(store, bus, name);
      return true;
    }
    setFlag(bus, "due", name);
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
