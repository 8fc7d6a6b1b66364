import * as v from "valibot";
import { ensureFolder, flush, listFolder } from "../disk/disk.ts";
import { linesForward } from "../disk/lines.ts";
import { link } from "../disk/link.ts";
import { withLock } from "../disk/lock.ts";
import type { Owner } from "../disk/owner.ts";
import { publishOnce, replace } from "../disk/publish.ts";
import { readObject, unlessDamaged } from "../disk/read.ts";
import { formatJson, parseJson } from "../disk/text.ts";
import { BusError, bestEffort } from "../errors.ts";
import { lazySchema } from "../lazy-schema.ts";
import { exists, isRegularFile, pathOf } from "../system/files.ts";
import { readEditedFile } from "./edited-file.ts";
import { type Group, readGroup, saveGroup } from "./groups/groups.ts";
import { indexMembers } from "./groups/memberships.ts";
import {
  answerPath,
  type Bus,
  busPath,
  FORMAT_FILE,
  groupPath,
  isMessageFile,
  orderPath,
  participantPath,
} from "./layout.ts";
import { logFiles } from "./log.ts";
import { findId } from "./mail/ids.ts";
import { isExpired, type Message, readMessage } from "./mail/message.ts";
import { indexAsk } from "./mail/open-asks.ts";
import { fold, namedFolders } from "./participants/names.ts";
import { allParticipants, findParticipant } from "./participants/participants.ts";
import { keepCopy } from "./quarantine.ts";

const FormatSchema = v.looseObject({ v: v.literal(1) });
const OriginalCursor = lazySchema(() =>
  v.union([
    v.string(),
    v.pipe(
      v.object({ id: v.string() }),
      v.transform(({ id }) => id),
    ),
  ]),
);

/**
 * Brings the bus folder to our format, once. A bus that the original agent-bus wrote gets the indexes that it lacks.
 * Only adds links and fields, and may be repeated, so a crash midway loses nothing.
 */
export function ensureFormat(bus: Bus): void {
  const stamp = busPath(bus, FORMAT_FILE);
  const readStamp = (): Record<string, unknown> | undefined => unlessDamaged(() => readEditedFile(stamp, FormatSchema));
  // It repeats the name and id, for when bus.json is gone.
  const fields = { v: 1, name: bus.name, id: bus.id };
  const stamped = readStamp();
  if (stamped && (stamped.name !== bus.name || stamped.id !== bus.id))
    bestEffort(() => replace(bus.disk, stamp, formatJson({ ...stamped, ...fields })));
  if (stamped) return;
  withLock(bus.disk, "format", (owner) => {
    if (readStamp()) return;
    // An older bus may be under version control, which an ignore file would silently spoil.
    if (!exists(busPath(bus, "participants"))) publishOnce(bus.disk, busPath(bus, ".gitignore"), "*\n");
    unlessUnusable(() => indexAsksAndAnswers(bus, owner));
    const groups = namedFolders(busPath(bus, "groups"), "group.json").map((name) =>
      unlessUnusable(() => readGroup(bus, name)),
    );
    for (const group of groups)
      if (group && group.starts === undefined && !exists(groupPath(bus, group.name, "order", "last")))
        unlessUnusable(() => orderBroadcasts(bus, group, owner));
    for (const group of groups) if (group) unlessUnusable(() => indexMembers(bus, group.name, group.members));
    // Until every group can be read, each command tries again.
    if (groups.includes(undefined)) return;
    if (exists(stamp)) keepCopy(bus, "bus", stamp);
    replace(bus.disk, stamp, formatJson(fields), owner.stage());
  });
}

/** Passes over what is damaged, too new or behind a symlink, which doctor reports. A failing disk stops the upgrade. */
function unlessUnusable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof BusError && error.code !== "unflushed") return undefined;
    throw error;
  }
}

function messageFiles(bus: Bus, folder: string): string[] {
  const names = unlessUnusable(() => listFolder(bus.disk, folder)) ?? [];
  return names.filter((file) => isMessageFile(file) && isRegularFile(pathOf(folder, file)));
}

function indexAsksAndAnswers(bus: Bus, owner: Owner): void {
  const asks: [Message, string][] = [];
  const answers = ensureFolder(bus.disk, busPath(bus, "answers"));
  for (const folder of allParticipants(bus).flatMap((name) =>
    ["archive", "inbox"].map((box) => participantPath(bus, name, box)),
  )) {
    for (const file of messageFiles(bus, folder).sort()) {
      owner.renew();
      const path = pathOf(folder, file);
      const message = unlessUnusable(() => readMessage(path));
      const askId = message?.kind === "answer" && findId(message.in_reply_to ?? "");
      if (askId) link(bus.disk, path, answerPath(bus, askId));
      if (message?.kind === "ask" && !(isExpired(message) && folder.endsWith("archive")))
        asks.push([{ ...message, body: "" }, path]);
    }
  }
  flush(bus.disk, answers);
  for (const [ask, path] of asks) if (!exists(answerPath(bus, ask.id))) indexAsk(bus, ask, path);
}

function orderBroadcasts(bus: Bus, group: Group, owner: Owner): void {
  const folder = groupPath(bus, group.name, "broadcast");
  const ids = messageFiles(bus, folder).map((file) => file.slice(0, -".json".length));
  // The original's ids are random within a second, and its file times do not survive a copy; the log keeps the order.
  const logged = ids.length > 0 ? sendOrder(bus) : new Map<string, number>();
  const rank = (id: string): string => `${id.slice(0, 16)}${String(logged.get(id) ?? "").padStart(12, "0")}${id}`;
  ids.sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
  const order = ensureFolder(bus.disk, groupPath(bus, group.name, "order"));
  for (const [index, id] of ids.entries())
    link(bus.disk, pathOf(folder, `${id}.json`), orderPath(bus, group.name, index + 1));
  flush(bus.disk, order);

  const starts: Record<string, number> = {};
  for (const member of group.members) {
    const name = findParticipant(bus, member);
    const cursor = name && originalCursor(bus, name, group.name);
    if (!name || !cursor) continue;
    // Where the log cannot place a broadcast within the cursor's second, it comes again rather than not at all.
    const isPassed = (id: string): boolean =>
      id === cursor ||
      id.slice(0, 16) < cursor.slice(0, 16) ||
      (logged.has(id) && logged.has(cursor) && rank(id) < rank(cursor));
    const archive = ensureFolder(bus.disk, participantPath(bus, name, "archive"));
    for (const id of ids.filter(isPassed)) link(bus.disk, pathOf(folder, `${id}.json`), pathOf(archive, `${id}.json`));
    flush(bus.disk, archive);
    const firstUnread = ids.findIndex((id) => !isPassed(id));
    starts[fold(name)] = firstUnread < 0 ? ids.length : firstUnread;
  }
  saveGroup(bus, { ...group, starts }, owner.stage());
}

function originalCursor(bus: Bus, name: string, group: string): string | undefined {
  const cursors = readObject(participantPath(bus, name, "cursors.json"));
  const cursor = v.safeParse(OriginalCursor, cursors?.[group]);
  return cursor.success ? cursor.output : undefined;
}

function sendOrder(bus: Bus): Map<string, number> {
  const order = new Map<string, number>();
  for (const file of logFiles(bus)) {
    bestEffort(() => {
      for (const { text } of linesForward(file)) {
        const event = parseJson(text) as { op?: unknown; id?: unknown } | null | undefined;
        if (event?.op === "send" && typeof event.id === "string") order.set(event.id, order.size);
      }
    });
  }
  return order;
}
