// Makes text from agents, programs and users safe to show in a terminal or to paste into a shell.

const ESCAPE_SEQUENCE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: removing them is the point
  /\u001b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\u0007\u001b\n]*(?:\u0007|\u001b\\)?|[ -/]*[0-~])/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: removing them is the point
const CONTROL = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

export const withoutEscapeSequences = (text: string): string => text.replace(ESCAPE_SEQUENCE, "");

/** Without escape sequences, and without control characters other than tab and newline. */
export const printable = (text: string): string => withoutEscapeSequences(text).replace(CONTROL, "");

/** The text on one line of at most `max` characters. */
export function oneLine(text: string, max = 160): string {
  const start = printable(text.slice(0, max * 8));
  const line = [...start.replace(/\s+/g, " ").trim()];
  return line.length > max ? `${line.slice(0, max - 1).join("")}…` : line.join("");
}

/** Quotes text as one word of a POSIX shell, for the commands that a message tells someone to type. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./\u3400-\u9fff-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** JSON that is safe to print: it also escapes the C1 control characters, which `JSON.stringify` leaves as they are. */
export function printableJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}

/** A longer line of a quotation is cut in the middle. A command that someone is told to type is always shorter. */
const MAX_QUOTED_LINE = 600;

const shortLine = (line: string): string =>
  line.length <= MAX_QUOTED_LINE
    ? line
    : `${oneLine(line, 200)} ${oneLine([...line.slice(-202)].slice(-200).join(""), 200)}`;

/** As many whole lines as fit, and at least one. */
function linesThatFit(lines: string[], max: number): string[] {
  let left = max;
  return lines.filter((line, at) => {
    left -= line.length + 1;
    return at === 0 || left >= 0;
  });
}

/** Indents text for quoting, in about `max` characters. The point is at the start or end, so middle lines go first. */
export function quoted(text: string, max: number): string {
  const ends = text.length > max * 20 ? `${text.slice(0, max * 10)}\n${text.slice(-max * 10)}` : text;
  const lines = printable(ends)
    .split("\n")
    .flatMap((line) => (line.trim() ? shortLine(line.trimEnd()) : []));
  const first = linesThatFit(lines, max / 2);
  const last = linesThatFit(lines.slice(first.length).reverse(), max - first.join("\n").length).reverse();
  const gap = first.length + last.length < lines.length ? ["…"] : [];
  return [...first, ...gap, ...last].join("\n  ").trim();
}
