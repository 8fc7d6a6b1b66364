import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { requireGroup } from "../../../bus/groups/groups.ts";
import { readersOf, requireMessage, threadOf } from "../../../bus/mail/history.ts";
import type { Message } from "../../../bus/mail/message.ts";
import { sameName } from "../../../bus/participants/names.ts";
import { markRead } from "../../../bus/participants/person.ts";
import { type Conversation, directConversation, groupConversation, numberOf, stretchOf } from "../conversation.ts";
import { defineRoute, type PanelContext } from "./route.ts";
import { groupWith, shown, withGroupIds } from "./shown.ts";

const PAGE = 30;
const SEARCH_WAIT_MS = 100;

/** `#group`, or a participant and (unless it is the person) the other one. */
const room = { with: v.string(), and: v.optional(v.string()) };
type Room = v.InferOutput<v.ObjectSchema<typeof room, undefined>>;

/** Of a direct conversation, `reach` messages from before the panel started are looked for, for at most `waitMs`. */
async function open(room: Room, context: PanelContext, reach: number, waitMs?: number): Promise<Conversation> {
  const [bus, { activity }] = [context.bus(), context];
  if (room.with.startsWith("#")) return groupConversation(bus, requireGroup(bus, room.with));
  const names = [room.with, room.and ?? context.me().name] as const;
  const reached = activity.reachBack(...names, reach);
  await (waitMs === undefined ? reached : Promise.race([reached, sleep(waitMs)]));
  return directConversation(bus, activity.pair(...names));
}

export const history = defineRoute({
  input: v.strictObject({
    ...room,
    before: v.optional(v.pipe(v.number(), v.safeInteger())),
    count: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(1), v.maxValue(500)), PAGE),
  }),
  async run({ before, count, ...input }, context) {
    const [bus, me] = [context.bus(), context.me().name];
    // The page asks for the newest messages again at every change, so those need not wait for a long search.
    const waitMs = before === undefined ? SEARCH_WAIT_MS : undefined;
    const conversation = await open(input, context, count + 2 - Math.min(before ?? 1, 1), waitMs);
    const { messages, ...stretch } = stretchOf(conversation, count, before);
    // Only these two show who has read them.
    const withReceipt = [messages.at(-1), messages.findLast(({ from }) => from === me)];
    return {
      ...stretch,
      messages: messages.map((each) => shown(bus, each, withReceipt.includes(each) ? readersOf(bus, each) : [])),
    };
  },
});

/** The number of a message in its conversation. It has none when the log no longer reaches back to it. */
export const locate = defineRoute({
  input: v.strictObject({ ...room, id: v.string() }),
  async run({ id, ...input }, context) {
    for (let reach = PAGE; ; reach *= 4) {
      const conversation = await open(input, context, reach);
      const number = numberOf(conversation, id);
      if (number !== undefined || !conversation.has(1 - reach)) return { number };
    }
  },
});

export const thread = defineRoute({
  input: v.strictObject({ id: v.string() }),
  run({ id }, context) {
    const bus = context.bus();
    const messages = threadOf(bus, requireMessage(bus, id, context.me().name));
    return {
      messages: withGroupIds(
        bus,
        messages.map((message) => shown(bus, message, readersOf(bus, message))),
      ),
    };
  },
});

/** Marks the person's own mail in one conversation read, up to the newest message that the page has shown. */
export const read = defineRoute({
  input: v.strictObject({ with: v.string(), through: v.string() }),
  run(input, context) {
    const bus = context.bus();
    const group = input.with.startsWith("#") ? requireGroup(bus, input.with) : undefined;
    const belongs = ({ from, to }: Message, file: string): boolean =>
      group ? !!groupWith(bus, [group], file) : "direct" in to && sameName(from, input.with);
    const wanted = (message: Message, file: string): boolean => message.id <= input.through && belongs(message, file);
    return { read: markRead(bus, context.me().name, group, wanted) };
  },
});
