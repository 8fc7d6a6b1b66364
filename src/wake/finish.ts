// From a woken run to what its senders hear. Any waker can take up an open wake, and may be killed at any step.

import { logEvents } from "../bus/log.ts";
import { Claims } from "../bus/mail/claims.ts";
import { MAX_BODY_BYTES, type Message } from "../bus/mail/message.ts";
import { isAnswered } from "../bus/mail/open-asks.ts";
import { callsFor } from "../bus/mail/wake-flags.ts";
import { endParticipant } from "../bus/participants/ending.ts";
import { logFailure } from "../config/failure-log.ts";
import { bestEffort } from "../errors.ts";
import { currentRun, freeDeadSlots, waitForRuns } from "../runs/lifecycle.ts";
import { readAnswer } from "../runs/output.ts";
import { cancellationMeta } from "../runs/participant.ts";
import { clearUnsent, planNotices, planReplies } from "../runs/replies.ts";
import { lastTurn, type Run } from "../runs/run.ts";
import { readRun } from "../runs/store.ts";
import { markAnswerSent } from "../runs/unread-answer.ts";
import { liveSeat } from "../sessions/presence.ts";
import { flagArrivals } from "./due.ts";
import type { Ledger, Sleeper, Wake } from "./ledger.ts";
import { claimMail, idsOf, readMail, stillUnread, takenIds } from "./mail.ts";
import { givingUp, withOutgoing } from "./outbox.ts";
import { NO_REPLY } from "./prompt.ts";

/** Leaves room for the line that says where the rest is. */
const MAX_REPLY_BYTES = MAX_BODY_BYTES - 8192;
/** How often in a row a killed run is started again. */
const MAX_RESTARTS = 2;
/** Models put markup and full stops around the word. */
const ONLY_NO_REPLY = new RegExp(`^[^\\p{L}\\p{N}]*${NO_REPLY}[^\\p{L}\\p{N}]*$`, "u");

/** Whether the open wake has a run. One whose run was never started is taken out of the ledger, and its mail is new again. */
export function confirmStart(sleeper: Sleeper): boolean {
  const { open, wakes, runs } = sleeper.ledger;
  if (!open?.isStarting) return open !== undefined;
  const id = wakes.at(-1)?.run ?? "";
  if (readRun(sleeper.store, id)) {
    sleeper.save({ open: { ...open, isStarting: undefined }, runs: runs + 1, told: undefined });
    return true;
  }
  clearUnsent(sleeper.store, id);
  sleeper.save({ open: undefined, wakes: wakes.slice(0, -1) });
  return false;
}

/** Waits for the open wake's run, if there is one, and puts its replies in the outbox. `claims` may have its mail already. */
export async function finishOpenWake(sleeper: Sleeper, claims = new Claims(sleeper.bus, sleeper.name)): Promise<void> {
  if (!confirmStart(sleeper)) return;
  const { bus, name, ledger } = sleeper;
  const { handed = [], owed: owedIds = [] } = ledger.open ?? {};
  const wake = ledger.wakes.at(-1) as Wake;
  const id = wake.run ?? "";
  try {
    const inPrompt = claimMail(sleeper, claims, handed);
    const run = await endedRun(sleeper, id);
    const ending = run && lastTurn(run).ending;
    const endedAt = ending ? Date.parse(ending.endedAt) : Date.now();
    const known = new Set([...handed, ...(ledger.withdrawn ?? [])]);
    const takenSince = takenIds(bus, name).filter((each) => !known.has(each));
    const taken = claimMail(sleeper, claims, takenSince);
    const owedFromStart = readMail(sleeper, owedIds);
    const owed = [...owedFromStart, ...taken.filter((message) => callsFor(message, name))];
    // A session that has taken the name since is still at work.
    if (!liveSeat(bus, name)) endParticipant(bus, name, wake.at);
    const isComplete = run !== undefined && ending?.status === "completed";
    // The run may have been killed between storing a message and flagging its wake.
    if (!isComplete) flagArrivals(bus);
    // A run that it delegated may have lost its supervisor and its guard, and nobody else is awake to notice.
    bestEffort(() => freeDeadSlots(sleeper.store, { confirm: true }));
    const seen = [...inPrompt, ...taken];
    if (isComplete && owedFromStart.length < owedIds.length) {
      const why = `The mail that ${id} was to answer is gone from the bus. Read its answer with: agent-bus agents wait ${id}`;
      logFailure("waker", why, { bus: bus.root, who: name });
    } else if (run) markAnswerSent(sleeper.store, run, MAX_REPLY_BYTES);
    sleeper.save({
      restarts: undefined,
      // Answering marks an ask read, which our claim kept the agent from doing.
      toMarkRead: idsOf(seen.filter((message) => isComplete || isAnswered(bus, message.id))),
      ...(isComplete ? replies(sleeper, run, owed, wake) : afterFailure(sleeper, run, seen, owed, wake)),
      open: undefined,
      wakes: [...ledger.wakes.slice(0, -1), { ...wake, endedAt }],
      resume: run ? toResume(ledger, run) : undefined,
    });
    if (isComplete) claims.markRead();
    logEvents(bus, [{ op: "sleep", name, run: id, status: ending?.status ?? "failed" }]);
  } finally {
    claims.close("some");
  }
}

async function endedRun({ store }: Sleeper, id: string): Promise<Run | undefined> {
  if (currentRun(store, id)) await waitForRuns(store, [id], "all", {});
  return currentRun(store, id);
}

function replies(sleeper: Sleeper, run: Run, owed: readonly Message[], { hops, permission }: Wake): Partial<Ledger> {
  const { store, bus, name } = sleeper;
  const { text: start, textFile } = readAnswer(store, run, MAX_REPLY_BYTES);
  const text = start.trim() + (textFile ? `\n\nThe whole text is in ${textFile}` : "");
  const asks = owed.filter(({ kind }) => kind === "ask");
  const outgoing =
    text && !ONLY_NO_REPLY.test(text)
      ? planReplies(bus, name, owed, text, { run: run.id, hops, permission })
      : planNotices(bus, asks, "unanswered", `${name} read this ask and ended its run ${run.id} without an answer.`);
  return { outbox: withOutgoing(sleeper, outgoing), problem: undefined };
}

function afterFailure(
  sleeper: Sleeper,
  run: Run | undefined,
  seen: readonly Message[],
  owed: readonly Message[],
  wake: Wake,
): Partial<Ledger> {
  const { bus, name, ledger } = sleeper;
  const ending = run && lastTurn(run).ending;
  const { restarts = 0 } = ledger;
  // A killed run is started again if a woken run sent its mail: that sender has ended, and would read no notice.
  if (ending?.cause === "killed" && wake.hops > 1 && restarts < MAX_RESTARTS) return { restarts: restarts + 1 };
  const why = ending?.error ?? "Its record is gone.";
  const by = run && cancellationMeta(bus, run).cancelled_by;
  if (!by) {
    const text = `${name} was woken, but its run ${wake.run} ended as ${ending?.status ?? "failed"}. The mail waits in its inbox.`;
    return givingUp(sleeper, owed, "failed", `${text}\n${why}`, { wake });
  }
  const text = `${name} was woken, but ${by} cancelled its run ${wake.run}. No later wake gets this mail; a live session can still read it.`;
  return {
    ...givingUp(sleeper, owed, "failed", `${text}\n${why}`, { meta: { cancelled_by: by, wake: false } }),
    withdrawn: stillUnread(sleeper, ledger.withdrawn, seen),
    problem: undefined,
  };
}

/** A conversation is given up when its CLI blames it, or when two runs in a row fail in a way that it may have caused. */
function toResume({ resume }: Ledger, run: Run): Ledger["resume"] {
  const { agent, cwd, conversation, permission } = run;
  const { cause, status } = lastTurn(run).ending ?? {};
  const hasFailed = cause === "other" || cause === "crash" || cause === "max_tokens";
  if (!conversation || cause === "too_long" || cause === "cannot_resume") return undefined;
  if (hasFailed && resume?.hasFailed) return undefined;
  return { agent, cwd, conversation, permission, hasFailed, wasCancelled: status === "cancelled" };
}
