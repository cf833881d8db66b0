// Keeps other people's text harmless in a terminal and in a shell.

const ESCAPE_SEQUENCE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: removing them is the point
  /\u001b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\u0007\u001b\n]*(?:\u0007|\u001b\\)?|[ -/]*[0-~])/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: removing them is the point
const CONTROL = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Without escape sequences, and without control characters other than tab and newline. */
export const printable = (text: string): string => text.replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");

/** The text on one line of at most `most` characters. */
export function oneLine(text: string, most = 160): string {
  const line = [
    ...printable(text.slice(0, most * 8))
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return line.length > most ? `${line.slice(0, most - 1).join("")}…` : line.join("");
}

/** One word for a POSIX shell, for commands that we tell someone to type. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./\u3400-\u9fff-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** JSON that a terminal cannot take for commands: `JSON.stringify` leaves the C1 controls as they are. */
export function printableJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}
