// What a participant is doing, as far as processes and hooks show it. Its phase is only what it says of itself.

import { type Bus, busPath, RUN_ID } from "../bus/layout.ts";
import { hasFlag, isWaking } from "../bus/mail/wake-flags.ts";
import { wantsApproval } from "../bus/participants/approval-mark.ts";
import { kindOf } from "../bus/participants/participants.ts";
import { readState } from "../bus/participants/state.ts";
import { isRemote } from "../bus/sites/sites.ts";
import { resultOrError } from "../errors.ts";
import { exists } from "../system/files.ts";
import { presenceOf } from "./presence.ts";
import { readSeat, type Seat } from "./seats/seats.ts";

export type Activity = "working" | "waiting for you" | "idle" | "asleep" | "gone";

/** Why a session waits for its person. */
export interface Waiting {
  readonly reason: NonNullable<Seat["waiting"]>["reason"];
  /** Such as `it needs permission to use Bash`. It never contains a tool's input, which may have a secret in it. */
  readonly text: string;
  /** Stays the same for as long as this one wait lasts. */
  readonly since: string;
}

interface Doing {
  /** Absent for a person. */
  activity?: Activity;
  waiting?: Waiting;
}

export function activityOf(bus: Bus, name: string, { online, session } = presenceOf(bus, name)): Doing {
  const waiting = session && readSeat(bus, name)?.waiting;
  if (waiting) return { activity: "waiting for you", waiting: describeWaiting(waiting) };
  const isRun = RUN_ID.test(name);
  if (isRun ? exists(busPath(bus, "running", name)) : isWaking(bus, name))
    return { activity: wantsApproval(bus, name) ? "waiting for you" : "working" };
  if (isRun) return { activity: "gone" };
  if (session?.status === "busy") return { activity: "working" };
  if (session?.status === "idle") return { activity: "idle" };
  if (!session && kindOf(bus, name) === "person") return {};
  if (!online) return { activity: hasFlag(bus, "bound", name) ? "asleep" : "gone" };
  // With no hooks, and at another site, its own word is all that we have. A command that waits for mail is idle.
  return { activity: (session || isRemote(name)) && saysItWorks(bus, name) ? "working" : "idle" };
}

function saysItWorks(bus: Bus, name: string): boolean {
  const state = resultOrError(() => readState(bus, name));
  return !(state instanceof Error) && (state.phase === "working" || state.phase === "delivering");
}

function describeWaiting({ reason, detail, since }: NonNullable<Seat["waiting"]>): Waiting {
  const text = {
    permission: detail ? `it needs permission to use ${detail}` : "it needs a permission",
    question: "it has a question",
    error: `an API error stopped it${detail ? ` (${detail})` : ""}`,
  }[reason];
  return { reason, text, since: new Date(since).toISOString() };
}
