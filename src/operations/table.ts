import width from "fast-string-width";

/** Lines up columns by their width on a terminal, which colour codes, Chinese text and emoji all change. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths = rows.map((row) => row.map((cell) => (/^[ -~]*$/.test(cell) ? cell.length : width(cell))));
  const widest: number[] = [];
  for (const row of widths)
    for (const [column, size] of row.entries()) widest[column] = Math.max(widest[column] ?? 0, size);
  const pad = (cell: string, row: number, column: number): string =>
    widest[column] ? cell + " ".repeat(widest[column] - (widths[row]?.[column] ?? 0) + 2) : "";
  return rows
    .map((cells, row) =>
      cells
        .map((cell, column) => pad(cell, row, column))
        .join("")
        .trimEnd(),
    )
    .join("\n");
}
