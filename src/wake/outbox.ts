// A waker writes what it has to say into its ledger first, and sends from there, so that nothing is lost or said twice.

import type { Bus } from "../bus/layout.ts";
import type { Message } from "../bus/mail/message.ts";
import { unreadAsks } from "../bus/mail/open-asks.ts";
import { clearFlag, hasFlag, setFlag } from "../bus/mail/wake-flags.ts";
import { logFailure } from "../config/failure-log.ts";
import { type BusError, explain } from "../errors.ts";
import { clearUnsent, type Notice, type Outgoing, planNotices, sendOutgoing } from "../runs/replies.ts";
import { markAnswerUnread } from "../runs/unread-answer.ts";
import type { Ledger, Sleeper, Wake } from "./ledger.ts";
import { markMailRead, setTaken, stillUnread } from "./mail.ts";

export function withOutgoing({ ledger }: Sleeper, outgoing: Outgoing): Outgoing[] {
  return [...(ledger.outbox ?? []), outgoing];
}

interface NoticeOptions {
  /** All of the messages by default. */
  readonly toTell?: readonly Message[];
  /** The wake that failed. */
  readonly wake?: Wake;
  readonly meta?: Record<string, unknown>;
}

/** The change to the ledger after which these messages start no further run, and their senders are told why. */
export function givingUp(
  sleeper: Sleeper,
  messages: readonly Message[],
  notice: Notice,
  problem: string,
  { toTell = messages, wake, meta }: NoticeOptions = {},
): Partial<Ledger> {
  // A woken run that handed work on is asleep again, and would never hear that the work has stopped.
  const ofWake = wake && { hops: wake.hops, permission: wake.permission, ...(wake.hops > 1 && { wake: true }) };
  return {
    problem,
    problemKind: notice === "limit" ? "limit" : "failed",
    problemAt: Date.now(),
    tried: stillUnread(sleeper, sleeper.ledger.tried, messages),
    outbox: withOutgoing(sleeper, planNotices(sleeper.bus, toTell, notice, problem, { ...ofWake, ...meta })),
  };
}

/** Does what the ledger says is left to do. `failure` is why some of it must be tried again. */
export function emptyOutbox(sleeper: Sleeper): { didWork: boolean; failure?: BusError | undefined } {
  const { store, bus, name } = sleeper;
  const { outbox, toMarkRead, wakes } = sleeper.ledger;
  if (!outbox && !toMarkRead && !hasFlag(bus, "open", name)) return { didWork: false };
  markMailRead(sleeper, stillUnread(sleeper, toMarkRead));
  setTaken(bus, name, []);
  clearUnsent(store, wakes.at(-1)?.run ?? "none");
  const { unsent, failure, refusals, undelivered } = sendOutgoing(bus, name, outbox ?? []);
  for (const refusal of refusals) logFailure("waker", refusal, { bus: bus.root, who: name });
  // The outbox forgets what was refused, so the run has the only copy again.
  if (refusals.length > 0)
    for (const { meta } of undelivered) if (typeof meta.run === "string") markAnswerUnread(store, meta.run);
  const left = unsent.length > 0 ? unsent : undefined;
  const didWork = toMarkRead !== undefined || JSON.stringify(left) !== JSON.stringify(outbox);
  if (didWork) sleeper.save({ outbox: left, toMarkRead: undefined, problem: refusals[0] ?? sleeper.ledger.problem });
  (left ? setFlag : clearFlag)(bus, "open", name);
  return { didWork, failure };
}

/** Tells those who wait for an answer that the waker is stuck. It bypasses the ledger, which may be what has failed. */
export function tellOfDelay(bus: Bus, name: string, error: unknown): void {
  const text = `The wake of ${name} is held up, and is tried again for 10 minutes. The mail waits in its inbox.\n${explain(error).message}`;
  sendOutgoing(bus, name, [
    planNotices(
      bus,
      unreadAsks(bus, name, () => true),
      "failed",
      text,
    ),
  ]);
}
