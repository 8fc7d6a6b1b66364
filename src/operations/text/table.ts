import stringWidth from "fast-string-width";
import type { View } from "./view.ts";

const GAP = 2;
const NARROWEST = 12;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
const COLOUR_OR_CHARACTER = /\u001b\[\d+m|./gsu;

function width(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

/**
 * Lines up columns by their width on a terminal, which colour codes, Chinese text and emoji all change.
 * To fit in `room` it cuts the widest, but never the first.
 */
export function table(rows: readonly (readonly string[])[], room = Number.POSITIVE_INFINITY): string {
  const widest: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widest[column] = Math.max(widest[column] ?? 0, width(cell));
  for (let excess = widest.reduce((sum, size) => sum + (size && size + GAP), -GAP) - room; excess > 0; excess--) {
    const most = Math.max(...widest.slice(1));
    if (most > NARROWEST) widest[widest.lastIndexOf(most)] = most - 1;
  }
  const pad = (cell: string, column: number): string => {
    const size = widest[column] ?? 0;
    const shown = width(cell) > size ? cutTo(cell, size) : cell;
    return size ? shown + " ".repeat(Math.max(0, size - width(shown)) + GAP) : "";
  };
  return rows.map((cells) => cells.map(pad).join("").trimEnd()).join("\n");
}

/** Keeps every colour code, so that none is left open. */
function cutTo(cell: string, size: number): string {
  let left = size;
  return cell.replace(COLOUR_OR_CHARACTER, (piece) => {
    if (piece.startsWith("\u001b")) return piece;
    if (left <= 0) return "";
    const fits = width(piece) < left;
    left = fits ? left - width(piece) : 0;
    return fits ? piece : "…";
  });
}

/** How many rows of the terminal these lines take, once it has wrapped them. */
export function heightOf(lines: readonly string[], view: View): number {
  return lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(width(line) / view.columns())), 0);
}
