import * as v from "valibot";
import type { Message } from "../../bus/mail/message.ts";
import { cut } from "../../text.ts";
import { count } from "../fields.ts";

/** How much of a body a list shows, where results must fit a page. */
const PREVIEW_SIZE = 600;

export const offset = v.optional(count("next_offset", 0));

/** The longest start of `text` whose JSON fits in `size` characters. Never empty, so that pages always advance. */
export function fitText(text: string, size: number): string {
  let part = cut(text, Math.max(size, 2));
  while (part.length > 4 && JSON.stringify(part).length > size + 2) part = cut(part, Math.floor(part.length * 0.8));
  return part;
}

/** A message whose body, from `start` on, is cut to `size`, with a note on how to get the rest. */
export function clip(message: Message, size: number | undefined, start = 0): Message & { body_cut?: string } {
  if (size === undefined && start === 0) return message;
  const rest = message.body.slice(start);
  const body = size === undefined ? rest : fitText(rest, size);
  if (body.length === rest.length) return { ...message, body };
  const call = JSON.stringify({ id: message.id, offset: start + body.length });
  return { ...message, body, body_cut: `${rest.length - body.length} more characters: call show with ${call}` };
}

/** The items from `start` on that fit in `size` characters, and at least one. */
export function page<T>(all: Iterable<T>, size: number | undefined, start = 0): { items: T[]; next_offset?: number } {
  const items: T[] = [];
  let [position, used] = [0, 0];
  for (const item of all) {
    if (position++ < start) continue;
    if (size !== undefined) used += JSON.stringify(item).length;
    if (used > (size ?? 0) && items.length > 0) return { items, next_offset: position - 1 };
    items.push(item);
  }
  return { items };
}

/** Messages for a list: whole where there is no limit, else a preview of each. */
export function previews(messages: readonly Message[], pageSize: number | undefined): Message[] {
  return messages.map((message) => clip(message, pageSize && PREVIEW_SIZE));
}
