import type { Bus } from "../../bus/layout.ts";
import { isStillThere } from "../../bus/root.ts";
import { logFailure } from "../../config/failure-log.ts";
import { bestEffort } from "../../errors.ts";
import type { Doorbell, HostConnection } from "../host.ts";
import { type Seat, updateSeat } from "../seats/seats.ts";
import { awaitRing } from "./await-ring.ts";

/** How the code that rings learns of its MCP server, and reports back to it. */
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
  const show = (change: Partial<Seat>): unknown => updateSeat(bus, seat, () => change);
  const fail = (error: unknown): void => {
    logFailure(`${seat.host} doorbell`, error, { bus: bus.root, who: seat.name });
    if (isStillThere(bus)) bestEffort(() => show({ doorbell: "failed", ring: "none" }));
  };
  try {
    show({ doorbell: state, ring: "none" });
    for (;;) {
      const text = await awaitRing(bus, seat, { signal, mayRing, sleeps: doorbell.sleeps });
      if (text === undefined) return onSeat(undefined);
      show({ ring: "started" });
      // A hook that ran during the ring shows that the turn has begun, so the next mail needs a ring of its own.
      const accept = ({ status }: Seat): Partial<Seat> => ({
        doorbell: "ready",
        ring: status === "busy" ? "none" : "accepted",
      });
      await doorbell.ring(text, connection).then(() => updateSeat(bus, seat, accept), fail);
    }
  } catch (error) {
    // The bus was removed or cannot be written. Hooks and tool results still tell of mail.
    if (!signal.aborted) fail(error);
  }
}
