import * as v from "valibot";
import { isInTree } from "../../disk/disk.ts";
import { withLock } from "../../disk/lock.ts";
import { replace } from "../../disk/publish.ts";
import { unlessDamaged } from "../../disk/read.ts";
import { lazySchema } from "../../lazy-schema.ts";
import { readEditedFile } from "../edited-file.ts";
import { type Bus, busPath } from "../layout.ts";
import { logEvents } from "../log.ts";
import type { State } from "../participants/state.ts";
import type { Place } from "./place.ts";

export interface Hold extends Place {
  readonly holder: string;
  readonly why: string;
  readonly created_at: string;
  readonly expires_at: string;
}

const HoldsSchema = lazySchema(() =>
  v.object({
    v: v.literal(1),
    holds: v.array(
      v.object({
        path: v.string(),
        kind: v.picklist(["file", "folder", "glob"]),
        repo: v.nullable(v.string()),
        holder: v.string(),
        why: v.string(),
        created_at: v.string(),
        expires_at: v.string(),
      }),
    ),
  }),
);

export function holdsPath(bus: Bus): string {
  return busPath(bus, "holds", "holds.json");
}

/** The holds that have not expired. */
export function readHolds(bus: Bus): Hold[] {
  const stored = isInTree(bus.disk, holdsPath(bus)) ? readEditedFile(holdsPath(bus), HoldsSchema) : undefined;
  // Times are all in one form, so they compare as text.
  const now = new Date().toISOString();
  return stored?.holds.filter(({ expires_at }) => expires_at > now) ?? [];
}

/** One file under one lock, so that several paths are taken all or none. `change` gives undefined to change nothing. */
export function changeHolds(bus: Bus, change: (holds: Hold[]) => Hold[] | undefined): void {
  withLock(bus.disk, "holds", (owner) => {
    const lines = change(readHolds(bus))?.map((hold) => JSON.stringify(hold));
    if (lines) replace(bus.disk, holdsPath(bus), `{"v":1,"holds":[\n${lines.join(",\n")}\n]}\n`, owner.stage());
  });
}

/** Ends the holds of `name` that `choose` picks, all by default, and gives them. */
export function releaseHolds(bus: Bus, name: string, choose = (own: Hold[]): Hold[] => own): Hold[] {
  let released = choose(readHolds(bus).filter(({ holder }) => holder === name));
  if (released.length === 0) return [];
  changeHolds(bus, (holds) => {
    released = choose(holds.filter(({ holder }) => holder === name));
    const ended = new Set(released);
    return holds.filter((hold) => !ended.has(hold));
  });
  logEvents(bus, [{ op: "release", name, paths: released.map(({ path }) => path).slice(0, 20) }]);
  return released;
}

export function releaseHoldsSince(bus: Bus, name: string, since: number): Hold[] {
  return releaseHolds(bus, name, (own) => own.filter((hold) => isTakenSince(hold, since)));
}

/** Hands the holds that `from` has taken since that time to `to`. */
export function moveHolds(bus: Bus, from: string, to: string, since: number): void {
  const moves = (hold: Hold): boolean => hold.holder === from && isTakenSince(hold, since);
  if (readHolds(bus).some(moves))
    changeHolds(bus, (holds) => holds.map((hold) => (moves(hold) ? { ...hold, holder: to } : hold)));
}

function isTakenSince({ created_at }: Hold, since: number): boolean {
  return !(Date.parse(created_at) < since);
}

/** A state as others see it, with the paths that its participant holds after what it listed itself. */
export function withHolds(state: State, holds: readonly Hold[]): State {
  return {
    ...state,
    holds: [...state.holds, ...holds.filter(({ holder }) => holder === state.name).map(({ path }) => path)],
  };
}

/** As `withHolds`, for one state. A damaged holds file does not hide it. */
export function showState(bus: Bus, state: State): State {
  return withHolds(state, unlessDamaged(() => readHolds(bus)) ?? []);
}
