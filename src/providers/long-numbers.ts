// Keeps the digits of a number that a 64-bit float cannot hold, such as a 19-digit id.
import type { JsonValue } from "../core/workflow.ts";
import { type Localized, words } from "../messages/localization.ts";

const LONGEST_EXACT = 2n ** 53n;

/** Whether a JSON number would be another after parsing. A fraction's last places are not worth keeping. */
const isLongNumber = (literal: string): boolean =>
  /^-?\d{16,}$/.test(literal)
    ? BigInt(literal.replace("-", "")) > LONGEST_EXACT
    : Math.abs(Number(literal)) === Infinity;

/** `JSON.parse`, but a long number becomes a string of its digits. */
export function parseKeepingDigits(text: string): JsonValue {
  const value = JSON.parse(text) as JsonValue;
  if (!/\d{16}|e\+?\d{3}/i.test(text)) return value;
  let isInString = false;
  // Strings are not matched whole, since one of many megabytes would overflow the matcher's stack.
  const quoted = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && isLongNumber(token) ? `"${token}"` : token;
  });
  return JSON.parse(quoted) as JsonValue;
}

/** The data with numbers again where `parseKeepingDigits` made strings, for a schema that asks for an integer. */
export const withRoundedNumbers = (data: JsonValue): JsonValue =>
  JSON.parse(JSON.stringify(data), (_, value) =>
    typeof value === "string" && /^-?[1-9]\d{15,300}$/.test(value) && isLongNumber(value) ? Number(value) : value,
  );

/** A round figure such as 6.02e23 has lost nothing. */
const mayBeRounded = (value: number): boolean =>
  Math.abs(value) > 2 ** 53 && (Math.abs(value) < 1e21 || Number(value.toPrecision(15)) !== value);

function roundedIn(value: JsonValue | undefined, path: string): string | undefined {
  if (typeof value === "number") return mayBeRounded(value) ? path : undefined;
  for (const [key, inner] of typeof value === "object" && value !== null ? Object.entries(value) : []) {
    const found = roundedIn(inner, `${path}/${key}`);
    if (found) return found;
  }
  return undefined;
}

/** For data that another program has parsed, as Claude Code and MCP clients do: the digits are gone by then. */
export function lostDigitsFault(data: JsonValue | undefined): Localized | undefined {
  const path = roundedIn(data, "data");
  if (path === undefined) return undefined;
  return words(
    `${path} is a number of more digits than can be passed on exactly. Give it as a string, and make it "type: string" in an output_schema.`,
    `${path} 的位数过多，无法原样传递。请以字符串形式给出；如有 output_schema，请把它声明为 "type: string"。`,
  );
}
