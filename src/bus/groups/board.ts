import { textLines } from "../../disk/lines.ts";
import { withLock } from "../../disk/lock.ts";
import type { Owner } from "../../disk/owner.ts";
import { replace } from "../../disk/publish.ts";
import { readText } from "../../disk/read.ts";
import { BusError } from "../../errors.ts";
import { oneLine, printable, shorten } from "../../text.ts";
import { type Bus, busPath, groupPath } from "../layout.ts";
import { logEvents } from "../log.ts";
import { checkBody } from "../mail/message.ts";
import { requireLocal } from "../sites/sites.ts";
import { requireGroup, requireMember, withGroup } from "./groups.ts";

/** `at` and `from` are null for a line that a person added by hand. */
export interface BoardEntry {
  at: string | null;
  from: string | null;
  kind: string;
  text: string;
}

export interface Board {
  /** Null for the bus's own board. */
  group: string | null;
  entries: BoardEntry[];
}

const MAX_BOARD_BYTES = 60 * 1024 * 1024;
const ENTRY = /^[-*]\s(\S+)\s·\s\*\*([^*\s]+)\*\*\s·\s([^—]*)\s—(?:\s|$)/;
const INDENT = "  ";

/** Its entries are read as they are asked for, once, so that a large board is never in memory whole. */
export interface OpenBoard {
  group: string | null;
  entries: Iterable<BoardEntry>;
}

function boardPath(bus: Bus, group: string | null): string {
  return group === null ? busPath(bus, "board.md") : groupPath(bus, group, "board.md");
}

/** With no group, the bus's own board. */
export function openBoard(bus: Bus, typed: string | undefined): OpenBoard {
  const group = typed === undefined ? null : requireGroup(bus, requireLocal(typed, "use its board")).name;
  return { group, entries: parseBoard(textLines(boardPath(bus, group))) };
}

export function readBoard(bus: Bus, typed: string | undefined): Board {
  return wholeBoard(openBoard(bus, typed));
}

export function wholeBoard(board: OpenBoard): Board {
  return { ...board, entries: [...board.entries] };
}

export function* parseBoard(lines: Iterable<string>): Generator<BoardEntry> {
  let last: BoardEntry | undefined;
  let titled = false;
  for (const line of lines) {
    const [head, at = null, from = null, kind = "note"] = ENTRY.exec(line) ?? [];
    if (last && line.startsWith(INDENT)) last.text += `\n${line.slice(INDENT.length)}`;
    else if (!last && !titled && line.startsWith("# ")) titled = true;
    else if (head || (line.trim() && !/^<!--.*-->$/.test(line.trim()))) {
      if (last) yield { ...last, text: last.text.trim() };
      last = { at, from, kind, text: head ? line.slice(head.length) : line.replace(/^[-*] /, "") };
    }
  }
  if (last) yield { ...last, text: last.text.trim() };
}

/** Further lines of the text are indented, so that none can pass for an entry of its own. */
export function formatEntry({ at, from, kind, text }: BoardEntry): string {
  return `- ${at} · **${from}** · ${kind} — ${text.replaceAll("\n", `\n${INDENT}`)}\n`;
}

/** Adds an entry. Nothing removes or changes one. */
export function writeBoard(
  bus: Bus,
  typed: string | undefined,
  from: string,
  typedText: string,
  typedKind = "note",
): { group: string | null; entry: BoardEntry } {
  const text = printable(checkBody(typedText)).trim();
  if (!text)
    throw new BusError("invalid_input", "The board entry is blank. Write the conclusion that others should know.");
  const kind = oneLine(shorten(typedKind.trim(), 100)).replaceAll("—", "-") || "note";
  const add = (group: string | null, owner: Owner): { group: string | null; entry: BoardEntry } => {
    const path = boardPath(bus, group);
    const entry = { at: new Date().toISOString(), from, kind, text };
    // Rewritten whole, not appended to: a person may have saved it as UTF-16 or with no last line end.
    const before = readText(path) || `# ${group ?? oneLine(bus.name)}\n\n`;
    const after = `${before}${before.endsWith("\n") ? "" : "\n"}${formatEntry(entry)}`;
    if (Buffer.byteLength(after) > MAX_BOARD_BYTES)
      throw new BusError("too_large", `The board is full at 60 MiB. Move its older part out of ${path}.`);
    replace(bus.disk, path, after, owner.stage());
    logEvents(bus, [{ op: "board", group: group ?? undefined, from, kind }]);
    return { group, entry };
  };
  if (typed === undefined) return withLock(bus.disk, "board", (owner) => add(null, owner));
  return withGroup(bus, requireLocal(typed, "use its board"), (group, owner) => {
    requireMember(group, from);
    return add(group.name, owner);
  });
}
