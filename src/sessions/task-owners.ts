// Who keeps a task, and for how long. Nobody sends a heartbeat: we already know which sessions and runs live.

import { type Bus, RUN_ID } from "../bus/layout.ts";
import { hasLeft } from "../bus/participants/participants.ts";
import type { TaskBus } from "../bus/tasks/list.ts";
import type { TaskOwner, Tenure } from "../bus/tasks/task.ts";
import { leaseStatus } from "../disk/lease.ts";
import { resultOrError } from "../errors.ts";
import { RUN_VARIABLE } from "../runs/environment.ts";
import { findUsersStore, readRun, readSlot, type Slot } from "../runs/store.ts";
import { liveness } from "../system/processes/identity.ts";
import { isKnownToBeOver } from "./presence.ts";
import { allSeats, readSeat, type Seat } from "./seats/seats.ts";
import { environmentName } from "./speaker.ts";

/** What every function of bus/tasks/ takes first. */
export function tasksOn(bus: Bus): TaskBus {
  return { bus, liveName: (owner) => liveName(bus, owner) };
}

/** How this process, speaking as `name`, would keep a task. */
export function tenureOf(bus: Bus, name: string): Tenure {
  const run = RUN_ID.test(name) ? name : name === environmentName() ? process.env[RUN_VARIABLE] : undefined;
  const slot = run && RUN_ID.test(run) ? findSlot(run) : undefined;
  if (run && typeof slot === "object") return { by: "run", run, supervisor: slot.supervisor };
  const seat = readSeat(bus, name);
  return seat && !isKnownToBeOver(bus, seat)
    ? { by: "session", seat: seat.id, session: seat.sessions.at(-1) }
    : { by: "script" };
}

/** Undefined when the run's record is out of our sight. */
function findSlot(run: string): Slot | "ended" | undefined {
  const found = resultOrError(() => {
    const store = findUsersStore();
    return readSlot(store, run) ?? (readRun(store, run) && ("ended" as const));
  });
  return found instanceof Error ? undefined : found;
}

function liveName(bus: Bus, { name, tenure }: TaskOwner): string | undefined {
  if (tenure.by === "run") {
    const life = liveness(tenure.supervisor);
    if (life === "alive" || life === "dead") return life === "alive" ? name : undefined;
    const slot = findSlot(tenure.run);
    return slot === "ended" || (slot && leaseStatus(slot.supervisor, slot.at) === "dead") ? undefined : name;
  }
  if (tenure.by !== "session") return undefined;
  // A resumed session has a new seat, and a renamed one has its seat under another name.
  const isOwner = (seat: Seat | undefined): seat is Seat =>
    !!seat && (seat.id === tenure.seat || seat.sessions.includes(tenure.session ?? "")) && !isKnownToBeOver(bus, seat);
  const seat = readSeat(bus, name);
  const current = isOwner(seat) ? seat : allSeats(bus).find(isOwner);
  return current && !hasLeft(bus, current.name) ? current.name : undefined;
}
