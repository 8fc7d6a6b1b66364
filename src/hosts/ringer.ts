import type { Bus } from "../bus/layout.ts";
import { type Seat, updateSeat } from "../bus/seats.ts";
import { bestEffort } from "../errors.ts";
import { awaitRing } from "./doorbell.ts";
import type { Doorbell, Line } from "./host.ts";

/** What an MCP server tells the one who rings for it, and hears from it. */
interface Household {
  /** A call in progress takes the mail, or its result counts it. */
  isInCall(): boolean;
  /** The seat as it was last seen: under another name, or gone. */
  onSeat(seat: Seat | undefined): void;
}

/** Rings the host's doorbell for new mail, until aborted or until the seat is no longer ours. */
export async function keepRinging(
  bus: Bus,
  seat: Seat,
  doorbell: Doorbell | undefined,
  line: Line,
  { isInCall, onSeat }: Household,
  signal: AbortSignal,
): Promise<void> {
  const state = doorbell?.state(line);
  if (!doorbell || !state) return;
  const mayRing = (current: Seat): boolean => {
    onSeat(current);
    return state === "ready" && !isInCall() && !(doorbell.queues && current.status === "busy");
  };
  let shown: Seat["doorbell"];
  const show = (doorbell: Seat["doorbell"]): void => {
    if (shown !== doorbell) updateSeat(bus, seat, () => ({ doorbell }));
    shown = doorbell;
  };
  try {
    show(state);
    for (;;) {
      const text = await awaitRing(bus, seat, { signal, mayRing, sleeps: doorbell.sleeps });
      if (text === undefined) return onSeat(undefined);
      show(
        await doorbell.ring(text, line).then(
          () => "ready",
          () => "failed",
        ),
      );
    }
  } catch {
    // The bus was removed or cannot be written. Hooks and tool results still tell of mail.
    if (!signal.aborted) bestEffort(() => show("failed"));
  }
}
