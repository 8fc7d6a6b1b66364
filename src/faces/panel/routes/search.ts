import * as v from "valibot";
import { type BoardEntry, readBoard } from "../../../bus/groups/board.ts";
import { readGroups } from "../../../bus/groups/groups.ts";
import type { Bus } from "../../../bus/layout.ts";
import { messagesWith } from "../../../bus/mail/search.ts";
import { isRemote } from "../../../bus/sites/sites.ts";
import { cut } from "../../../text.ts";
import { defineRoute } from "./route.ts";
import { type Shown, shown, withGroupIds } from "./shown.ts";

const HITS = 50;
const CHARACTERS_AROUND = 70;

/** Words, apart from those that quotes keep together. */
function termsOf(text: string): string[] {
  return [...text.matchAll(/"([^"]+)"|\S+/g)].map(([word, quoted]) => (quoted ?? word).toLowerCase());
}

/** The text around the first place of each term, or its start when it has none. */
function excerpt(text: string, terms: readonly string[]): string {
  const folded = text.toLowerCase();
  const spans = terms
    .map((term) => ({ start: folded.indexOf(term), length: term.length }))
    .filter(({ start }) => start >= 0)
    .sort((a, b) => a.start - b.start);
  let [result, end] = ["", 0];
  for (const { start, length } of spans.length > 0 ? spans : [{ start: 0, length: CHARACTERS_AROUND }]) {
    const from = Math.max(end, cut(text, Math.max(0, start - CHARACTERS_AROUND)).length);
    const to = Math.max(from, cut(text, start + length + CHARACTERS_AROUND).length);
    result += (from > end ? "…" : "") + text.slice(from, to);
    end = to;
  }
  return end < text.length ? `${result}…` : result;
}

/** Newest first. */
function boardEntriesWith(bus: Bus, terms: readonly string[]): (BoardEntry & { group: string | undefined })[] {
  const groups = readGroups(bus).groups.flatMap(({ name }) => (isRemote(name) ? [] : name));
  return [undefined, ...groups]
    .flatMap((group) => readBoard(bus, group).entries.map((entry) => ({ ...entry, group })))
    .filter(({ text }) => terms.every((term) => text.toLowerCase().includes(term)))
    .sort((a, b) => ((a.at ?? "") < (b.at ?? "") ? 1 : -1));
}

/** Messages and board entries that have every word. To continue, pass the last message's id, or a count of entries. */
export const search = defineRoute({
  input: v.strictObject({
    text: v.pipe(v.string(), v.maxLength(1_000)),
    before: v.optional(v.string()),
    entries: v.optional(v.number(), HITS),
  }),
  run({ text, before, entries }, context) {
    const [bus, terms] = [context.bus(), termsOf(text)];
    const messages: Shown[] = [];
    for (const message of messagesWith(bus, terms, "", before))
      if (messages.push(shown(bus, { ...message, body: excerpt(message.body, terms) })) > HITS) break;
    const onBoards = boardEntriesWith(bus, terms);
    return {
      terms,
      messages: withGroupIds(bus, messages.slice(0, HITS)),
      moreMessages: messages.length > HITS,
      entries: onBoards.slice(0, entries).map((entry) => ({ ...entry, text: excerpt(entry.text, terms) })),
      moreEntries: onBoards.length > entries,
    };
  },
});
