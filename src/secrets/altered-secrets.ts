// Finds out whether a filter has cut or changed a secret. What is left of it could be neither masked nor sealed.
import type { JsonValue } from "../core/workflow.ts";
import { mapStrings, maskJson, replaceSecrets } from "./mask.ts";

/** The spellings of the secrets in a value, once for each place. */
function occurrencesIn(value: unknown, secrets: readonly string[]): string[] {
  const found: string[] = [];
  const note = (spelling: string): string => {
    found.push(spelling);
    return "";
  };
  mapStrings(value as JsonValue, (text) => replaceSecrets(text, secrets, note));
  return found;
}

/** Operands without a secret are kept as they are, since Liquid's `nil` and `empty` would not survive a copy. */
export const withSecretsReplaced = (
  operands: unknown[],
  secrets: readonly string[],
  replacementOf: (spelling: string) => string,
): unknown[] =>
  operands.map((operand) =>
    occurrencesIn(operand, secrets).length === 0
      ? operand
      : mapStrings(operand as JsonValue, (text) => replaceSecrets(text, secrets, replacementOf)),
  );

/** The first character of Unicode's private use area. */
const FIRST_STAND_IN = 0xe000;

/**
 * The secrets of `operands`, if `output` may hold a part or another form of one. It does not if each has come through
 * whole, or if the filter makes the same of other texts of their length: it has then dropped them or left them alone.
 */
export function alteredSecrets(
  filter: (operands: unknown[]) => unknown,
  operands: unknown[],
  output: unknown,
  secrets: readonly string[],
): string[] {
  const given = secrets.length > 0 ? occurrencesIn(operands, secrets) : [];
  if (given.length === 0 || given.length === occurrencesIn(output, secrets).length) return [];
  const distinct = [...new Set(given)];
  const standInFor = (spelling: string): string =>
    String.fromCharCode(FIRST_STAND_IN + distinct.indexOf(spelling)).repeat(spelling.length);
  const other = filter(withSecretsReplaced(operands, secrets, standInFor));
  const masked = (value: unknown, hidden: readonly string[]) => JSON.stringify(maskJson(value as JsonValue, hidden));
  return masked(output, secrets) === masked(other, distinct.map(standInFor)) ? [] : distinct;
}
