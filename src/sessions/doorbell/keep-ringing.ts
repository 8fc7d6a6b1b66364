import type { Bus } from "../../bus/layout.ts";
import { bestEffort } from "../../errors.ts";
import type { Doorbell, HostConnection } from "../host.ts";
import { type Seat, updateSeat } from "../seats/seats.ts";
import { awaitRing } from "./await-ring.ts";

/** What an MCP server tells the one who rings for it, and hears from it. */
interface RingerCallbacks {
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
  connection: HostConnection,
  { isInCall, onSeat }: RingerCallbacks,
  signal: AbortSignal,
): Promise<void> {
  const state = doorbell?.state(connection);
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
        await doorbell.ring(text, connection).then(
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
