import { lstatSync } from "node:fs";
import { type Bus, busPath, isMessageFile, participantPath } from "../bus/layout.ts";
import { findMessage } from "../bus/mail/history.ts";
import { findId, timeOfId } from "../bus/mail/ids.ts";
import { listUnread } from "../bus/mail/unread.ts";
import { findParticipant } from "../bus/participants/participants.ts";
import { outboxes, readLink, readRelayStatus } from "../bus/sites/sites.ts";
import type { Finding } from "../bus/upkeep/finding.ts";
import type { Sweep } from "../bus/upkeep/sweep.ts";
import type { Upkeep } from "../bus/upkeep/upkeep.ts";
import { plural } from "../text.ts";
import { cleanRunMirrors } from "./run-mirrors.ts";

/** A file is put in place just before its message is. */
const FILE_GRACE_MS = 60_000;

/** Nothing on a bus that never ran the relay. Reads files only. */
function checkRelay(bus: Bus): readonly Finding[] {
  const { site: tried, running, connected, problem } = readRelayStatus(bus);
  const site = readLink(bus)?.site ?? tried;
  if (site === undefined) return [];
  if (connected) return [{ status: "ok", detail: `linked as ${site}` }];
  const waiting = outboxes(bus).reduce((sum, address) => sum + listUnread(bus, address).length, 0);
  const unsent = `${plural(waiting, "message")} for other sites on disk`;
  if (running) return [{ status: "warn", detail: `the relay is not linked, with ${unsent}`, cure: problem }];
  const cure = waiting > 0 ? `Run: agent-bus relay --server URL --as ${site}` : undefined;
  return [{ status: cure ? "warn" : "ok", detail: `the relay is not running, with ${unsent}`, cure }];
}

/** Removes the files that came from, or waited for, another site, once their message has gone. */
function cleanRelayedFiles(sweep: Sweep): number {
  const { bus } = sweep;
  const graceBegan = Date.now() - FILE_GRACE_MS;
  const isOld = (name: string): boolean => timeOfId(name) < Math.min(sweep.before, graceBegan);
  // An id tells when its message was sent, which may be long before it arrived.
  const isPastGrace = (path: string): boolean =>
    (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < graceBegan;
  // Posts to a group at another site are in no participant's mailbox, so no other cleaner removes them.
  for (const address of outboxes(bus).filter((address) => !findParticipant(bus, address)))
    for (const file of sweep.list(participantPath(bus, address, "archive")))
      if (isMessageFile(file) && isOld(file)) sweep.remove(participantPath(bus, address, "archive", file));
  const spent = [["files"], ["relay", "outgoing"]].flatMap((folder) =>
    sweep
      .list(busPath(bus, ...folder))
      .filter((id) => findId(id) === id && isOld(id) && !findMessage(bus, id))
      .map((id) => busPath(bus, ...folder, id))
      .filter(isPastGrace),
  );
  for (const path of spent) sweep.remove(path);
  return spent.length;
}

export const relayUpkeep: Upkeep = {
  checks: { relay: checkRelay },
  cleaners: {
    files: { noun: "relayed file", clean: cleanRelayedFiles },
    mirrors: { noun: "mirrored run", clean: cleanRunMirrors },
  },
};
