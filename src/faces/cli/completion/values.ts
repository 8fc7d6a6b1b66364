import { readGroups } from "../../../bus/groups/groups.ts";
import type { Bus } from "../../../bus/layout.ts";
import { pendingAsks } from "../../../bus/mail/open-asks.ts";
import { listParticipants } from "../../../bus/participants/participants.ts";
import { PHASES } from "../../../bus/participants/state.ts";
import type { TaskStatus } from "../../../bus/tasks/task.ts";
import { openBus } from "../../../config/which-bus.ts";
import { BusError } from "../../../errors.ts";
import { PERMISSIONS } from "../../../permission.ts";
import { shellSpeaker } from "../../../sessions/speaker.ts";
import { expandHome } from "../../../system/paths.ts";
import { oneLine, shorten } from "../../../text.ts";
import type { Flag } from "../flags.ts";
import type { Candidate } from "./candidates.ts";
import { SHELLS } from "./shells.ts";

/** Where the command being typed would run, and as whom. */
interface Place {
  readonly root: string | undefined;
  readonly peer: string | undefined;
  readonly cwd: string;
}

type Source = (place: Place) => Candidate[] | Promise<Candidate[]>;

const ABOUT_LENGTH = 60;

function listed(words: readonly string[]): Candidate[] {
  return words.map((word) => ({ word }));
}

/** The shell has not yet expanded the line. */
function busAt({ root, cwd }: Place): Bus {
  return openBus(root && expandHome(root.replace(/^\$HOME/, "~")), cwd);
}

function participants(place: Place): Candidate[] {
  return listed(listParticipants(busAt(place)));
}

function groups(place: Place, mark = ""): Candidate[] {
  return readGroups(busAt(place)).groups.map(({ name, purpose }) => ({
    word: mark + name,
    about: oneLine(shorten(purpose, ABOUT_LENGTH)),
  }));
}

function recipients(place: Place): Candidate[] {
  return [...participants(place), ...groups(place, "#")];
}

function asks(place: Place, side: "to_me" | "from_me"): Candidate[] {
  const bus = busAt(place);
  return pendingAsks(bus, shellSpeaker(bus, place.peer, place.cwd).name)[side].map(({ id, subject }) => ({
    word: id,
    about: oneLine(shorten(subject, ABOUT_LENGTH)),
  }));
}

async function agentIds(): Promise<Candidate[]> {
  const [{ readConfig }, { listDescriptors }] = await Promise.all([
    import("../../../config/config.ts"),
    import("../../../runs/descriptors.ts"),
  ]);
  return listDescriptors(readConfig().agents).flatMap(({ id, name, unsupported }) =>
    unsupported ? [] : { word: id, about: name },
  );
}

async function runs(): Promise<Candidate[]> {
  const [{ openRuns }, { listRuns }] = await Promise.all([
    import("../../../operations/runs/caller.ts"),
    import("../../../runs/lifecycle.ts"),
  ]);
  return listRuns(openRuns().store, 20).map(({ id, turns }) => ({
    word: id,
    about: oneLine(shorten(turns[0].title, ABOUT_LENGTH)),
  }));
}

function tasks(...statuses: TaskStatus[]): Source {
  return async (place) => {
    const [{ readTasks }, { tasksOn }] = await Promise.all([
      import("../../../bus/tasks/list.ts"),
      import("../../../sessions/task-owners.ts"),
    ]);
    const list = readTasks(tasksOn(busAt(place)));
    return list.records
      .filter((record) => statuses.includes(list.statusOf(record)))
      .map(({ id, title }) => ({ word: id, about: oneLine(shorten(title, ABOUT_LENGTH)) }));
  };
}

const openTasks = tasks("waiting", "ready", "taken", "failed");

const RUN_FIELDS = [
  "status id",
  "wait ids",
  "output id",
  "usage ids",
  "cancel id",
  "send id",
  "approve id",
  "deny id",
  "diff id",
  "land id",
  "discard id",
];

async function hosts(): Promise<Candidate[]> {
  return listed((await import("../../../vendors/table.ts")).HOST_IDS);
}

/** By "VERB FIELD", or else by the field's name alone. */
const SOURCES: Readonly<Record<string, Source>> = {
  peer: participants,
  from: participants,
  "leave name": participants,
  "join name": participants,
  "state name": participants,
  "ask to": participants,
  "group add names": participants,
  "group rm names": participants,
  "send to": recipients,
  "deliver to": recipients,
  group: groups,
  "group create group": () => [],
  "answer id": (place) => asks(place, "to_me"),
  "wait id": (place) => asks(place, "from_me"),
  "task add after": openTasks,
  "task add for": participants,
  "task show id": openTasks,
  "task take id": tasks("ready"),
  "task note id": tasks("taken"),
  "task done id": tasks("taken"),
  "task fail id": tasks("taken"),
  "task reopen id": tasks("failed", "taken"),
  "task cancel id": openTasks,
  agent: agentIds,
  permission: () => listed(PERMISSIONS),
  ...Object.fromEntries(RUN_FIELDS.map((field) => [`agents ${field}`, runs])),
  "wake name": participants,
  "hook host": hosts,
  "setup hosts": async () => [...(await hosts()), ...listed(["git", "other"])],
  phase: () => listed(PHASES),
  shell: () => listed(Object.keys(SHELLS)),
};

export async function valuesFor(verb: string, { field }: Flag, place: Place): Promise<Candidate[]> {
  try {
    return (await (SOURCES[`${verb} ${field}`] ?? SOURCES[field])?.(place)) ?? [];
  } catch (error) {
    // Outside a bus, or without a name, there is just nothing to offer.
    if (error instanceof BusError) return [];
    throw error;
  }
}
