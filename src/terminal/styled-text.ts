// Lines with colours. Text is made printable here, so the only escape codes that get printed are ours.
import { isatty } from "node:tty";
import { writeStream } from "../files/streams.ts";
import { printable } from "../messages/escape-and-quote.ts";
import { cut, widthOf, wrap } from "./width.ts";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 };

export type TextStyle = keyof typeof CODES;

export interface StyledSpan {
  text: string;
  style?: TextStyle;
}

export type StyledLine = StyledSpan[];

/** What stdout or stderr can show. A pipe counts as infinitely wide and has no colours. */
export interface OutputCapabilities {
  columns: number;
  colours: boolean;
}

export const span = (text: string, style?: TextStyle): StyledSpan => ({ text: printable(text), style });

export const widthOfLine = (line: StyledLine): number => line.reduce((sum, { text }) => sum + widthOf(text), 0);

export function capabilitiesOf(descriptor: 1 | 2): OutputCapabilities {
  if (!isatty(descriptor)) return { columns: Number.POSITIVE_INFINITY, colours: false };
  const { columns } = descriptor === 1 ? process.stdout : process.stderr;
  return { columns: columns || 80, colours: !process.env.NO_COLOR && process.env.TERM !== "dumb" };
}

/** Cuts the line to `width` terminal cells, with an ellipsis. */
export function fitted(line: StyledLine, width: number): StyledLine {
  if (!Number.isFinite(width) || widthOfLine(line) <= width) return line;
  const kept: StyledLine = [];
  let remaining = width;
  for (const { text, style } of line) {
    if (widthOf(text) >= remaining) return [...kept, { text: cut(`${text} `, remaining), style }];
    kept.push({ text, style });
    remaining -= widthOf(text);
  }
  return kept;
}

export const paint = (line: StyledLine, colours: boolean): string =>
  line.map(({ text, style }) => (colours && style && text ? `\u001b[${CODES[style]}m${text}\u001b[0m` : text)).join("");

/** Joins the parts that have text with " · ". */
export const dotted = (parts: (StyledSpan | undefined)[]): StyledLine =>
  parts
    .filter((part): part is StyledSpan => Boolean(part?.text))
    .flatMap((part, at) => (at ? [span(" · ", "dim"), part] : part));

interface ParagraphOptions {
  indent: number;
  columns: number;
  style?: TextStyle;
  /** Further lines are replaced by an ellipsis. */
  maxLines?: number;
}

export function paragraph(text: string, options: ParagraphOptions): StyledLine[] {
  const { indent, columns, style, maxLines = Number.POSITIVE_INFINITY } = options;
  const start = text.slice(0, maxLines * 400);
  const lines = wrap(printable(start).trimEnd(), columns - indent);
  const shown = lines.slice(0, maxLines).map((line) => [span(line && " ".repeat(indent) + line, style)]);
  const isCut = lines.length > maxLines || start.length < text.length;
  return isCut ? [...shown, [span(`${" ".repeat(indent)}…`, "dim")]] : shown;
}

export function printLines(lines: StyledLine[], { colours }: OutputCapabilities): void {
  writeStream(1, lines.map((line) => `${paint(line, colours).trimEnd()}\n`).join(""));
}
