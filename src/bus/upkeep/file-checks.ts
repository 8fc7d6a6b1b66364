import { hasFolder, listFolder, pathOf } from "../../disk/disk.ts";
import { replace } from "../../disk/publish.ts";
import { DamagedFile, listNames } from "../../disk/read.ts";
import { formatJson } from "../../disk/text.ts";
import { explain, orProblem } from "../../errors.ts";
import { plural } from "../../text.ts";
import { readEditedFile } from "../edited-file.ts";
import { holdsPath, readHolds } from "../holds/store.ts";
import { findId } from "../ids.ts";
import { answerPath, type Bus, busPath, isMessageFile, MARKER_FILE, participantPath } from "../layout.ts";
import { inboxFiles } from "../mailbox.ts";
import { readMessage } from "../message.ts";
import { isAddress, isName } from "../names.ts";
import { repairAnswer } from "../open-asks.ts";
import { allParticipants, findParticipant, ProfileSchema } from "../participants.ts";
import { keepCopy, quarantine } from "../quarantine.ts";
import { isMarker, markerText, readMarkerFields } from "../root.ts";
import { newState, readState, withState } from "../state.ts";
import { type Finding, orWell } from "./finding.ts";

/** Nothing when `read` works. `fix` is offered only for a damaged file, and not for a newer or forbidden one. */
export function unreadable(read: () => unknown, fix?: () => unknown): Finding[] {
  const error = orProblem(read);
  if (!(error instanceof Error)) return [];
  if (!(error instanceof DamagedFile)) return [{ status: "fault", detail: explain(error).message }];
  const cure = `Correct it by hand${fix ? ", or set it aside with: agent-bus doctor --fix" : "."}`;
  return [{ status: "fault", detail: `${error.path} is damaged: ${error.problem}`, cure, fix }];
}

export function checkRoot(bus: Bus): readonly Finding[] {
  const path = pathOf(bus.root, MARKER_FILE);
  const well: Finding = { status: "ok", detail: `bus ${bus.name} in ${bus.root}` };
  if (isMarker(readMarkerFields(bus.root) ?? {})) return [well];
  const fix = (): void => {
    keepCopy(bus, "bus", path);
    replace(bus.disk, path, markerText(bus.name, bus.id));
  };
  const detail = `${path} is damaged: it should be JSON with "v", "name" and "created_at"`;
  const cure = "Restore it, to keep the bus's name and id; or write a new one with: agent-bus doctor --fix";
  return [well, { status: "fault", detail, cure, fix }];
}

export function checkParticipants(bus: Bus): readonly Finding[] {
  const folder = busPath(bus, "participants");
  const names = listFolder(bus.disk, folder)
    // What belongs to another site is the relay's to write.
    .filter((name) => isName(name) && orProblem(() => hasFolder(bus.disk, pathOf(folder, name))) === true)
    // Not the start of a join that lost to another spelling of its name.
    .filter((name) => (findParticipant(bus, name) ?? name) === name)
    .sort();
  const findings = names.flatMap((name) => {
    const profile = participantPath(bus, name, "profile.json");
    return [
      ...unreadable(
        () => readState(bus, name),
        () => resetState(bus, name),
      ),
      ...unreadable(
        () => readEditedFile(profile, ProfileSchema),
        () => quarantine(bus, name, profile),
      ),
    ];
  });
  return orWell(findings, `${plural(names.length, "participant")}, each with a valid state`);
}

function resetState(bus: Bus, name: string): void {
  const path = participantPath(bus, name, "state.json");
  withState(bus, name, (owner) => {
    if (!(orProblem(() => readState(bus, name)) instanceof DamagedFile)) return;
    keepCopy(bus, name, path);
    replace(bus.disk, path, formatJson(newState(name)), owner.stage());
  });
}

export function checkMail(bus: Bus): readonly Finding[] {
  const inboxes = allParticipants(bus).flatMap((name) => {
    const files = orProblem(() => inboxFiles(bus, name));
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
  return orWell(findings, "every unread message and answer can be read");
}

export function checkHolds(bus: Bus): readonly Finding[] {
  const findings = unreadable(
    () => readHolds(bus),
    () => quarantine(bus, "holds", holdsPath(bus)),
  );
  return orWell(findings, "the holds can be read");
}

export function checkQuarantine(bus: Bus): readonly Finding[] {
  const folder = busPath(bus, "quarantine");
  const owners = listFolder(bus.disk, folder).filter(isAddress);
  const findings = owners.flatMap((owner): Finding[] => {
    const files = listNames(pathOf(folder, owner)).filter((file) => !file.startsWith("."));
    if (files.length === 0) return [];
    const detail = `${plural(files.length, "damaged file")} set aside in ${pathOf(folder, owner)}, such as ${files[0]}`;
    return [{ status: "warn", detail, cure: "Take from them what you need, then delete them." }];
  });
  return orWell(findings, "no file has been set aside");
}
