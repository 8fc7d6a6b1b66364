import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { requireGroup } from "../../../bus/groups/groups.ts";
import { type Bus, busPath, groupPath, isMessageFile } from "../../../bus/layout.ts";
import { readersOf, receiptsAmong, requireMessage, threadOf } from "../../../bus/mail/history.ts";
import { isExpired, type Message } from "../../../bus/mail/message.ts";
import { isAnswered } from "../../../bus/mail/open-asks.ts";
import { sameName } from "../../../bus/participants/names.ts";
import { markRead } from "../../../bus/participants/person.ts";
import { search as searchOperation } from "../../../operations/mail/search.ts";
import { exists, listNames } from "../../../system/files.ts";
import { cut } from "../../../text.ts";
import { directConversation, groupConversation, stretchOf } from "../conversation.ts";
import { defineRoute } from "./route.ts";

const PAGE = 30;
const SEARCH_WAIT_MS = 100;
const BODY_SHOWN = 20_000;

/** A message with what a chat shows around it. */
export interface Shown extends Message {
  /** The body goes on; `show` has all of it. */
  clipped: boolean;
  read_by: string[];
  replies: number;
  ask?: "open" | "answered" | "expired";
}

export function shown(bus: Bus, message: Message, read_by: string[] = []): Shown {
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

/** `#group`, or a participant and (unless it is the person) the other one. */
const place = { with: v.string(), and: v.optional(v.string()) };

export const history = defineRoute({
  input: v.strictObject({ ...place, before: v.optional(v.pipe(v.number(), v.safeInteger())) }),
  async run(input, { bus: open, me, activity }) {
    const bus = open();
    const group = input.with.startsWith("#") ? requireGroup(bus, input.with) : undefined;
    const names = [input.with, input.and ?? me().name] as const;
    if (!group) {
      const reached = activity.reachBack(...names, PAGE + 2 - Math.min(input.before ?? 1, 1));
      // The page asks for the newest messages again at every change, so those need not wait for a long search.
      await (input.before === undefined ? Promise.race([reached, sleep(SEARCH_WAIT_MS)]) : reached);
    }
    const conversation = group ? groupConversation(bus, group) : directConversation(bus, activity.pair(...names));
    const receipts = receiptsAmong(bus, group?.members ?? names);
    const readBy = ({ id, from }: Message): string[] => receipts(id).filter((name) => !sameName(name, from));
    const { messages, earlier } = stretchOf(conversation, PAGE, input.before);
    return { messages: messages.map((message) => shown(bus, message, readBy(message))), earlier };
  },
});

export const thread = defineRoute({
  input: v.strictObject({ id: v.string() }),
  run({ id }, context) {
    const bus = context.bus();
    const messages = threadOf(bus, requireMessage(bus, id, context.me().name));
    return { messages: messages.map((message) => shown(bus, message, readersOf(bus, message))) };
  },
});

export const search = defineRoute({
  input: searchOperation.input,
  async run(input, context) {
    const { messages } = await searchOperation.run(input, context);
    return { messages: messages.map((message) => shown(context.bus(), message)) };
  },
});

/** Marks the person's own mail in one conversation read, up to the newest message that the page has shown. */
export const read = defineRoute({
  input: v.strictObject({ with: v.string(), through: v.string() }),
  run(input, context) {
    const bus = context.bus();
    const group = input.with.startsWith("#") ? requireGroup(bus, input.with) : undefined;
    const belongs = ({ from, to }: Message, file: string): boolean =>
      group ? exists(groupPath(bus, group.name, "broadcast", file)) : "direct" in to && sameName(from, input.with);
    const wanted = (message: Message, file: string): boolean => message.id <= input.through && belongs(message, file);
    return { read: markRead(bus, context.me().name, group, wanted) };
  },
});
