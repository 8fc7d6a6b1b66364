import * as v from "valibot";
import type { Message } from "../../bus/mail/message.ts";
import { cut } from "../../text.ts";
import { count } from "../fields.ts";

/** How much of a body a list shows, where results must fit a page. */
const PREVIEW_SIZE = 600;

export const offset = v.optional(count("from next_offset, to continue", 0));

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
export function page<T>(
  items: readonly T[],
  size: number | undefined,
  start = 0,
): { items: T[]; next_offset?: number } {
  if (size === undefined) return { items: items.slice(start) };
  let end = start;
  for (let used = 0; end < items.length; end++) {
    used += JSON.stringify(items[end]).length;
    if (used > size && end > start) break;
  }
  return { items: items.slice(start, end), ...(end < items.length && { next_offset: end }) };
}

/** Messages for a list: whole where there is no limit, else a preview of each. */
export function previews(messages: readonly Message[], pageSize: number | undefined): Message[] {
  return messages.map((message) => clip(message, pageSize && PREVIEW_SIZE));
}
