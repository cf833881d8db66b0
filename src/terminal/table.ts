import { type StyledLine, type StyledSpan, span } from "./styled-text.ts";
import { widthOf } from "./width.ts";

/** Lines the cells up, two spaces apart. An empty column takes no space. `right` lists the columns to align right. */
export function table(rows: StyledSpan[][], right: number[] = []): StyledLine[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, { text }] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, widthOf(text));
  return rows.map((row) =>
    row.flatMap((cell, at) => {
      const width = widths[at] ?? 0;
      if (width === 0) return [];
      const gap = span(" ".repeat(width - widthOf(cell.text)));
      return [span(at ? "  " : ""), ...(right.includes(at) ? [gap, cell] : [cell, gap])];
    }),
  );
}
