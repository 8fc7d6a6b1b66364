import type { Bus } from "../bus/layout.ts";
import type { Reader } from "../bus/mail/mailbox.ts";
import type { Message } from "../bus/mail/message.ts";
import { hasOpenWake } from "../bus/mail/wake-flags.ts";
import { sameName } from "../bus/participants/names.ts";
import { kindOf, personsAddress, requireSpeaker } from "../bus/participants/participants.ts";
import { findPeerFile } from "../bus/participants/peer-file.ts";
import type { Speaker } from "../bus/participants/speaker.ts";
import { BusError } from "../errors.ts";
import type { Permission } from "../permission.ts";
import { ancestors } from "../system/processes/ancestry.ts";
import { oneLine, quote } from "../text.ts";
import { VENDORS, vendorVariables } from "../vendors/table.ts";
import { endDeadSessions } from "./ending.ts";
import { vouchForPerson } from "./person-vouchers.ts";
import { isLive } from "./presence.ts";
import { likelyNames, type Seat, seatOfSession, seatsOf } from "./seats/seats.ts";

export function environmentName(): string | undefined {
  return process.env.AGENT_BUS_PEER?.trim() || undefined;
}

/** A delegated run has the name that it was given or none, whatever it inherits and wherever it works. */
export function isRun(): boolean {
  return !!process.env.AGENT_BUS_RUN;
}

export function refuseRenamingRun(name: string): void {
  if (isRun() && !sameName(name, environmentName() ?? ""))
    throw new BusError(
      "fixed_name",
      "A delegated run cannot change its name on the bus. Go on under the one you have.",
    );
}

/** The seat of the host session that runs this command. */
export function shellSeat(bus: Bus): Seat | undefined {
  if (isRun()) return undefined;
  const seats = vendorVariables("session").flatMap((variable) => seatOfSession(bus, process.env[variable]) ?? []);
  if (vendorVariables("inSession").some((variable) => process.env[variable])) {
    const pids = new Set(Array.from(ancestors(), ({ pid }) => pid));
    seats.push(
      ...seatsOf(bus, likelyNames(bus).names).filter((seat) => pids.has(seat.process?.pid ?? 0) && isLive(bus, seat)),
    );
  }
  // A host that was started from another host's shell has both ids. Its own seat is the one taken later.
  return seats.sort((a, b) => b.taken_at - a.taken_at)[0];
}

/** A name that no seat or folder can change: the one from `--peer`, or a run's own. */
export function fixedName(peer: string | undefined): string | undefined {
  return peer ?? (isRun() ? environmentName() : undefined);
}

export function readerOf(bus: Bus, name: string): Reader {
  return { name, marking: isRun() && hasOpenWake(bus, name) ? "leave-to-waker" : "archive" };
}

/** This process, speaking as the participant `name`. Only the person's own process may speak as a person. */
export function speakerOf(bus: Bus, name: string, source: string, permission?: () => Permission | undefined): Speaker {
  const isPerson = kindOf(bus, name) === "person";
  if (isPerson && shellCaller() !== "person")
    throw new BusError(
      "not_allowed",
      `${name} is a person, and an agent may not speak as one. Speak under a name of your own: agent-bus join NAME --default`,
    );
  if (isPerson)
    return Object.assign(seatedSpeaker(bus, name, source), {
      vouch: (message: Message) => vouchForPerson(bus, message),
    });
  // Now, or what this process takes under the name would be given up along with what a dead session left.
  endDeadSessions(bus, [name]);
  return seatedSpeaker(bus, name, source, permission);
}

/** As `speakerOf`, for the live session of that name. Most commands need neither its kind nor its permission. */
export function seatedSpeaker(
  bus: Bus,
  name: string,
  source: string,
  permission?: () => Permission | undefined,
): Speaker {
  return {
    ...readerOf(bus, name),
    source,
    hops: Number(process.env.AGENT_BUS_HOPS) || 0,
    get kind() {
      return kindOf(bus, name);
    },
    get permission() {
      return process.env.AGENT_BUS_READ_ONLY ? "read-only" : permission?.();
    },
  };
}

/** Who a command in a shell speaks as. `seat` gives its `shellSeat`. Throws when it is nobody who has joined. */
export function shellSpeaker(bus: Bus, peer: string | undefined, cwd: string, seat = () => shellSeat(bus)): Speaker {
  const [name, source] = peer === undefined ? nameInShell(bus, cwd, seat()) : [peer, "--peer"];
  return speakerOf(bus, requireSpeaker(bus, name), source, () => seat()?.permission);
}

function nameInShell(bus: Bus, cwd: string, seat: Seat | undefined): [name: string, source: string] {
  if (seat) return [seat.name, `the seat of this ${seat.host} session`];
  const inherited = environmentName();
  if (inherited) return [inherited, "AGENT_BUS_PEER"];
  if (isRun() || isSubagentShell())
    throw new BusError(
      "no_peer",
      "A delegated run or a subagent does not speak under its folder's name. Give --peer NAME.",
    );
  const file = findPeerFile(bus, cwd);
  const [name, ...others] = file?.names ?? [];
  if (!file || name === undefined) {
    const peer =
      shellCaller() === "person" ? `speak as yourself with --peer ${personsAddress(bus)}` : "give --peer NAME";
    throw new BusError(
      "no_peer",
      `This folder has no name on the bus in ${oneLine(bus.root)}. Join with: agent-bus join NAME (or ${peer})`,
    );
  }
  if (others.length === 0) return [name, file.path];
  throw new BusError(
    "ambiguous_peer",
    `${file.names.map(quote).join(" and ")} joined from the folder of ${file.path}. Say which you are with --peer NAME, or choose one for good with: agent-bus join NAME --default`,
  );
}

function isSubagentShell(): boolean {
  return VENDORS.some(({ variables: { session = "", parentSession } = {} }) => {
    const parent = parentSession && process.env[parentSession];
    return !!parent && parent !== process.env[session];
  });
}

/** `person` covers the person's own scripts. `session` is a command in a host session's shell, and `tool` an MCP call. */
export type CallerKind = "person" | "session" | "run" | "tool";

/** Who started this process, as its environment tells. */
export function shellCaller(): CallerKind {
  if (isRun()) return "run";
  const variables = [...vendorVariables("session"), ...vendorVariables("inSession")];
  return variables.some((variable) => process.env[variable]) ? "session" : "person";
}
