import { type Localized, words } from "../messages/localization.ts";
import { didYouMeanHint, type SourceProblem } from "../messages/source-problem.ts";
import { nearest } from "../messages/suggest.ts";
import type { SourceSpan, YamlScalar } from "./tree.ts";

export type Severity = "error" | "warning";

/** The limit for each severity. Nobody reads more, and each spelling suggestion costs a pass over all names. */
const MAX_FAULTS = 100;

export const forExample = (example: string): Localized => words(`for example: ${example}`, `例如：${example}`);

export const keyIsIgnored = ({ en, zh }: Localized): Localized =>
  words(`${en}, so the key is ignored`, `${zh}，该键已忽略`);

/** Collects the errors and warnings of one file, so that all of them are reported together. */
export class FaultCollector {
  readonly path: string;
  readonly text: string;
  readonly found: (SourceProblem & { severity: Severity })[] = [];
  readonly #counts = { error: 0, warning: 0 };
  /** Keeps a fault from being reported again for each YAML alias of the faulty node. */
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

  /** Runs `build` on the value of a lenient key. Its errors become warnings, and then there is no result. */
  leniently<T>(build: () => T): T | undefined {
    const from = this.found.length;
    const result = build();
    const errors = this.found.slice(from).filter(({ severity }) => severity === "error");
    for (const fault of errors) Object.assign(fault, { severity: "warning", what: keyIsIgnored(fault.what) });
    this.#counts.error -= errors.length;
    this.#counts.warning += errors.length;
    return errors.length === 0 ? result : undefined;
  }

  guess(typed: string, known: Iterable<string>): string | undefined {
    return this.isFull("error") ? undefined : nearest(typed, known);
  }

  /** The advice for an unknown name: the likely spelling, or else a list of the known names. */
  choose(typed: string, known: Iterable<string>): Localized {
    const names = this.isFull("error") ? [] : [...known];
    const guess = this.guess(typed, names);
    if (guess) return didYouMeanHint(guess);
    if (names.length === 0) return words("there is none to choose from; remove it", "没有可选项，请删除");
    const shown = names.length > 12 ? [...names.slice(0, 12), "…"] : names;
    return words(`use one of: ${shown.join(", ")}`, `可选：${shown.join("、")}`);
  }

  /** Finds a part of a scalar's value in the file. Quotes and folding shift offsets, so occurrences are counted. */
  within(scalar: YamlScalar, { at, end }: SourceSpan): SourceSpan {
    const part = scalar.text.slice(at, end).split("\n")[0];
    if (!part || this.isFull("error")) return scalar;
    const typed = this.text.slice(scalar.at, scalar.end);
    for (const needle of [part, part.split(/["'\\ ]/)[0] || part]) {
      let offset = typed.indexOf(needle);
      let earlier = scalar.text.indexOf(needle);
      for (; earlier < at && offset >= 0; earlier = scalar.text.indexOf(needle, earlier + 1)) {
        offset = typed.indexOf(needle, offset + 1);
      }
      if (offset >= 0) return { at: scalar.at + offset, end: scalar.at + offset + part.length };
    }
    return scalar;
  }
}
