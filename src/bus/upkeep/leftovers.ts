import { basename } from "node:path";
import { abandonedTemporaries, type Leftover, staleLocks } from "../../disk/leftovers.ts";
import { plural } from "../../text.ts";
import { type Bus, busPath, participantPath } from "../layout.ts";
import { inboxFiles } from "../mail/mailbox.ts";
import { allParticipants } from "../participants/participants.ts";
import type { Finding } from "./finding.ts";
import type { Sweep } from "./sweep.ts";

/** A dead reader's claim on an unread message stays, since it is the `redelivered` mark. */
function staleLocksOf(bus: Bus): Leftover[] {
  const idOf = (name: string): string | undefined => name.split(".")[0];
  const claims = allParticipants(bus).flatMap((name) => {
    const stale = staleLocks(bus.disk, participantPath(bus, name, "claims"));
    const unread = new Set(stale.length > 0 ? inboxFiles(bus, name).map(idOf) : []);
    return stale.filter(({ path }) => !unread.has(idOf(basename(path))));
  });
  return [...staleLocks(bus.disk, busPath(bus, "locks")), ...claims];
}

export function cleanLeftovers(sweep: Sweep): number {
  return sweep.each([...staleLocksOf(sweep.bus), ...abandonedTemporaries(sweep.bus.disk)], (leftover) => {
    if (!sweep.dryRun) leftover.remove();
    return 1;
  });
}

function report(leftovers: readonly Leftover[], noun: string): Finding[] {
  const [first] = leftovers;
  if (!first) return [{ status: "ok", detail: `no ${noun}s` }];
  const fix = (): void => {
    for (const leftover of leftovers) leftover.remove();
  };
  return [{ status: "warn", detail: `${plural(leftovers.length, noun)}, such as ${first.path}`, fix }];
}

export function checkLocks(bus: Bus): Finding[] {
  return report(staleLocksOf(bus), "stale lock");
}

export function checkTemporaries(bus: Bus): Finding[] {
  return report(abandonedTemporaries(bus.disk), "old temporary file");
}
