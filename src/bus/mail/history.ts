import { isInTree } from "../../disk/disk.ts";
import { BusError } from "../../errors.ts";
import { listNames, pathOf } from "../../system/files.ts";
import { oneLine } from "../../text.ts";
import { answerPath, type Bus, busPath, groupPath, isMessageFile } from "../layout.ts";
import { isAddress, sameName } from "../participants/names.ts";
import { allParticipants, findParticipant } from "../participants/participants.ts";
import { isRemote } from "../sites/sites.ts";
import { checkId, findId } from "./ids.ts";
import { isArchived, readFromMailbox } from "./mailbox.ts";
import { type Message, readGoodMessage } from "./message.ts";
import { askEntries } from "./open-asks.ts";

/** Finds a message anywhere on the bus, looking first where the participant `near` would have it. */
export function findMessage(bus: Bus, id: string, near?: string): Message | undefined {
  if (near) {
    const asked = (): string | undefined => askEntries(bus, near).find((entry) => entry.id === id)?.path;
    const message = readFromMailbox(bus, near, id) ?? readIfThere(bus, asked()) ?? findAnswered(bus, id);
    if (message) return message;
  }
  for (const group of listNames(busPath(bus, "groups"))) {
    const message = readIfThere(bus, groupPath(bus, group, "broadcast", `${id}.json`));
    if (message) return message;
  }
  for (const folder of ["participants", "runs"])
    for (const name of listNames(busPath(bus, folder))) {
      const message = isAddress(name) ? readFromMailbox(bus, name, id) : undefined;
      if (message) return message;
    }
  return undefined;
}

/** An answer comes from the one who has the ask. */
function findAnswered(bus: Bus, id: string): Message | undefined {
  const answer = readIfThere(bus, answerPath(bus, id));
  return answer && readFromMailbox(bus, answer.from, id);
}

function readIfThere(bus: Bus, path: string | undefined): Message | undefined {
  return path && isInTree(bus.disk, path) ? readGoodMessage(path) : undefined;
}

export function requireMessage(bus: Bus, typedId: string, near?: string): Message {
  const id = checkId(typedId);
  const message = findMessage(bus, id, near);
  if (message) return message;
  throw new BusError(
    "unknown_message",
    `No message ${id} on bus ${oneLine(bus.name)}. Open asks are listed by: agent-bus pending`,
  );
}

/** Every message of the exchange that `message` belongs to, itself included, oldest first. */
export function threadOf(bus: Bus, message: Message): Message[] {
  const thread = new Map([[message.id, message]]);
  // Iterating a Map also visits what is added on the way.
  for (const { id, in_reply_to, from } of thread.values()) {
    const parentId = findId(in_reply_to ?? "");
    const parent =
      parentId && !thread.has(parentId) ? findMessage(bus, parentId, findParticipant(bus, from)) : undefined;
    const folder = busPath(bus, "replies", id);
    const replies = [
      answerPath(bus, id),
      ...listNames(folder)
        .filter(isMessageFile)
        .map((file) => pathOf(folder, file)),
    ];
    for (const related of [parent, ...replies.map((path) => readIfThere(bus, path))])
      if (related && !thread.has(related.id)) thread.set(related.id, related);
  }
  return [...thread.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

/**
 * Who has read a message. For a broadcast that includes those who have left the group since.
 * Of a recipient at another site we know only that it was passed on.
 */
export function readersOf(bus: Bus, { id, from, to }: Message): string[] {
  const recipients =
    "direct" in to
      ? [findParticipant(bus, to.direct) ?? []].flat()
      : allParticipants(bus).filter((name) => !sameName(name, from));
  return recipients.filter((name) => !isRemote(name) && isArchived(bus, name, `${id}.json`)).sort();
}
