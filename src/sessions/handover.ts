// What a session was doing when it ended, kept for the next one that takes its name.

import { readHolds } from "../bus/holds/store.ts";
import type { Bus } from "../bus/layout.ts";
import { readState } from "../bus/participants/state.ts";
import { readTasks } from "../bus/tasks/list.ts";
import { unlessDamaged } from "../disk/read.ts";
import { shorten } from "../text.ts";
import type { Seat } from "./seats/seats.ts";

export type Handover = NonNullable<Seat["left_off"]>;

const MOST_KEPT = { files: 10, tasks: 3 };

/** Call before the session gives these up. Undefined when it had nothing in hand. */
export function handoverOf(bus: Bus, { id, name, taken_at, sessions }: Seat): Handover | undefined {
  const isSince = (time: string): boolean => Date.parse(time) >= taken_at;
  const state = unlessDamaged(() => readState(bus, name));
  const said = state && isSince(state.updated_at) && (state.phase !== "idle" || state.now) ? state : undefined;
  const blockers = said?.blockers.map((item) => (typeof item === "string" ? item : JSON.stringify(item))) ?? [];
  const words = [said?.now, ...blockers].filter(Boolean).join("; ");
  const held = (unlessDamaged(() => readHolds(bus)) ?? [])
    .filter(({ holder, created_at }) => holder === name && isSince(created_at))
    .map(({ path }) => path);
  const tasks = (unlessDamaged(() => readTasks({ bus, liveName: () => undefined }).records) ?? [])
    .filter(({ state, owner }) => state === "open" && owner?.tenure.by === "session" && owner.tenure.seat === id)
    .map(({ number }) => number);
  if (!said && held.length + tasks.length === 0) return undefined;
  return {
    session: sessions.at(-1),
    state: said && shorten(`${said.phase}${words && `: ${words}`}`, 300),
    held: held.slice(0, MOST_KEPT.files),
    held_count: held.length,
    tasks: tasks.slice(0, MOST_KEPT.tasks),
  };
}

/** What the next session of this name is to be told. One that ended before it was told passes that on. */
export function inheritedFrom(last: Seat | undefined): Pick<Seat, "left_off" | "predecessor"> {
  return { left_off: undefined, predecessor: last?.left_off ?? last?.predecessor };
}
