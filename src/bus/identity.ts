import { BusError } from "../errors.ts";
import { quote } from "../text.ts";
import type { Bus } from "./layout.ts";
import { requireSpeaker } from "./participants.ts";
import { findPeerFile } from "./peer-file.ts";

/** A name, and what gave it: a flag, a variable or the path of a file. */
export interface Identity {
  readonly name: string;
  readonly source: string;
}

/** The name that a command would speak under, which need not have joined. Undefined when nothing names one. */
export function wantedIdentity(bus: Bus, peer: string | undefined, cwd: string): Identity | undefined {
  if (peer !== undefined) return { name: peer, source: "--peer" };
  if (process.env.AGENT_BUS_PEER) return { name: process.env.AGENT_BUS_PEER.trim(), source: "AGENT_BUS_PEER" };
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
