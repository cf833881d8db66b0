import { oneLine, printable } from "./text.ts";

/** Longer than any command that someone is told to type. */
const LONGEST_LINE = 600;

const shortLine = (line: string): string =>
  line.length <= LONGEST_LINE
    ? line
    : `${oneLine(line, 200)} ${oneLine([...line.slice(-202)].slice(-200).join(""), 200)}`;

/** As many whole lines as fit, and at least one. */
function fitting(lines: string[], room: number): string[] {
  let left = room;
  return lines.filter((line, at) => {
    left -= line.length + 1;
    return at === 0 || left >= 0;
  });
}

/**
 * Someone else's text within a message of ours, in about `most` characters. It keeps its lines, indented, and loses
 * only whole ones from the middle: findings open with their point, and a program's output closes with it.
 */
export function quoted(text: string, most: number): string {
  const ends = text.length > most * 20 ? `${text.slice(0, most * 10)}\n${text.slice(-most * 10)}` : text;
  const lines = printable(ends)
    .split("\n")
    .flatMap((line) => (line.trim() ? shortLine(line.trimEnd()) : []));
  const first = fitting(lines, most / 2);
  const last = fitting(lines.slice(first.length).reverse(), most - first.join("\n").length).reverse();
  const gap = first.length + last.length < lines.length ? ["…"] : [];
  return [...first, ...gap, ...last].join("\n  ").trim();
}
