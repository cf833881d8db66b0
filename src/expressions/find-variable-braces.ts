// Finds the variables in a text. Prompts hold LaTeX, JSON and other tools' templates, so most braces are not ours.
import type { SourceSpan } from "../messages/source-problem.ts";
import { matchAt, NAME } from "./parse.ts";

/** One `{{ … }}` in a text, which may be a variable of ours or another tool's syntax. */
export interface BracedText extends SourceSpan {
  /** The trimmed text between the braces. `sourceAt` is its offset in the whole text. */
  source: string;
  sourceAt: number;
  /** The name that `source` starts with, or "". */
  name: string;
  /** `ours`: a known variable or quoted text. `unclosed`: a known variable without `}}`. `foreign`: anything else. */
  kind: "ours" | "foreign" | "unclosed";
}

/** The offset of the `}}` that ends an expression, or -1. Braces in quotes do not count. */
function closingOf(text: string, from: number): number {
  let quote = "";
  for (let at = from; at < text.length; at++) {
    const character = text.charAt(at);
    if (quote) {
      if (character === "\\") at++;
      else if (character === quote) quote = "";
    } else if (character === '"' || character === "'") quote = character;
    else if ("{}\\".includes(character)) return text.startsWith("}}", at) ? at : -1;
  }
  return -1;
}

/** Whether the source is a quoted string, alone or before a filter. `{{"key": 1}}` is not: it is JSON. */
const isQuotedText = (source: string): boolean =>
  source.length < 10_000 && /^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*(?:\||$)/s.test(source);

/** Yields each innermost `{{ … }}`, in order and without overlap. Takes time linear in the text. */
export function* findBraces(text: string, isKnown: (name: string) => boolean): Generator<BracedText> {
  for (let at = text.indexOf("{{"); at >= 0; ) {
    while (text[at + 2] === "{") at++;
    const sourceAt = at + 2 + (matchAt(/\s*/y, text, at + 2)?.length ?? 0);
    const name = matchAt(NAME, text, sourceAt) ?? "";
    // A colon after the name is Obsidian's {{date:YYYY-MM-DD}}, even where `date` is an input.
    const known = isKnown(name) && text[sourceAt + name.length] !== ":";
    const upTo = (close: number, kind: BracedText["kind"]): BracedText => {
      return { at, end: close + 2, source: text.slice(sourceAt, close).trimEnd(), sourceAt, name, kind };
    };
    const close = known || /["']/.test(text.charAt(sourceAt)) ? closingOf(text, sourceAt) : -1;
    let braces = close >= 0 ? upTo(close, "ours") : undefined;
    if (!braces || !(known || isQuotedText(braces.source))) {
      const next = sourceAt + (matchAt(/[^{}]*/y, text, sourceAt)?.length ?? 0);
      // An input's name may contain characters that no expression allows, such as a space.
      const whole = known || isKnown(text.slice(sourceAt, next).trimEnd());
      if (text.startsWith("}}", next)) braces = upTo(next, whole ? "ours" : "foreign");
      else braces = known ? { ...upTo(sourceAt, "unclosed"), end: sourceAt + name.length } : undefined;
    }
    if (braces) yield braces;
    at = text.indexOf("{{", braces?.end ?? sourceAt);
  }
}
