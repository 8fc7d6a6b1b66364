import * as v from "valibot";
import { ensureFolder, flush } from "../../disk/disk.ts";
import { replaceUnflushed } from "../../disk/publish.ts";
import { DamagedFile, readObject, readText, unlessDamaged } from "../../disk/read.ts";
import { formatJson, parseJson } from "../../disk/text.ts";
import { BusError, bestEffort, systemCode } from "../../errors.ts";
import { lazySchema } from "../../lazy-schema.ts";
import { isRegularFile } from "../../system/files.ts";
import { type Bus, groupPath, orderPath, participantPath } from "../layout.ts";
import { findId } from "../mail/ids.ts";
import { findInMailbox, placeInInbox } from "../mail/mailbox.ts";
import { parseMessage } from "../mail/message.ts";
import { fold, sameName } from "../participants/names.ts";
import { isRemote } from "../sites/sites.ts";
import { type Group, isMember } from "./groups.ts";
import { lastNumber, markOf, numbersAfter } from "./order.ts";
import { sentByOthers } from "./senders.ts";

/** The last broadcast that has been linked into the inbox. */
const CursorSchema = lazySchema(() => v.object({ number: v.pipe(v.number(), v.safeInteger()), mark: v.string() }));

/** By group id. Losing them costs only work. */
type Cursors = Map<string, v.InferOutput<typeof CursorSchema>>;

/** A broadcast that is due to a member. */
interface Due {
  readonly number: number;
  readonly path: string;
  /** Its name in the member's mailbox; undefined when it is the member's own, or is there already. */
  readonly file: string | undefined;
}

export function readCursors(bus: Bus, name: string): Cursors {
  const stored = readObject(participantPath(bus, name, "cursors.json"));
  return new Map(
    Object.entries(stored ?? {}).flatMap(([id, cursor]) => (v.is(CursorSchema, cursor) ? [[id, cursor] as const] : [])),
  );
}

/** The last broadcast number that `name` has no more need of. */
function passedNumber(bus: Bus, group: Group, name: string, cursors: Cursors): number {
  const start = group.starts?.[fold(name)];
  const least = Math.max(typeof start === "number" ? start : 0, group.floor - 1);
  const cursor = cursors.get(group.id);
  // A copy made during traffic may contain a cursor from after its last broadcast, whose number is then used anew.
  return cursor && cursor.number > least && markOf(bus, group.name, cursor.number) === cursor.mark
    ? cursor.number
    : least;
}

export function* dueBroadcasts(bus: Bus, name: string, group: Group, cursors: Cursors): Generator<Due> {
  // What we have of a group at another site is only its history; the relay brings each member its copy.
  if (isRemote(group.name)) return;
  for (const number of numbersAfter(bus, group.name, passedNumber(bus, group, name, cursors))) {
    const path = orderPath(bus, group.name, number);
    const text = unlessDamaged(() => readText(path) ?? null);
    // Gone since we looked: the group was renamed, deleted or cleaned.
    if (text === null) return;
    // A folder cannot be linked, and some systems would link whatever a symlink leads to.
    const isFile = text !== undefined || isRegularFile(path);
    yield { number, path, file: isFile ? mailboxName(bus, name, text, `${group.id}-${number}`) : undefined };
  }
}

/** How many broadcasts are due to a member and not in its mailbox, and the newest `most` of them. */
export function summariseDue(
  bus: Bus,
  name: string,
  group: Group,
  cursors: Cursors,
  most: number,
): { count: number; newest: { file: string; path: string }[] } {
  const found = [];
  for (const { number, file, path } of dueBroadcasts(bus, name, group, cursors)) {
    if (!file) continue;
    // They enter the mailbox in order, so none after the first that it lacks can be there.
    const rest = found.length === 0 && sentByOthers(bus, group.name, name, [number + 1, lastNumber(bus, group)], most);
    found.push({ file, path });
    if (rest) return { count: 1 + rest.count, newest: [...rest.newest, ...found].slice(0, most) };
  }
  return { count: found.length, newest: found.reverse().slice(0, most) };
}

/** Moves the cursor of a member that only sends. With anything unread it stays, or the inbox would fill. */
export function passOwnBroadcasts(bus: Bus, name: string, group: Group, onEach: () => void): void {
  for (const { file } of dueBroadcasts(bus, name, group, readCursors(bus, name))) {
    if (file) return;
    onEach();
  }
  pullBroadcasts(bus, name, [group], onEach);
}

function mailboxName(bus: Bus, name: string, text: string | undefined, place: string): string | undefined {
  let id: string | undefined;
  try {
    const message = parseMessage(text ?? "", place);
    if (sameName(message.from, name)) return undefined;
    id = message.id;
  } catch (error) {
    if (!(error instanceof BusError)) throw error;
    // What we cannot read goes to the inbox all the same, where it is set aside or waits for a newer reader.
    if (!(error instanceof DamagedFile)) id = findId(String((parseJson(text) as { id?: unknown }).id));
  }
  // Two senders may, very rarely, draw one id; then the second goes by a longer name.
  for (const file of id ? [`${id}.json`, `${id}.${place}.json`] : [`${place}.json`]) {
    const existing = findInMailbox(bus, name, file);
    if (existing === undefined) return file;
    if (existing === (text ?? "")) return undefined;
  }
  return undefined;
}

/** Links what is due from these groups into the inbox, so that there is one way to receive. */
export function pullBroadcasts(
  bus: Bus,
  name: string,
  groups: readonly Group[],
  onEach?: () => void,
  mostPerGroup = Number.POSITIVE_INFINITY,
): void {
  const mine = groups.filter((group) => isMember(group, name));
  if (mine.length === 0) return;
  const cursors = readCursors(bus, name);
  const inbox = participantPath(bus, name, "inbox");
  let moved = false;
  for (const group of mine) {
    let last: number | undefined;
    let count = 0;
    try {
      for (const { number, path, file } of dueBroadcasts(bus, name, group, cursors)) {
        if (last === undefined) ensureFolder(bus.disk, inbox);
        if (file) placeInInbox(bus, name, path, file);
        last = number;
        onEach?.();
        if (++count >= mostPerGroup) break;
      }
      if (last === undefined) continue;
      // A cursor that outlived either link in a power cut would skip a message.
      flush(bus.disk, groupPath(bus, group.name, "order"), inbox);
      cursors.set(group.id, { number: last, mark: markOf(bus, group.name, last) });
      moved = true;
    } catch (error) {
      // The group was renamed or deleted under us; the next pull finds it, or whoever deleted it has delivered.
      if (systemCode(error) !== "ENOENT") throw error;
    }
  }
  if (moved)
    bestEffort(() =>
      replaceUnflushed(bus.disk, participantPath(bus, name, "cursors.json"), formatJson(Object.fromEntries(cursors))),
    );
}
