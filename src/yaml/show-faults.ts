// Formats faults as a compiler does: file, line and column, then the source line with carets under the fault.
import { relative } from "node:path";
import type { Language } from "../core/workflow.ts";
import { printable } from "../messages/escape-and-quote.ts";
import { joinWords, type Localized, words } from "../messages/localization.ts";
import type { ProblemAndCure } from "../messages/source-problem.ts";
import type { FaultCollector, Severity } from "./fault-collector.ts";

/** An error or warning in a YAML file, with its line and column, ready to be shown. */
export interface LocatedFault extends ProblemAndCure {
  severity: Severity;
  file: string;
  /** Lines and columns start at 1. A column counts characters. */
  line: number;
  column: number;
  /** The line, or the part of a long one around the fault. */
  excerpt: string;
  /** Spaces and carets that point at the fault when printed under the excerpt. Empty if the file could not be read. */
  marker: string;
}

const visible = (text: string): string => printable(text.replaceAll("\t", "→"));

function locateInFile({ path, text, found }: FaultCollector, width: (text: string) => number): LocatedFault[] {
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

export async function locateFaults(files: readonly FaultCollector[]): Promise<LocatedFault[]> {
  const faulty = files.filter(({ found }) => found.length > 0);
  const wide = faulty.some(({ text }) => /[^\t\n -~]/.test(text));
  const width = wide ? (await import("string-width")).default : (text: string) => text.length;
  return faulty.flatMap((faults) => locateInFile(faults, width));
}

/** The path relative to the current folder if the file lies under it, and else unchanged. */
export function shownPath(path: string): string {
  const near = relative(".", path);
  return near.startsWith("..") ? path : near;
}

/** Fits a message on one line. It may quote the user's text, which can be long or hold line ends. */
function shorten(message: string): string {
  const line = message.length > 700 ? `${message.slice(0, 400)}…${message.slice(-200)}` : message;
  return line.replaceAll("\n", "⏎");
}

export function showFault({ severity, file, line, column, what, cure, excerpt, marker }: LocatedFault): Localized {
  if (!marker) return joinWords([what, cure], "\n");
  const label = severity === "warning" ? words("warning: ", "警告：") : words("", "");
  const shown = (language: Language): string =>
    [
      `${shownPath(file)}:${line}:${column}  ${label[language]}${shorten(what[language])}`,
      `  ${line} | ${excerpt}`.trimEnd(),
      `  ${" ".repeat(String(line).length)} | ${marker} ${shorten(cure[language])}`,
    ].join("\n");
  return words(shown("en"), shown("zh"));
}

export const showFaults = (faults: readonly LocatedFault[]): Localized => joinWords(faults.map(showFault), "\n\n");
