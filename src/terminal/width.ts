// Text measured in a terminal's cells, of which a Chinese character takes two.
import stringWidth from "string-width";

const ASCII = /^[ -~]*$/;
/** Latin words stay whole; Chinese breaks anywhere but before its closing punctuation. */
const WORD =
  /\s+|[\u2e80-\u9fff\uff00-\uffef][，。、；：！？）」』》]*|[^\s\u2e80-\u9fff\uff00-\uffef]+[，。、；：！？）」』》]*/g;

const segmenter = new Intl.Segmenter();
/** A cache of widths: the library builds a large regular expression for every character, which is too slow for ten frames a second. */
const cachedWidths = new Map<string, number>();

function* characters(text: string): Generator<[character: string, cells: number]> {
  for (const { segment } of segmenter.segment(text)) {
    if (!cachedWidths.has(segment)) cachedWidths.set(segment, stringWidth(segment));
    yield [segment, cachedWidths.get(segment) as number];
  }
}

export function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  let width = 0;
  for (const [, cells] of characters(text)) width += cells;
  return width;
}

/** As many of the first characters as fit. */
function takeFitting(all: Iterable<[character: string, cells: number]>, width: number): string[] {
  const kept: string[] = [];
  let remaining = width;
  for (const [character, cells] of all) {
    remaining -= cells;
    if (remaining < 0) break;
    kept.push(character);
  }
  return kept;
}

const startOf = (text: string, width: number): string => takeFitting(characters(text), width).join("");

export function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  return width < 1 ? "" : `${startOf(text, width - 1)}…`;
}

/** Like `cut`, but cuts off the start, for a text whose end matters more. */
export function cutStart(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const kept = takeFitting([...characters(text)].reverse(), width - 1);
  return `…${kept.reverse().join("")}`;
}

function wrapLine(text: string, width: number): string[] {
  const lines: string[] = [];
  let [line, used] = ["", 0];
  for (let word of text.match(WORD) ?? []) {
    if (used + widthOf(word) > width && line.trim()) {
      lines.push(line.trimEnd());
      [line, used] = ["", 0];
      if (!word.trim()) continue;
    }
    line += word;
    used += widthOf(word);
    for (; used > width; used = widthOf(line)) {
      word = startOf(line, width) || line;
      lines.push(word);
      line = line.slice(word.length);
    }
  }
  return line || lines.length === 0 ? [...lines, line.trimEnd()] : lines;
}

/** The lines of a printable text, none wider than `width`, which may be infinite. */
export function wrap(text: string, width: number): string[] {
  const lines = text.split("\n");
  if (!Number.isFinite(width)) return lines;
  return lines.flatMap((line) => wrapLine(line.replaceAll("\t", "  "), Math.max(2, width)));
}
