// Parses git's diff into files and lines.

export interface PatchLine {
  kind: "added" | "removed" | "same" | "heading";
  text: string;
  /** The line's numbers in the old file and in the new. */
  before?: number;
  after?: number;
}

export interface FilePatch {
  name: string;
  lines: PatchLine[];
  added: number;
  removed: number;
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** Git writes quotes, backslashes and control characters in a name as C does. */
const unescaped = (name: string): string =>
  name.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
  );

/** A name may itself hold " b/", so the header is split where both halves are equal. A renamed file is named by its "rename to" line. */
function nameOf(head: string, rest: string[]): string {
  const renamed = rest.find((line) => line.startsWith("rename to "))?.slice("rename to ".length);
  return /^diff --git ("?)a\/(.*)\1 \1b\/\2\1$/.exec(head)?.[2] ?? renamed?.replace(/^"(.*)"$/, "$1") ?? head;
}

function fileOf(text: string): FilePatch {
  const [head = "", ...rest] = text.replace(/\n+$/, "").split("\n");
  const file: FilePatch = { name: unescaped(nameOf(head, rest)), lines: [], added: 0, removed: 0 };
  let [before, after, inHunks] = [0, 0, false];
  for (const line of rest) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after, inHunks] = [Number(hunk[1]), Number(hunk[2]), true];
    const [sign, text] = [inHunks ? line[0] : "", line.slice(1)];
    if (sign === "+") file.lines.push({ kind: "added", text, after: after++ });
    else if (sign === "-") file.lines.push({ kind: "removed", text, before: before++ });
    else if (sign === " ") file.lines.push({ kind: "same", text, before: before++, after: after++ });
    else if (!/^(index|---|\+\+\+) /.test(line)) file.lines.push({ kind: "heading", text: line });
    if (sign === "+") file.added += 1;
    if (sign === "-") file.removed += 1;
  }
  return file;
}

/** `notes` are what the engine says before the files. What it says about a cut is dropped, since the page loads the rest. */
export function readPatch(diff: string): { files: FilePatch[]; notes: string[] } {
  const parts = diff
    .split(/^(?=diff --git |\[wfe: )/m)
    .filter((part) => part.trim() && !/^\[wfe: (this|the rest of this file's) diff is cut/.test(part));
  const isFile = (part: string): boolean => part.startsWith("diff --git ");
  return { files: parts.filter(isFile).map(fileOf), notes: parts.filter((part) => !isFile(part)) };
}
