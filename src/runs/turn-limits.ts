// How many turns mail may start in a live session. The count is in the private store, so nothing on a bus can lift it.

import { logFailure } from "../config/failure-log.ts";
import { openPrivateFolder, privatePath } from "../config/private-store.ts";
import { removeFile } from "../disk/disk.ts";
import { withLock } from "../disk/lock.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { readObject } from "../disk/read.ts";
import { resultOrError } from "../errors.ts";
import { exists } from "../system/files.ts";

/** Mail may start or continue this many turns of a session in a row. */
const MAX_TURNS_IN_A_ROW = 25;
/** The count starts again after this long with no mail that asks for a turn. */
const QUIET_MS = 30 * 60_000;

export const TURN_LIMIT = `mail has woken it ${MAX_TURNS_IN_A_ROW} times in a row, which is the limit until its next prompt`;

/** Turns that mail has asked for in a row, and when it last did. A seat has a copy, for those who cannot read the store. */
interface TurnCount {
  readonly wakes: number;
  readonly woke_at: number;
}

/** A session is counted under each of these, so that no change to its seat on the bus starts its count again. */
interface Session extends TurnCount {
  readonly name: string;
  readonly id: string;
  /** The host's ids for it. */
  readonly sessions: readonly string[];
}

type Counts = Record<string, TurnCount>;

const countsPath = (): string => privatePath("limits", "turns.json");
const isCurrent = ({ woke_at }: TurnCount): boolean => Date.now() - woke_at <= QUIET_MS;
const keysOf = (root: string, { name, id, sessions }: Session): string[] =>
  [`name ${name}`, `seat ${id}`, ...sessions.map((each) => `session ${each}`)].map((key) => `${root}\n${key}`);

function readCounts(): Counts {
  const counts = (exists(countsPath()) && readObject(countsPath())?.counts) || {};
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count && isCurrent(count)));
}

function changeCounts(change: (counts: Counts) => void): void {
  const folder = { ...openPrivateFolder("limits"), durable: false };
  withLock(folder, "turns", () => {
    const counts = readCounts();
    change(counts);
    if (Object.keys(counts).length === 0) removeFile(countsPath());
    else replaceUnflushed(folder, countsPath(), JSON.stringify({ v: 1, counts }));
  });
}

function storedTurns(counts: Counts, root: string, session: Session): number {
  return Math.max(...keysOf(root, session).map((key) => counts[key]?.wakes ?? 0));
}

/** How many turns in a row mail has started in this session of the bus at `root`. */
export function turnsInARow(root: string, session: Session): number {
  const counts = resultOrError(readCounts);
  return Math.max(
    counts instanceof Error ? 0 : storedTurns(counts, root, session),
    isCurrent(session) ? session.wakes : 0,
  );
}

export function hasReachedTurnLimit(root: string, session: Session): boolean {
  return turnsInARow(root, session) >= MAX_TURNS_IN_A_ROW;
}

/** Counts a turn that mail asks for, and says whether it may have it. `count` is for the seat. */
export function takeTurn(root: string, session: Session): { isAllowed: boolean; count: TurnCount } {
  const before = turnsInARow(root, session);
  const count = { wakes: Math.min(before + 1, MAX_TURNS_IN_A_ROW), woke_at: Date.now() };
  writeCount(root, session, count);
  return { isAllowed: before < MAX_TURNS_IN_A_ROW, count };
}

/** The person has spoken to this session. Gives the count for its seat. */
export function resetTurns(root: string, session: Session): Pick<TurnCount, "wakes"> {
  writeCount(root, session, undefined);
  return { wakes: 0 };
}

/** Where the store cannot be written, the seat's copy is all that limits the session. */
function writeCount(root: string, session: Session, count: TurnCount | undefined): void {
  const failure = resultOrError(() =>
    changeCounts((counts) => {
      for (const key of keysOf(root, session)) {
        if (count) counts[key] = count;
        else delete counts[key];
      }
    }),
  );
  if (failure) logFailure("counting turns", failure, { bus: root, who: session.name });
}
