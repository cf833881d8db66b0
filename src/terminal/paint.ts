// Lines with colours. Text is made printable here, so the only escape codes that leave are ours.
import { isatty } from "node:tty";
import { writeStream } from "../files/streams.ts";
import { printable } from "../messages/text.ts";
import { cut, widthOf, wrap } from "./width.ts";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 };

export type Style = keyof typeof CODES;

export interface Span {
  text: string;
  style?: Style;
}

export type Line = Span[];

/** Where lines go. A pipe is infinitely wide, and has no colours. */
export interface Surface {
  columns: number;
  colours: boolean;
}

export const span = (text: string, style?: Style): Span => ({ text: printable(text), style });

export const widthOfLine = (line: Line): number => line.reduce((sum, { text }) => sum + widthOf(text), 0);

export function surfaceOf(descriptor: 1 | 2): Surface {
  if (!isatty(descriptor)) return { columns: Number.POSITIVE_INFINITY, colours: false };
  const { columns } = descriptor === 1 ? process.stdout : process.stderr;
  return { columns: columns || 80, colours: !process.env.NO_COLOR && process.env.TERM !== "dumb" };
}

export function fitted(line: Line, width: number): Line {
  if (!Number.isFinite(width) || widthOfLine(line) <= width) return line;
  const kept: Line = [];
  let room = width;
  for (const { text, style } of line) {
    if (widthOf(text) >= room) return [...kept, { text: cut(`${text} `, room), style }];
    kept.push({ text, style });
    room -= widthOf(text);
  }
  return kept;
}

export const paint = (line: Line, colours: boolean): string =>
  line.map(({ text, style }) => (colours && style && text ? `\u001b[${CODES[style]}m${text}\u001b[0m` : text)).join("");

/** The parts that have text, with a dot between them. */
export const dotted = (parts: (Span | undefined)[]): Line =>
  parts
    .filter((part): part is Span => Boolean(part?.text))
    .flatMap((part, at) => (at ? [span(" · ", "dim"), part] : part));

interface Paragraph {
  indent: number;
  columns: number;
  style?: Style;
  /** Lines beyond these give way to an ellipsis. */
  most?: number;
}

export function paragraph(
  text: string,
  { indent, columns, style, most = Number.POSITIVE_INFINITY }: Paragraph,
): Line[] {
  const start = text.slice(0, most * 400);
  const lines = wrap(printable(start).trimEnd(), columns - indent);
  const shown = lines.slice(0, most).map((line) => [span(line && " ".repeat(indent) + line, style)]);
  const isCut = lines.length > most || start.length < text.length;
  return isCut ? [...shown, [span(`${" ".repeat(indent)}…`, "dim")]] : shown;
}

export function printLines(lines: Line[], { colours }: Surface): void {
  writeStream(1, lines.map((line) => `${paint(line, colours).trimEnd()}\n`).join(""));
}
