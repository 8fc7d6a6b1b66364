// Whom a typed name means. A host's name, such as `codex`, stands for its live session.

import { resolve } from "node:path";
import { findGroupName } from "../../bus/groups/groups.ts";
import { type Bus, RUN_ID } from "../../bus/layout.ts";
import { isName, nameFrom, sameName } from "../../bus/participants/names.ts";
import {
  didYouMeanParticipant,
  listParticipants,
  readProfile,
  requireParticipant,
} from "../../bus/participants/participants.ts";
import { projectOf } from "../../bus/participants/workspace.ts";
import { HOW_TO_JOIN_BUSES, otherBuses } from "../../config/other-buses.ts";
import { BusError, resultOrError } from "../../errors.ts";
import { hasLiveSessionAt, liveSeat } from "../../sessions/presence.ts";
import type { Seat } from "../../sessions/seats/seats.ts";
import { realPath } from "../../system/paths.ts";
import { peerWord, quote } from "../../text.ts";
import { VENDORS } from "../../vendors/table.ts";
import type { Vendor } from "../../vendors/vendor.ts";
import type { Context } from "../operation.ts";

const MOST_LISTED = 8;

interface Other {
  readonly name: string;
  readonly seat: Seat | undefined;
}

/** The address to use for `typed`. A participant's own name comes first. Groups and other sites pass through. */
export function addressee(context: Context, typed: string): string {
  const bus = context.bus();
  const found = isName(typed) ? resultOrError(() => requireParticipant(bus, typed)) : typed;
  if (typeof found === "string") return found;
  if (!(found instanceof BusError && ["unknown_participant", "participant_left"].includes(found.code))) throw found;
  if (findGroupName(bus, typed) || RUN_ID.test(typed)) return typed;

  const me = resultOrError(() => context.me());
  const others = listParticipants(bus)
    .filter((name) => me instanceof Error || name !== me.name)
    .map((name) => ({ name, seat: RUN_ID.test(name) ? undefined : liveSeat(bus, name) }));
  const vendor = vendorNamed(typed);
  const sessions = vendor ? others.filter(({ seat }) => seat?.host === vendor.id) : [];
  const project = projectOf(realPath(context.cwd) ?? context.cwd);
  const near = sessions.filter((other) => projectOf(folderOf(bus, other) ?? "") === project);
  const [first, second] = near.length > 0 ? near : sessions;
  if (first && !second) return first.name;
  if (first)
    throw new BusError(
      "unknown_participant",
      `${quote(typed)} could mean several sessions: ${introduce(bus, sessions)}. Use one of those names.`,
    );

  const isPerson = context.caller() === "person";
  if (found.code === "participant_left" && isPerson) throw found;
  const sentences = [
    found.code === "participant_left"
      ? `${peerWord(typed)} has left this bus.`
      : `No participant ${quote(typed)} on bus ${peerWord(bus.name)}${vendor ? `, and no other ${vendor.id} session is live on it` : ""}.`,
    didYouMeanParticipant(bus, typed).trim(),
    whereElse(bus, typed, vendor, isPerson),
    others.length > 0 ? `Here: ${introduce(bus, others)}.` : "No other agent is here.",
    isPerson && "See everyone with: agent-bus list",
  ];
  throw new BusError(found.code, sentences.filter(Boolean).join(" "));
}

function vendorNamed(typed: string): Vendor | undefined {
  return VENDORS.find(({ id, host, agents }) => {
    const own = agents().find((agent) => agent.id === id);
    return host && [id, own?.alias, own?.name && nameFrom(own.name)].some((name) => name && sameName(name, typed));
  });
}

function folderOf(bus: Bus, { name, seat }: Other): string | undefined {
  const folder = seat?.folder ?? readProfile(bus, name).folder;
  return folder === undefined ? undefined : resolve(bus.root, folder);
}

/** Live sessions first. */
function introduce(bus: Bus, others: readonly Other[]): string {
  const shown = others.toSorted((a, b) => +!a.seat - +!b.seat).slice(0, MOST_LISTED);
  const words = shown.map((other) => {
    const folder = folderOf(bus, other);
    return `${other.name} (${other.seat?.host ?? "no session"}${folder ? `, in ${peerWord(folder)}` : ""})`;
  });
  return words.join(", ") + (others.length > shown.length ? ` and ${others.length - shown.length} more` : "");
}

function whereElse(bus: Bus, typed: string, vendor: Vendor | undefined, isPerson: boolean): string {
  const places = otherBuses(bus.root)
    .filter(({ root, names }) =>
      names.some((name) => sameName(name, typed) || (vendor && hasLiveSessionAt(root, name, vendor.id))),
    )
    .slice(0, MOST_LISTED)
    .map(({ root }) => peerWord(root))
    .join(" and in ");
  if (!places) return "";
  return isPerson
    ? `That name is on another of your buses, in ${places}. ${HOW_TO_JOIN_BUSES}.`
    : `That name is on another bus, in ${places}, and only the user can join the two.`;
}
