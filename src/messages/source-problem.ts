// What the readers of YAML and of expressions both report: a problem at a position in a text.
import { type Localized, words } from "./localization.ts";

/** A range of characters in a text, from `at` up to but not including `end`. */
export interface SourceSpan {
  at: number;
  end: number;
}

/** What is wrong, and how to correct it. */
export interface ProblemAndCure {
  what: Localized;
  cure: Localized;
}

export type SourceProblem = SourceSpan & ProblemAndCure;

/** A `cure` that is shown after the carets under a source line, and so starts in lower case. */
export const didYouMeanHint = (guess: string): Localized => words(`did you mean "${guess}"?`, `是想写「${guess}」吗？`);
