import { BusError } from "../errors.ts";
import { quote } from "../text.ts";
import { ancestors } from "./ancestry.ts";
import type { Bus } from "./layout.ts";
import { sameName } from "./names.ts";
import { requireSpeaker } from "./participants.ts";
import { findPeerFile } from "./peer-file.ts";
import { isLive } from "./presence.ts";
import { allSeats, type Seat, seatOfSession } from "./seats.ts";

/** A name, and what gave it: a flag, a variable or the path of a file. */
export interface Identity {
  readonly name: string;
  readonly source: string;
}

/** Where hosts put their session's id for the commands that it runs. The last is set by our OpenCode plugin. */
const SESSION_VARIABLES = [
  "CLAUDE_CODE_SESSION_ID",
  "CODEX_THREAD_ID",
  "CODEBUDDY_SESSION_ID",
  "DSH_SESSION_ID",
  "AGENT_BUS_SESSION",
];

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
  const seats = SESSION_VARIABLES.flatMap((variable) => seatOfSession(bus, process.env[variable]) ?? []);
  // Gemini CLI tells its commands no id.
  if (process.env.GEMINI_CLI) {
    const pids = new Set(Array.from(ancestors(), ({ pid }) => pid));
    seats.push(...allSeats(bus).filter((seat) => pids.has(seat.process?.pid ?? 0) && isLive(bus, seat)));
  }
  // A host that was started from another's shell inherits that one's id, and sat down later.
  return seats.sort((a, b) => b.taken_at - a.taken_at)[0];
}

/** The name that a command would speak under, which need not have joined. Undefined when nothing names one. */
function wantedIdentity(bus: Bus, peer: string | undefined, cwd: string): Identity | undefined {
  if (peer !== undefined) return { name: peer, source: "--peer" };
  const seat = shellSeat(bus);
  if (seat) return { name: seat.name, source: `the seat of this ${seat.host} session` };
  const inherited = environmentName();
  if (inherited) return { name: inherited, source: "AGENT_BUS_PEER" };
  const { CODEX_THREAD_ID: thread, CODEX_SESSION_ID: root = thread } = process.env;
  if (isRun() || root !== thread)
    throw new BusError(
      "no_peer",
      "A delegated run or a subagent does not speak under its folder's name. Give --peer NAME.",
    );
  const file = findPeerFile(bus, cwd);
  const [name, ...others] = file?.names ?? [];
  if (!file || name === undefined) return undefined;
  if (others.length === 0) return { name, source: file.path };
  throw new BusError(
    "ambiguous_peer",
    `${file.names.map(quote).join(" and ")} joined from the folder of ${file.path}. Say which you are with --peer NAME, or settle it with: agent-bus join NAME --default`,
  );
}

/** Who is speaking, by its stored name. */
export function identify(bus: Bus, peer: string | undefined, cwd: string): Identity {
  const wanted = wantedIdentity(bus, peer, cwd);
  if (!wanted)
    throw new BusError(
      "no_peer",
      "This folder has no name on the bus. Join with: agent-bus join NAME (or give --peer NAME)",
    );
  return { ...wanted, name: requireSpeaker(bus, wanted.name) };
}
