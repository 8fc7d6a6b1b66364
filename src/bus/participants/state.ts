import * as v from "valibot";
import { withLock } from "../../disk/lock.ts";
import type { Owner } from "../../disk/owner.ts";
import { replace } from "../../disk/publish.ts";
import { DamagedFile } from "../../disk/read.ts";
import { formatJson } from "../../disk/text.ts";
import { BusError } from "../../errors.ts";
import { lazySchema } from "../../lazy-schema.ts";
import { cut, inWords, quote } from "../../text.ts";
import { readEditedFile } from "../edited-file.ts";
import { type Bus, participantPath } from "../layout.ts";
import { logEvents } from "../log.ts";
import { flagPerson } from "./person-flag.ts";

export const PHASES = ["idle", "working", "blocked", "delivering"] as const;
export const STATE_LISTS = ["produces", "consumes", "holds", "blockers", "wants"] as const;
const MAX_STATE_BYTES = 64 * 1024;

export type Phase = (typeof PHASES)[number];
/** Text, or an object such as `{what, where, contract, state}`. */
export type StateItem = string | Record<string, unknown>;

export interface State extends Record<(typeof STATE_LISTS)[number], StateItem[]> {
  v: 1;
  name: string;
  role: string;
  phase: Phase;
  now: string;
  updated_at: string;
}

/** Lists are replaced, not merged. */
export type StatePatch = { [Field in keyof Omit<State, "v" | "name" | "updated_at">]?: State[Field] | undefined };

const items = () => v.nullish(v.array(v.union([v.string(), v.record(v.string(), v.unknown())])), () => []);
const StateSchema = lazySchema(() =>
  v.looseObject({
    v: v.optional(v.literal(1), 1),
    name: v.optional(v.string(), ""),
    role: v.nullish(v.string(), ""),
    phase: v.pipe(v.string(), v.trim(), v.toLowerCase(), v.picklist(PHASES)),
    now: v.nullish(v.string(), ""),
    produces: items(),
    consumes: items(),
    holds: items(),
    blockers: items(),
    wants: items(),
    updated_at: v.optional(v.string(), ""),
  }),
);

export function newState(name: string, role = ""): State {
  return checkState({ name, role, phase: "idle", updated_at: new Date().toISOString() });
}

export function readState(bus: Bus, name: string): State {
  const path = participantPath(bus, name, "state.json");
  const state = readEditedFile(path, StateSchema);
  if (!state) throw new DamagedFile(path, "it is missing");
  return { ...state, name };
}

export function withState<T>(bus: Bus, name: string, action: (owner: Owner) => T): T {
  return withLock(bus.disk, `state-${cut(name, 50)}`, action);
}

export function updateState(bus: Bus, name: string, patch: StatePatch): State {
  const changes = Object.fromEntries(Object.entries(patch).filter(([, value]) => value !== undefined));
  return withState(bus, name, (owner) => {
    const before = readState(bus, name);
    const after = checkState({ ...before, ...changes, name, updated_at: new Date().toISOString() });
    if (before.phase === "blocked" && after.phase !== "blocked" && !patch.blockers) after.blockers = [];
    if (after.phase === "blocked" && after.blockers.length === 0 && (patch.phase || patch.blockers))
      throw new BusError(
        "needs_blockers",
        'The phase "blocked" needs a reason. Give blockers that say what you wait for, or choose another phase.',
      );
    replace(bus.disk, participantPath(bus, name, "state.json"), formatJson(after), owner.stage());
    if (after.phase !== before.phase) logEvents(bus, [{ op: "state", name, from: before.phase, to: after.phase }]);
    if (after.phase === "blocked" || before.phase === "blocked") flagPerson(bus);
    return after;
  });
}

/** Makes a participant idle, if it has said since that time that it is not. Its role and lists stay. */
export function stopShowingWork(bus: Bus, name: string, since: number): void {
  const { phase, updated_at } = readState(bus, name);
  if (phase !== "idle" && !(Date.parse(updated_at) < since)) updateState(bus, name, { phase: "idle", now: "" });
}

export function checkState(fields: Record<string, unknown>): State {
  const parsed = v.safeParse(StateSchema, fields);
  if (!parsed.success) {
    const [issue] = parsed.issues;
    throw new BusError(
      "invalid_input",
      `The state's ${v.getDotPath(issue)} must be ${inWords(issue.expected)}, not ${quote(String(issue.input))}.`,
    );
  }
  const state = parsed.output;
  for (const list of STATE_LISTS) state[list] = state[list].filter((item) => typeof item !== "string" || item.trim());
  if (Buffer.byteLength(JSON.stringify(state)) > MAX_STATE_BYTES)
    throw new BusError(
      "too_large",
      "The state is larger than 64 KiB. Everyone reads it often; put long text on a board or in a file.",
    );
  return state;
}
