// A run's result reaches its parent once: from agents_wait, or else as mail.
import { participantPath } from "../../bus/layout.ts";
import { claimOne } from "../../bus/mail/answers.ts";
import { timeOfId } from "../../bus/mail/ids.ts";
import { inboxFiles } from "../../bus/mail/mailbox.ts";
import { readGoodMessage } from "../../bus/mail/message.ts";
import { bestEffort } from "../../errors.ts";
import { getRun } from "../../runs/lifecycle.ts";
import { lastTurn, type Run } from "../../runs/run.ts";
import type { Context } from "../operation.ts";
import { COMES_AS_MAIL } from "../waiting.ts";
import { callerOnBus, openRuns } from "./caller.ts";

/** Some hosts give up on a longer call. */
const LONGEST_WAIT_MS = 60_000;
/** The time in a message's id is cut to the second. */
const ID_PRECISION_MS = 1_000;

export function longestWaitMs({ waits }: Context): number {
  return waits?.longestMs ?? LONGEST_WAIT_MS;
}

function reportsToCaller({ bus: place }: Run, context: Context): boolean {
  const { bus, name } = callerOnBus(context);
  return name !== undefined && place?.parent === name && place.root === bus?.root;
}

/** The way that costs this caller's model the fewest requests. Without `ids`, for runs that it has just started. */
export function howToGetResults(context: Context, ids: readonly string[] = []): string {
  const { waits } = context;
  if (waits?.willRing() && ids.every((id) => reportsToCaller(getRun(openRuns().store, id), context)))
    return `Each result ${COMES_AS_MAIL}`;
  return `Call agents_wait with timeoutMs ${longestWaitMs(context)} until it ends.${waits?.advice ? ` ${waits.advice}` : ""}`;
}

/** Marks the mailed reports of these ended runs read, once the caller has been given their results. */
export function takeReports(ids: readonly string[], context: Context): void {
  // A subagent shares its parent's name, but not its conversation.
  if (context.waits?.isSubagent()) return;
  for (const id of ids) bestEffort(() => takeReport(getRun(openRuns().store, id), context));
}

function takeReport(run: Run, context: Context): void {
  const { startedAt, ending } = lastTurn(run);
  // Only the report says that the person does not want it started again.
  if (!ending || ending.cancelledBy?.isPerson || !reportsToCaller(run, context)) return;
  const [bus, { name, marking }] = [context.bus(), context.me()];
  const since = Date.parse(startedAt);
  for (const file of inboxFiles(bus, name).filter((each) => timeOfId(each) >= since - ID_PRECISION_MS)) {
    const message = readGoodMessage(participantPath(bus, name, "inbox", file));
    // An unread report of an earlier turn holds another result.
    if (message?.from !== run.id || message.meta?.run !== run.id || Date.parse(message.created_at) < since) continue;
    const claims = claimOne(bus, name, message, marking);
    context.afterOutput((written) => claims.close(written));
  }
}
