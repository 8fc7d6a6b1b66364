import { cutTo, width } from "./width.ts";

const GAP = 2;
const NARROWEST = 12;

/** Lines up columns. To fit in `room` it cuts the widest, but never the first. */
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
