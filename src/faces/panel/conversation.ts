import type { Group } from "../../bus/groups/groups.ts";
import { lastNumber, markOf } from "../../bus/groups/order.ts";
import { type Bus, orderPath } from "../../bus/layout.ts";
import { readFromMailbox } from "../../bus/mail/mailbox.ts";
import { type Message, readGoodMessage } from "../../bus/mail/message.ts";
import { findParticipant } from "../../bus/participants/participants.ts";
import { isInTree } from "../../disk/disk.ts";
import { idAt, type Pair } from "./activity.ts";

/** Messages by rising number. Reading any stretch costs the same at any length of history. */
export interface Conversation {
  readonly last: number;
  /** Whether history reaches back to this number. */
  has(number: number): boolean;
  /** Undefined for a message that is damaged or was cleaned away. */
  at(number: number): Message | undefined;
  /** As `at(number)?.id`, and quicker. */
  idAt(number: number): string | undefined;
}

export function groupConversation(bus: Bus, group: Group): Conversation {
  return {
    last: lastNumber(bus, group),
    has: (number) => number >= group.floor,
    idAt: (number) => markOf(bus, group.name, number),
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
    idAt: (number) => pair && idAt(pair, number),
    at(number) {
      const id = pair && idAt(pair, number);
      return id ? names.map((name) => readFromMailbox(bus, name, id)).find(Boolean) : undefined;
    },
  };
}

/** Looks from the newest message back. */
export function numberOf(conversation: Conversation, id: string): number | undefined {
  for (let number = conversation.last; conversation.has(number); number--)
    if (conversation.idAt(number) === id) return number;
  return undefined;
}

export interface Stretch {
  /** Oldest first. */
  messages: (Message & { number: number })[];
  /** The numbers that were read, some of which may have no message. */
  low: number;
  high: number;
  /** The `before` that continues backward, when there is more. */
  earlier: number | undefined;
}

/** The `limit` numbers below `before`. */
export function stretchOf(conversation: Conversation, limit: number, before = Number.POSITIVE_INFINITY): Stretch {
  const messages: Stretch["messages"] = [];
  const high = Math.min(before - 1, conversation.last);
  let number = high;
  for (; number > high - limit && conversation.has(number); number--) {
    const message = conversation.at(number);
    if (message) messages.unshift({ ...message, number });
  }
  return { messages, low: number + 1, high, earlier: conversation.has(number) ? number + 1 : undefined };
}
