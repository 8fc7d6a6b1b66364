import { listFolder } from "../../disk/disk.ts";
import { resultOrError } from "../../errors.ts";
import { answerPath, type Bus, busPath, isMessageFile, participantPath } from "../layout.ts";
import { allParticipants } from "../participants/participants.ts";
import { quarantine } from "../quarantine.ts";
import { type Finding, findingsOrOk, unreadable } from "../upkeep/finding.ts";
import type { Upkeep } from "../upkeep/upkeep.ts";
import { cleanMessages } from "./cleaners.ts";
import { findId } from "./ids.ts";
import { inboxFiles } from "./mailbox.ts";
import { readMessage } from "./message.ts";
import { repairAnswer } from "./open-asks.ts";

export function checkMail(bus: Bus): readonly Finding[] {
  const inboxes = allParticipants(bus).flatMap((name) => {
    const files = resultOrError(() => inboxFiles(bus, name));
    // The layout check reports an inbox that is no folder.
    return (files instanceof Error ? [] : files).map((file) => ({
      name,
      path: participantPath(bus, name, "inbox", file),
    }));
  });
  const folder = busPath(bus, "answers");
  const askIds = listFolder(bus.disk, folder)
    .filter(isMessageFile)
    .flatMap((file) => findId(file) ?? []);
  const findings = [
    ...inboxes.flatMap(({ name, path }) =>
      unreadable(
        () => readMessage(path),
        () => quarantine(bus, name, path),
      ),
    ),
    ...askIds.flatMap((id) =>
      unreadable(
        () => readMessage(answerPath(bus, id)),
        () => repairAnswer(bus, id),
      ),
    ),
  ];
  return findingsOrOk(findings, "every unread message and answer can be read");
}

export const mailUpkeep: Upkeep = {
  checks: { mail: checkMail },
  cleaners: { messages: { noun: "read message", clean: cleanMessages } },
};
