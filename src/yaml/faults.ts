import { didYouMeanHint, type SourceProblem } from "../messages/source-problem.ts";
import { nearest } from "../messages/suggest.ts";
import { type Localized, words } from "../messages/words.ts";
import type { SourceSpan, YamlScalar } from "./tree.ts";

export type Severity = "error" | "warning";

/** Of each severity, in one file. Nobody reads more, and a guess at what was meant costs a pass over all names. */
const MAX_FAULTS = 100;

export const forExample = (example: string): Localized => words(`for example: ${example}`, `例如：${example}`);

/** Collects what is wrong in one file, so that all of it is told at once. */
export class Faults {
  readonly path: string;
  readonly text: string;
  readonly found: (SourceProblem & { severity: Severity })[] = [];
  readonly #counts = { error: 0, warning: 0 };
  /** An alias brings the same fault again. */
  readonly #seen = new Set<string>();

  constructor(path: string, text: string) {
    this.path = path;
    this.text = text;
  }

  get errors(): number {
    return this.#counts.error;
  }

  isFull(severity: Severity): boolean {
    return this.#counts[severity] >= MAX_FAULTS;
  }

  add(severity: Severity, { at, end }: SourceSpan, what: Localized, cure: Localized): undefined {
    if (this.isFull(severity) || this.#seen.has(`${at} ${what.en}`)) return;
    this.#seen.add(`${at} ${what.en}`);
    this.#counts[severity]++;
    this.found.push({ severity, at, end, what, cure });
  }

  error(span: SourceSpan, what: Localized, cure: Localized): undefined {
    this.add("error", span, what, cure);
  }

  warn(span: SourceSpan, what: Localized, cure: Localized): undefined {
    this.add("warning", span, what, cure);
  }

  /** The name that was likely meant. */
  guess(typed: string, known: Iterable<string>): string | undefined {
    return this.isFull("error") ? undefined : nearest(typed, known);
  }

  /** The cure for a name that is not among the known ones. */
  choose(typed: string, known: Iterable<string>): Localized {
    const names = this.isFull("error") ? [] : [...known];
    const guess = this.guess(typed, names);
    if (guess) return didYouMeanHint(guess);
    if (names.length === 0) return words("there is none to choose from; remove it", "没有可选项，请删除");
    const shown = names.length > 12 ? [...names.slice(0, 12), "…"] : names;
    return words(`use one of: ${shown.join(", ")}`, `可选：${shown.join("、")}`);
  }

  /** Where a part of a scalar's text stands in the file. Quotes and folding shift it, so its occurrences are counted. */
  within(scalar: YamlScalar, { at, end }: SourceSpan): SourceSpan {
    const part = scalar.text.slice(at, end).split("\n")[0];
    if (!part || this.isFull("error")) return scalar;
    const typed = this.text.slice(scalar.at, scalar.end);
    for (const needle of [part, part.split(/["'\\ ]/)[0] || part]) {
      let place = typed.indexOf(needle);
      let earlier = scalar.text.indexOf(needle);
      for (; earlier < at && place >= 0; earlier = scalar.text.indexOf(needle, earlier + 1)) {
        place = typed.indexOf(needle, place + 1);
      }
      if (place >= 0) return { at: scalar.at + place, end: scalar.at + place + part.length };
    }
    return scalar;
  }
}
