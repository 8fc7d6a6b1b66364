import * as v from "valibot";
import { type BoardEntry, type OpenBoard, openBoard, writeBoard } from "../../bus/groups/board.ts";
import { sameName } from "../../bus/participants/names.ts";
import { requireSpeaker } from "../../bus/participants/participants.ts";
import { isPerson } from "../../bus/participants/person.ts";
import { oneLine } from "../../text.ts";
import { text } from "../fields.ts";
import { defineOperation, defineTool } from "../operation.ts";
import { requireCallerMay } from "../participants/who-may.ts";
import { speakerOrPerson } from "../tasks/caller.ts";
import { fitText, offset, page } from "../text/paging.ts";
import { age, next, quoted } from "../text/view.ts";

function* matching(entries: Iterable<BoardEntry>, kind?: string, from?: string): Generator<BoardEntry> {
  const matches = (wanted: string | undefined, value: string | null): boolean =>
    wanted === undefined || sameName(wanted, value ?? "");
  for (const entry of entries) if (matches(kind, entry.kind) && matches(from, entry.from)) yield entry;
}

export const board = defineOperation({
  summary: "Read a board of conclusions, or add to it",
  examples: [
    "board",
    'board -m "Releases are cut from main"',
    'board pipeline -m "The format is OverlayDoc v1" --kind decision',
  ],
  input: v.strictObject({
    group: v.optional(text("a group; without one, the bus's own board")),
    message: v.optional(text("the entry to add; - reads standard input", { short: "m", value: "TEXT", stdin: true })),
    kind: v.optional(text("such as decision, fact or todo; without -m, show only these", { value: "KIND" })),
    from: v.optional(text("the member who writes; without -m, show only theirs", { value: "NAME" })),
  }),
  positionals: ["group"],
  run({ group, message, kind, from }, context): OpenBoard {
    const bus = context.bus();
    if (message !== undefined) {
      const writer = from === undefined ? speakerOrPerson(context).name : requireSpeaker(bus, from);
      if (from !== undefined && isPerson(bus, writer)) requireCallerMay(context, "speak-as-person");
      const written = writeBoard(bus, group, writer, message, kind);
      return { group: written.group, entries: [written.entry] };
    }
    const whole = openBoard(bus, group);
    return { ...whole, entries: matching(whole.entries, kind, from) };
  },
  *render({ group, entries }, view, { message }) {
    const whose = group === null ? "this bus" : `#${group}`;
    yield message === undefined ? view.bold(`Board of ${whose}`) : `${view.good("✓")} Added to the board of ${whose}`;
    let isEmpty = true;
    for (const { at, from, kind, text } of entries) {
      isEmpty = false;
      yield `${view.name(oneLine(from ?? "(by hand)"))} ${view.dim(`[${oneLine(kind)}] ${age(at)}`)}\n${quoted(view, text)}`;
    }
    if (isEmpty) yield next(view, "No entries. To add one", `board ${group === null ? "" : `${group} `}-m "…"`);
  },
});

/** An entry longer than a page comes as several, so that all of it can be read. */
function* pieces(entries: Iterable<BoardEntry>, size: number): Generator<BoardEntry & { continued?: true }> {
  for (const entry of entries)
    for (let start = 0; start === 0 || start < entry.text.length; ) {
      const text = fitText(entry.text.slice(start, start + size + 1), size);
      yield { ...entry, text, ...(start > 0 && { continued: true }) };
      start += text.length || 1;
    }
}

export const readBoardTool = defineTool({
  name: "read_board",
  description: "Read the bus's or a group's conclusions. Look here before you ask.",
  effect: "reads",
  input: v.strictObject({ group: v.optional(v.string()), offset }),
  keeps: ["entries"],
  quotesPeers: true,
  async run({ group, offset }, context) {
    const { pageSize = Number.POSITIVE_INFINITY } = context;
    const whole = await board.run({ group }, context);
    const { items, next_offset } = page(pieces(whole.entries, pageSize), pageSize, offset);
    return { group: whole.group, entries: items, next_offset };
  },
});

export const writeBoardTool = defineTool({
  name: "write_board",
  description: "Add a conclusion to the bus's or a group's board, for later sessions. Entries are never removed.",
  effect: "adds",
  input: v.strictObject({
    group: v.optional(v.string()),
    text: v.string(),
    kind: v.optional(text("decision, fact, todo or note")),
  }),
  async run({ group, text, kind }, context) {
    const written = await board.run({ group, message: text, kind }, context);
    return { ...written, entries: [...written.entries].map(({ at, kind }) => ({ at, kind })) };
  },
});
