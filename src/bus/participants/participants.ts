import * as v from "valibot";
import { ensureFolder, hasFolder } from "../../disk/disk.ts";
import { withLock } from "../../disk/lock.ts";
import { append, publishOnce, replace } from "../../disk/publish.ts";
import { unlessDamaged } from "../../disk/read.ts";
import { formatJson } from "../../disk/text.ts";
import { BusError, resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { realPath } from "../../system/paths.ts";
import { didYouMean, oneLine, peerWord, quote } from "../../text.ts";
import { readEditedFile } from "../edited-file.ts";
import { type Bus, busPath, folderOnBus, participantPath, RUN_ID, runningNames } from "../layout.ts";
import { logEvents } from "../log.ts";
import { isRemote, nameOf, requireLocal, withoutOwnSite } from "../sites/sites.ts";
import { checkName, findNamedFolder, fold, namedFolders, sameName } from "./names.ts";
import { newState, readState, updateState } from "./state.ts";
import { projectOf } from "./workspace.ts";

const KINDS = ["agent", "person", "run", "remote"] as const;

export type ParticipantKind = (typeof KINDS)[number];

export const ProfileSchema = v.looseObject({
  /** Set as it joins. A kind from a newer release counts as none. */
  kind: v.fallback(v.optional(v.picklist(KINDS)), undefined),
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

/** The address of the person at this machine: `user`, or `user-2` and so on where an agent has had that name. */
export function personsAddress(bus: Bus): string {
  for (let count = 1; ; count++) {
    const name = count === 1 ? "user" : `user-${count}`;
    const known = findParticipant(bus, name);
    if (!known || kindOf(bus, known) === "person") return known ?? name;
  }
}

export function isPersonsAddress(bus: Bus, typed: string): boolean {
  return /^user(-\d+)?$/.test(fold(typed)) && sameName(typed, personsAddress(bus));
}

/** The person is on every bus with no joining: this registers the address the first time that it is needed. */
export function ensurePerson(bus: Bus): string {
  const name = personsAddress(bus);
  return findParticipant(bus, name) && !hasLeft(bus, name) ? name : join(bus, name).name;
}

/** The stored spelling of a participant that has not left. */
export function requireParticipant(bus: Bus, typed: string): string {
  const local = withoutOwnSite(bus, typed);
  if (isPersonsAddress(bus, local)) return ensurePerson(bus);
  const name = findParticipant(bus, local);
  if (!name) {
    const hint =
      didYouMeanParticipant(bus, typed) ||
      (isRemote(typed) ? " Those at other sites become known through: agent-bus relay." : "");
    const elsewhere = bus.whereElseIs?.(typed);
    throw new BusError(
      "unknown_participant",
      `No participant ${quote(typed)} on bus ${peerWord(bus.name)}.${hint} ${elsewhere || "See everyone with: agent-bus list"}`,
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

export function didYouMeanParticipant(bus: Bus, typed: string): string {
  const others = listParticipants(bus);
  return didYouMean(others.find((other) => sameName(nameOf(other), typed)) ?? typed, [...others, personsAddress(bus)]);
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

export function kindOf(bus: Bus, name: string): ParticipantKind {
  return readProfile(bus, name).kind ?? kindBeforeItWasStored(bus, name);
}

/** Version 0.1 stored no kind, and took anyone with the role `person` for one. */
function kindBeforeItWasStored(bus: Bus, name: string): ParticipantKind {
  if (RUN_ID.test(name)) return "run";
  if (isRemote(name)) return "remote";
  const state = resultOrError(() => readState(bus, name));
  return !(state instanceof Error) && state.role === "person" ? "person" : "agent";
}

/** Call before a role changes, so that a participant from version 0.1 keeps its kind. */
export function storeKind(bus: Bus, name: string): void {
  if (readProfile(bus, name).kind === undefined) join(bus, name);
}

export interface JoinOptions {
  /** A new participant is an agent by default, and a known one keeps its kind. */
  kind?: ParticipantKind | undefined;
  role?: string | undefined;
  /** The folder that the participant works in. */
  folder?: string | undefined;
  /** For a run: whom it works for. */
  parent?: string | undefined;
}

/** On the home bus a name belongs to one project, for as long as that project's folder is there. A person's is free to roam. */
export function otherProjectOf(bus: Bus, name: string, folder: string): string | undefined {
  const own = bus.isHome && kindOf(bus, name) === "agent" ? readProfile(bus, name).folder : undefined;
  const real = own && realPath(own);
  return real && projectOf(real) !== projectOf(folder) ? real : undefined;
}

function refuseOtherProjectsName(bus: Bus, name: string, folder: string): void {
  const other = otherProjectOf(bus, name, folder);
  if (other)
    throw new BusError(
      "name_taken",
      `${name} works in ${oneLine(other)}, and its mail is that project's. Choose another name.`,
    );
}

/** Registers a participant, or brings back one that left. Safe to repeat. */
export function join(bus: Bus, typed: string, options: JoinOptions = {}): { name: string; created: boolean } {
  const { role, folder, parent } = options;
  const isThePerson = isPersonsAddress(bus, typed);
  const wanted = isThePerson ? personsAddress(bus) : (asRunId(typed) ?? checkName(typed, "participant"));
  const state = newState(wanted, role ?? (isThePerson ? "person" : undefined));
  // One lock for all names, since two spellings of a name are two folders.
  const joined = withLock(bus.disk, "participants", (owner) => {
    const known = findParticipant(bus, wanted);
    const name = known ?? wanted;
    const { left_at, ...profile } = readProfile(bus, name);
    if (folder !== undefined && known) refuseOtherProjectsName(bus, known, folder);
    const place = folder === undefined ? profile.folder : folderOnBus(bus, folder);
    const kind = isThePerson ? "person" : (options.kind ?? kindOf(bus, name));
    if (!known || left_at || place !== profile.folder || kind !== profile.kind) {
      const text = formatJson({
        v: 1,
        name,
        joined_at: state.updated_at,
        ...profile,
        kind,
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
