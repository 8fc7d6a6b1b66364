import { ensureFolder, flush, listFolder } from "../../disk/disk.ts";
import { link } from "../../disk/link.ts";
import { readText } from "../../disk/read.ts";
import { resultOrError } from "../../errors.ts";
import { pathOf } from "../../system/files.ts";
import { plural, quote } from "../../text.ts";
import { type Bus, busPath, groupPath, isMessageFile, orderPath } from "../layout.ts";
import { readGoodMessage } from "../mail/message.ts";
import { isRunAddress } from "../participants/ended-runs.ts";
import { isName } from "../participants/names.ts";
import { findParticipant } from "../participants/participants.ts";
import { quarantine } from "../quarantine.ts";
import { type Finding, findingsOrOk, unreadable } from "../upkeep/finding.ts";
import type { Upkeep } from "../upkeep/upkeep.ts";
import { removeMembers } from "./changes.ts";
import { broadcastId, cleanBroadcasts, cleanDeletedGroups } from "./cleaners.ts";
import { type Group, readGroup, withGroup } from "./groups.ts";
import { indexMembers, unindexedMembers } from "./memberships.ts";
import { lastNumber, listNumbers, noteNumber } from "./order.ts";

export function checkGroups(bus: Bus): readonly Finding[] {
  const folder = busPath(bus, "groups");
  const names = listFolder(bus.disk, folder).filter(isName).sort();
  const findings = names.flatMap((name) => checkGroup(bus, name));
  return findingsOrOk(findings, `${plural(names.length, "group")}, whose members all exist`);
}

function checkGroup(bus: Bus, name: string): Finding[] {
  const group = resultOrError(() => readGroup(bus, name));
  // No fix: only a person knows who the members were, and a guess would cost someone their mail.
  const cure = 'Correct it by hand; {"members": ["NAME", …]} is enough. Its broadcasts wait meanwhile.';
  if (group instanceof Error) return unreadable(() => readGroup(bus, name)).map((finding) => ({ ...finding, cure }));
  if (!group) {
    const detail = `${groupPath(bus, name, "group.json")} is missing`;
    return listNumbers(bus, name).length > 0 ? [{ status: "fault", detail, cure }] : [];
  }
  const board = groupPath(bus, name, "board.md");
  return [
    ...missingMembers(bus, group),
    ...missingEntries(bus, group),
    ...unnumberedBroadcasts(bus, group),
    ...unreadable(
      () => readText(board),
      () => quarantine(bus, name, board),
    ),
  ];
}

/** Not the runs, which gc drops from their groups. */
function missingMembers(bus: Bus, { name, members }: Group): Finding[] {
  return members
    .filter((member) => !findParticipant(bus, member) && !isRunAddress(member))
    .map((member) => ({
      status: "fault",
      detail: `#${name} lists ${quote(member)}, who is not a participant`,
      cure: "Let it join, or drop it from the group with: agent-bus doctor --fix",
      fix: () => removeMembers(bus, name, [member]),
    }));
}

function missingEntries(bus: Bus, { name, members }: Group): Finding[] {
  const missing = unindexedMembers(bus, name, members).filter((member) => findParticipant(bus, member));
  const detail = `#${name} lists ${missing.map(quote).join(", ")}, who will not look there before its next broadcast`;
  const fix = (): void => withGroup(bus, name, (group) => indexMembers(bus, name, group.members));
  return missing.length > 0 ? [{ status: "warn", detail, fix }] : [];
}

/** The original agent-bus writes these, and a copy made during a send may contain one. */
function unnumberedFiles(bus: Bus, group: string): string[] {
  const folder = groupPath(bus, group, "broadcast");
  // Listed first: a sender gives the number first, and gc takes it last.
  const files = listFolder(bus.disk, folder).filter(isMessageFile).sort();
  const numbered = new Set(listNumbers(bus, group).map((number) => `${broadcastId(bus, group, number)}.json`));
  return files
    .filter((file) => !numbered.has(file))
    .map((file) => pathOf(folder, file))
    .filter((path) => readGoodMessage(path));
}

function unnumberedBroadcasts(bus: Bus, { name }: Group): Finding[] {
  const { length } = unnumberedFiles(bus, name);
  const fix = (): void =>
    withGroup(bus, name, (group) => {
      const order = ensureFolder(bus.disk, groupPath(bus, name, "order"));
      let number = lastNumber(bus, group);
      for (const path of unnumberedFiles(bus, name)) while (!link(bus.disk, path, orderPath(bus, name, ++number)));
      noteNumber(bus, name, number);
      flush(bus.disk, order);
    });
  const detail = `#${name} has ${plural(length, "broadcast")} with no number in order/, which no member will get`;
  return length > 0 ? [{ status: "fault", detail, fix }] : [];
}

export const groupUpkeep: Upkeep = {
  checks: { groups: checkGroups },
  cleaners: {
    broadcasts: { noun: "broadcast", clean: cleanBroadcasts },
    groups: { noun: "deleted group", clean: cleanDeletedGroups },
  },
};
