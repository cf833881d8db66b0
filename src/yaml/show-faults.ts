import { relative } from "node:path";
import type { Language } from "../core/workflow.ts";
import { printable } from "../messages/text.ts";
import { type Localized, words } from "../messages/words.ts";
import type { Faults, Severity } from "./faults.ts";

export interface Fault {
  severity: Severity;
  file: string;
  /** Both from 1. A column counts characters. */
  line: number;
  column: number;
  what: Localized;
  cure: Localized;
  /** The line, or the part of a long one around the fault. */
  excerpt: string;
  /** Spaces and carets that mark the fault when set under the excerpt in a terminal. None if the file is unread. */
  marker: string;
}

type Width = (text: string) => number;

const visible = (text: string): string => printable(text.replaceAll("\t", "→"));

function located({ path, text, found }: Faults, width: Width): Fault[] {
  let [line, start] = [1, 0];
  return found
    .toSorted((a, b) => a.at - b.at)
    .map(({ severity, at, end, what, cure }) => {
      let stop = text.indexOf("\n", start);
      for (; stop >= 0 && stop < at; stop = text.indexOf("\n", start)) [line, start] = [line + 1, stop + 1];
      if (stop < 0) stop = text.length;
      const [from, to] = [at - start > 90 ? at - 50 : start, Math.min(stop, at + 80)];
      const before = `${from > start ? "…" : ""}${visible(text.slice(from, at))}`;
      const excerpt = `${before}${visible(text.slice(at, to))}${to < stop ? "…" : ""}`.trimEnd();
      const carets = Math.max(1, width(visible(text.slice(at, Math.min(end, to))).trimEnd()));
      const column = text.slice(start, at).replace(/[\udc00-\udfff]/g, "").length + 1;
      const marker = " ".repeat(width(before)) + "^".repeat(carets);
      return { severity, file: path, line, column, what, cure, excerpt, marker };
    });
}

/** The faults with their lines and columns, file by file, from the top. */
export async function locate(files: readonly Faults[]): Promise<Fault[]> {
  const faulty = files.filter(({ found }) => found.length > 0);
  const wide = faulty.some(({ text }) => /[^\t\n -~]/.test(text));
  const width: Width = wide ? (await import("string-width")).default : (text) => text.length;
  return faulty.flatMap((faults) => located(faults, width));
}

/** Short where the file lies under the current folder. */
export function shownPath(path: string): string {
  const near = relative(".", path);
  return near.startsWith("..") ? path : near;
}

/** A message quotes the user's text, which may be long or hold line ends. */
function brief(message: string): string {
  const line = message.length > 700 ? `${message.slice(0, 400)}…${message.slice(-200)}` : message;
  return line.replaceAll("\n", "⏎");
}

export function showFault({ severity, file, line, column, what, cure, excerpt, marker }: Fault): Localized {
  if (!marker) return words(`${what.en}\n${cure.en}`, `${what.zh}\n${cure.zh}`);
  const label = severity === "warning" ? words("warning: ", "警告：") : words("", "");
  const shown = (language: Language): string =>
    [
      `${shownPath(file)}:${line}:${column}  ${label[language]}${brief(what[language])}`,
      `  ${line} | ${excerpt}`.trimEnd(),
      `  ${" ".repeat(String(line).length)} | ${marker} ${brief(cure[language])}`,
    ].join("\n");
  return words(shown("en"), shown("zh"));
}

export function showFaults(faults: readonly Fault[]): Localized {
  const all = faults.map(showFault);
  return words(all.map(({ en }) => en).join("\n\n"), all.map(({ zh }) => zh).join("\n\n"));
}
