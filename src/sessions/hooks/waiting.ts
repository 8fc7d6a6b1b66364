import type { Bus } from "../../bus/layout.ts";
import { flagPerson } from "../../bus/participants/person-flag.ts";
import type { Host } from "../host.ts";
import { type Seat, updateSeat } from "../seats/seats.ts";
import { isRun } from "../speaker.ts";
import type { HookEvent } from "./event.ts";

/** Records on the seat whether this hook leaves the session waiting for its person. Gives the seat as it then is. */
export function noteWaiting(bus: Bus, host: Host, seat: Seat, event: HookEvent): Seat {
  const { waiting } = seat;
  const { waitsFor, agent } = event;
  const note = (waiting: Seat["waiting"]): Seat => {
    const noted = updateSeat(bus, seat, () => ({ waiting }));
    // Also as a wait ends, which is how `status --watch` learns of that at once.
    flagPerson(bus);
    return noted ?? seat;
  };
  if (!waitsFor) return waiting && ends(waiting, event) ? note(undefined) : seat;
  // With no terminal, the host decides by itself.
  if (isRun() || host.isHeadless?.()) return seat;
  // A host may tell of one prompt twice, the second time without the tool.
  if (waiting && waiting.reason !== "error" && waitsFor.reason !== "error" && !waitsFor.detail) return seat;
  return note({ ...waitsFor, agent, since: Date.now() });
}

function ends(waiting: NonNullable<Seat["waiting"]>, { phase, agent }: HookEvent): boolean {
  // A session goes idle after an error, so going idle does not clear the error.
  if (phase === "idle" || phase === "notification") return waiting.reason !== "error" && waiting.agent === undefined;
  // The session and its subagents use tools side by side, so one's call says nothing of another's prompt.
  const isTool = phase === "before-tool" || phase === "after-tool";
  return agent === waiting.agent || (!isTool && agent === undefined);
}
