// Suggests a known name for a misspelt one.
import { distance } from "fastest-levenshtein";
import { type Localized, words } from "./localization.ts";

const fold = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");
const letters = (name: string): string => [...name].sort().join("");

/** The known name that the typed one most likely means, if one is close. */
export function nearest(typed: string, known: Iterable<string>): string | undefined {
  if (typed.length > 200) return undefined;
  const word = fold(typed);
  let best: string | undefined;
  let least = Math.min(2, Math.floor(word.length / 3)) + 1;
  for (const name of known) {
    const other = fold(name);
    if (Math.abs(other.length - word.length) >= least) continue;
    let edits = distance(word, other);
    // Count two swapped letters as one typo.
    if (edits === 2 && letters(word) === letters(other)) edits = 1;
    if (edits < least) [best, least] = [name, edits];
  }
  return best;
}

export const didYouMean = (guess: string): Localized => words(`Did you mean "${guess}"?`, `是想用「${guess}」吗？`);
