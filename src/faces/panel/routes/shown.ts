import { type Group, readGroups } from "../../../bus/groups/groups.ts";
import { type Bus, busPath, groupPath, isMessageFile } from "../../../bus/layout.ts";
import { isExpired, type Message } from "../../../bus/mail/message.ts";
import { isAnswered } from "../../../bus/mail/open-asks.ts";
import { exists, listNames } from "../../../system/files.ts";
import { cut } from "../../../text.ts";

const BODY_SHOWN = 20_000;

/** A message with what a chat shows around it. */
export interface Shown extends Message {
  /** The body goes on; `show` has all of it. */
  clipped: boolean;
  read_by: string[];
  replies: number;
  ask?: "open" | "answered" | "expired";
  /** For a broadcast shown outside its group: the group's id, unless it was deleted. */
  groupId?: string | undefined;
}

export function shown<M extends Message>(bus: Bus, message: M, read_by: string[] = []): M & Shown {
  const { id, kind, body } = message;
  const answered = kind === "ask" && isAnswered(bus, id);
  return {
    ...message,
    body: cut(body, BODY_SHOWN),
    clipped: body.length > BODY_SHOWN,
    read_by,
    replies: listNames(busPath(bus, "replies", id)).filter(isMessageFile).length + Number(answered),
    ...(kind === "ask" && { ask: answered ? "answered" : isExpired(message) ? "expired" : "open" }),
  };
}

/** A message keeps the name that its group had then, so the group is found by the message's file. */
export function groupWith(bus: Bus, groups: readonly Group[], file: string): Group | undefined {
  return groups.find(({ name }) => exists(groupPath(bus, name, "broadcast", file)));
}

export function withGroupIds(bus: Bus, messages: readonly Shown[]): Shown[] {
  const { groups } = readGroups(bus);
  return messages.map((message) =>
    "group" in message.to ? { ...message, groupId: groupWith(bus, groups, `${message.id}.json`)?.id } : message,
  );
}
