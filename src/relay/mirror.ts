// Other sites' participants and groups, as folders named NAME@SITE that only the relay changes.

import * as v from "valibot";
import { leaveGroups } from "../bus/groups/changes.ts";
import { findGroupName, groupInfo, saveGroup, withGroup } from "../bus/groups/groups.ts";
import { type Bus, groupPath, participantPath } from "../bus/layout.ts";
import { MAX_SUBJECT_LENGTH } from "../bus/mail/message.ts";
import { isRunAddress } from "../bus/participants/ended-runs.ts";
import { isAddress, isName, sameName } from "../bus/participants/names.ts";
import { findParticipant } from "../bus/participants/participants.ts";
import { checkState, newState, STATE_LISTS, type State } from "../bus/participants/state.ts";
import { isRemote, nameOf, siteOf } from "../bus/sites/sites.ts";
import { ensureFolder } from "../disk/disk.ts";
import { rename } from "../disk/link.ts";
import { replace } from "../disk/publish.ts";
import { readText, unlessDamaged } from "../disk/read.ts";
import { formatJson } from "../disk/text.ts";
import { fitsOnDisk } from "./letter.ts";

const Name = v.pipe(v.string(), v.check(isName));
const Time = v.pipe(v.string(), v.maxLength(64));
const ParticipantSchema = v.object({
  v: v.literal(1),
  name: Name,
  left_at: v.optional(Time),
  state: v.record(v.string(), v.unknown()),
});
const GroupSchema = v.object({
  v: v.literal(1),
  name: Name,
  purpose: v.pipe(v.string(), v.maxLength(MAX_SUBJECT_LENGTH)),
  members: v.array(v.pipe(v.string(), v.check(isAddress))),
  created_at: Time,
});

/** The fields of a state that travel. Any other could pass for one of ours in `list`. */
export function sharedState(state: State): Record<string, unknown> {
  const fields = ["role", "phase", "now", ...STATE_LISTS, "updated_at"] as const;
  return Object.fromEntries(fields.map((field) => [field, state[field]]));
}

function write(bus: Bus, path: string, value: object): void {
  const text = formatJson(value);
  if (unlessDamaged(() => readText(path)) !== text) replace(bus.disk, path, text);
}

export function writeMirrorProfile(bus: Bus, name: string, leftAt: string | undefined): void {
  write(bus, participantPath(bus, name, "profile.json"), { v: 1, name, kind: "remote", left_at: leftAt });
}

function writeState(bus: Bus, name: string, state: State): void {
  ensureFolder(bus.disk, participantPath(bus, name, "inbox"));
  write(bus, participantPath(bus, name, "state.json"), { v: 1, name, ...sharedState(state) });
}

/** The stored spelling of a sender, whose mail may come before its state does. */
export function ensureMirror(bus: Bus, address: string): string {
  const known = findParticipant(bus, address);
  if (!known) writeState(bus, address, { ...newState(address), updated_at: "" });
  return known ?? address;
}

/** False when `entry` is not a participant of that name. */
export function mirrorParticipant(bus: Bus, address: string, entry: unknown): boolean {
  const { success, output } = v.safeParse(ParticipantSchema, entry);
  if (!success || !sameName(output.name, nameOf(address))) return false;
  const known = findParticipant(bus, address);
  const name = known ?? `${output.name}@${siteOf(address)}`;
  if (!fitsOnDisk(name)) return false;
  if (!known && output.left_at !== undefined) return true;
  const state = checkState(output.state);
  if (output.left_at !== undefined && isRunAddress(name)) leaveGroups(bus, name);
  writeMirrorProfile(bus, name, output.left_at);
  writeState(bus, name, state);
  return true;
}

/** Takes the group away when `entry` is null. False when it is not a group of that name. */
export function mirrorGroup(bus: Bus, ownSite: string, address: string, entry: unknown): boolean {
  const known = findGroupName(bus, address);
  if (entry === null) {
    if (known) withGroup(bus, known, (_, owner) => rename(groupPath(bus, known), owner.stage()));
    return true;
  }
  const { success, output } = v.safeParse(GroupSchema, entry);
  if (!success || !sameName(output.name, nameOf(address))) return false;
  const name = known ?? `${output.name}@${siteOf(address)}`;
  if (!fitsOnDisk(name)) return false;
  const members = output.members.map((member) => {
    if (!isRemote(member)) return `${member}@${siteOf(address)}`;
    return sameName(siteOf(member) ?? "", ownSite) ? nameOf(member) : member;
  });
  // Readers watch `order/`, and posts wait for the relay in `inbox/`, so both must exist.
  for (const folder of [groupPath(bus, name, "order"), participantPath(bus, name, "inbox")])
    ensureFolder(bus.disk, folder);
  const info = { ...output, name, members: members.sort() };
  if (!known) write(bus, groupPath(bus, name, "group.json"), info);
  else
    withGroup(bus, name, (group, owner) => {
      if (formatJson(groupInfo(group)) !== formatJson(info)) saveGroup(bus, { ...group, ...info }, owner.stage());
    });
  return true;
}
