// Text by its width on a terminal, which colour codes, Chinese text and emoji all change.

import stringWidth from "fast-string-width";
import type { View } from "./view.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
const COLOUR_OR_CHARACTER = /\u001b\[\d+m|./gsu;

export function width(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

/** Keeps every colour code, so that none is left open. */
export function cutTo(cell: string, size: number): string {
  let left = size;
  return cell.replace(COLOUR_OR_CHARACTER, (piece) => {
    if (piece.startsWith("\u001b")) return piece;
    if (left <= 0) return "";
    const fits = width(piece) < left;
    left = fits ? left - width(piece) : 0;
    return fits ? piece : "…";
  });
}

/** Breaks a line after a space where it can, and drops no character. */
export function wrap(line: string, columns: number): string[] {
  const lines: string[] = [];
  let [current, used] = ["", 0];
  for (const word of line.split(/(?<= )/)) {
    const pieces = width(word) > columns ? (word.match(COLOUR_OR_CHARACTER) ?? []) : [word];
    for (const piece of pieces) {
      if (current && used + width(piece) > columns) {
        lines.push(current);
        [current, used] = ["", 0];
      }
      current += piece;
      used += width(piece);
    }
  }
  return [...lines, current];
}

/** How many rows of the terminal these lines take, once it has wrapped them. */
export function heightOf(lines: readonly string[], view: View): number {
  return lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(width(line) / view.columns())), 0);
}
