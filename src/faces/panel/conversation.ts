import type { Group } from "../../bus/groups/groups.ts";
import { lastNumber } from "../../bus/groups/order.ts";
import { type Bus, orderPath } from "../../bus/layout.ts";
import { readFromMailbox } from "../../bus/mail/mailbox.ts";
import { type Message, readGoodMessage } from "../../bus/mail/message.ts";
import { findParticipant } from "../../bus/participants/participants.ts";
import { isInTree } from "../../disk/disk.ts";
import { idAt, type Pair } from "./activity.ts";

/** Messages by rising number. Reading any stretch costs the same at any length of history. */
interface Conversation {
  readonly last: number;
  /** Whether history reaches back to this number. */
  has(number: number): boolean;
  /** Undefined for a message that is damaged or was cleaned away. */
  at(number: number): Message | undefined;
}

export function groupConversation(bus: Bus, group: Group): Conversation {
  return {
    last: lastNumber(bus, group),
    has: (number) => number >= group.floor,
    at(number) {
      const path = orderPath(bus, group.name, number);
      return isInTree(bus.disk, path) ? readGoodMessage(path) : undefined;
    },
  };
}

export function directConversation(bus: Bus, pair: Pair | undefined): Conversation {
  const names = pair?.names.flatMap((name) => findParticipant(bus, name) ?? []) ?? [];
  return {
    last: pair?.later.length ?? 0,
    has: (number) => !!pair && idAt(pair, number) !== undefined,
    at(number) {
      const id = pair && idAt(pair, number);
      return id ? names.map((name) => readFromMailbox(bus, name, id)).find(Boolean) : undefined;
    },
  };
}

/** The `limit` places before number `before`, oldest first. `earlier` continues from there, when there is more. */
export function stretchOf(
  conversation: Conversation,
  limit: number,
  before = conversation.last + 1,
): { messages: Message[]; earlier: number | undefined } {
  const messages: Message[] = [];
  let number = before - 1;
  for (; number >= before - limit && conversation.has(number); number--) {
    const message = conversation.at(number);
    if (message) messages.unshift(message);
  }
  return { messages, earlier: conversation.has(number) ? number + 1 : undefined };
}
