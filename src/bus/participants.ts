import * as v from "valibot";
import { ensureFolder, hasFolder, removeFile } from "../disk/disk.ts";
import { withLock } from "../disk/lock.ts";
import { append, publishOnce, replace } from "../disk/publish.ts";
import { exists, unlessDamaged } from "../disk/read.ts";
import { formatJson } from "../disk/text.ts";
import { BusError } from "../errors.ts";
import { didYouMean, oneLine, quote } from "../text.ts";
import { readEditedFile } from "./edited-file.ts";
import { releaseHolds } from "./holds/store.ts";
import { type Bus, busPath, folderOnBus, participantPath, RUN_ID, runningNames } from "./layout.ts";
import { logEvents } from "./log.ts";
import { checkName, findNamedFolder, namedFolders, sameName } from "./names.ts";
import { isRemote, nameOf, requireLocal, withoutOwnSite } from "./sites.ts";
import { newState, updateState } from "./state.ts";

export const ProfileSchema = v.looseObject({
  joined_at: v.optional(v.string()),
  left_at: v.optional(v.string()),
  /** Where it joined from, relative to the bus root. */
  folder: v.optional(v.string()),
  /** For a run: the participant that it works for. */
  parent: v.optional(v.string()),
});

export type Profile = v.InferOutput<typeof ProfileSchema>;

/** Everyone who ever joined, those who left included. */
export function allParticipants(bus: Bus): string[] {
  return ["participants", "runs"].flatMap((folder) => namedFolders(busPath(bus, folder), "state.json"));
}

export function listParticipants(bus: Bus): string[] {
  const runs = runningNames(bus).filter((name) => findParticipant(bus, name));
  const residents = namedFolders(busPath(bus, "participants"), "state.json");
  return [...residents, ...runs.sort()].filter((name) => !hasLeft(bus, name));
}

function asRunId(typed: string): string | undefined {
  return RUN_ID.test(typed.toLowerCase()) ? typed.toLowerCase() : undefined;
}

/** The stored spelling of a participant's name. */
export function findParticipant(bus: Bus, typed: string): string | undefined {
  const run = asRunId(typed);
  const name = run ?? findNamedFolder(busPath(bus, "participants"), typed, "state.json");
  if (run && !exists(participantPath(bus, run, "state.json"))) return undefined;
  return name && hasFolder(bus.disk, participantPath(bus, name)) ? name : undefined;
}

/** The stored spelling of a participant that has not left. */
export function requireParticipant(bus: Bus, typed: string): string {
  const name = findParticipant(bus, withoutOwnSite(bus, typed));
  if (!name) {
    const others = listParticipants(bus);
    const hint =
      didYouMean(others.find((other) => sameName(nameOf(other), typed)) ?? typed, others) ||
      (isRemote(typed) ? " Those at other sites become known through: agent-bus relay." : "");
    throw new BusError(
      "unknown_participant",
      `No participant ${quote(typed)} on bus ${oneLine(bus.name)}.${hint} See everyone with: agent-bus list`,
    );
  }
  if (hasLeft(bus, name))
    throw new BusError(
      "participant_left",
      RUN_ID.test(name)
        ? `The run ${name} has ended. To give it more to do: agent-bus agents send ${name} PROMPT`
        : `${name} has left this bus. Its mail is kept, and it can come back with: agent-bus join ${name}`,
    );
  return name;
}

/** As `requireParticipant`, for one that is to speak or read its mail. */
export function requireSpeaker(bus: Bus, typed: string): string {
  return requireParticipant(bus, requireLocal(typed, "act under that name"));
}

export function readProfile(bus: Bus, name: string): Profile {
  return unlessDamaged(() => readEditedFile(participantPath(bus, name, "profile.json"), ProfileSchema)) ?? {};
}

export function hasLeft(bus: Bus, name: string): boolean {
  return readProfile(bus, name).left_at !== undefined;
}

export interface JoinOptions {
  role?: string | undefined;
  /** The folder that the participant works in. */
  folder?: string | undefined;
  /** For a run: whom it works for. */
  parent?: string | undefined;
}

/** Registers a participant, or brings back one that left. Safe to repeat. */
export function join(bus: Bus, typed: string, options: JoinOptions = {}): { name: string; created: boolean } {
  const { role, folder, parent } = options;
  const wanted = asRunId(typed) ?? checkName(typed, "participant");
  const state = newState(wanted, role);
  // One lock for all names, since two spellings of a name are two folders.
  const joined = withLock(bus.disk, "participants", (owner) => {
    const known = findParticipant(bus, wanted);
    const name = known ?? wanted;
    const { left_at, ...profile } = readProfile(bus, name);
    const place = folder === undefined ? profile.folder : folderOnBus(bus, folder);
    if (!known || left_at || place !== profile.folder) {
      const text = formatJson({
        v: 1,
        name,
        joined_at: state.updated_at,
        ...profile,
        folder: place,
        ...(parent && { parent }),
      });
      replace(bus.disk, participantPath(bus, name, "profile.json"), text, owner.stage());
    }
    ensureFolder(bus.disk, participantPath(bus, name, "inbox"));
    if (!exists(participantPath(bus, name, "state.json")))
      publishOnce(bus.disk, participantPath(bus, name, "state.json"), formatJson(state), owner.stage());
    if (RUN_ID.test(name)) append(bus.disk, busPath(bus, "running", name), "");
    if (!known || left_at) logEvents(bus, [{ op: "join", name }]);
    return { name, created: !known };
  });
  if (!joined.created && role !== undefined) updateState(bus, joined.name, { role });
  return joined;
}

/** Ends its holds, and otherwise only marks the participant as gone: sends to it are refused, and its mail is there if it joins again. */
export function leave(bus: Bus, typed: string): string {
  const known = findParticipant(bus, typed);
  if (known && hasLeft(bus, known)) return known;
  const name = requireSpeaker(bus, typed);
  unlessDamaged(() => releaseHolds(bus, name));
  withLock(bus.disk, "participants", (owner) => {
    const profile = { v: 1, name, ...readProfile(bus, name), left_at: new Date().toISOString() };
    replace(bus.disk, participantPath(bus, name, "profile.json"), formatJson(profile), owner.stage());
    if (runningNames(bus).includes(name)) removeFile(busPath(bus, "running", name));
  });
  logEvents(bus, [{ op: "leave", name }]);
  return name;
}
