// Keeps an answer small enough for the client. Claude Code, for one, drops an answer of more than 25,000 tokens.
import { join } from "node:path";
import { writeAtomically } from "../files/write.ts";

const MAX_ANSWER_BYTES = 32_000;
export const MAX_DISPATCH_BYTES = 26_000;
/** Lists shrink in step with texts: when a text may keep 1000 characters, a list may keep 100 entries. */
const CHARS_PER_ENTRY = 10;

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "");

/** Cuts each text in the value to `maxChars`, and drops the last entries of long lists and objects. */
function cut(value: unknown, maxChars: number, maxEntries = maxChars / CHARS_PER_ENTRY): unknown {
  // The pattern drops the first half of a surrogate pair that the cut has split.
  if (typeof value === "string" && value.length > maxChars)
    return `${value.slice(0, maxChars).replace(/\p{Cs}$/u, "")}…`;
  if (typeof value !== "object" || value === null) return value;
  const kept = Object.entries(value).slice(0, maxEntries);
  const entries = kept.map(([key, item]) => [key, cut(item, maxChars)]);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** Cuts ever harder until the value's JSON fits. The top-level keys stay, and short texts such as paths are cut last. */
function shorten(value: unknown, maxBytes: number): unknown {
  let shortened = value;
  for (let maxChars = maxBytes; bytesOf(shortened) > maxBytes && maxChars >= 1; maxChars *= 0.8)
    shortened = cut(shortened, maxChars, Infinity);
  return shortened;
}

export const fitText = (text: string): string => shorten(text, MAX_ANSWER_BYTES) as string;

/** Shortens all of a long answer except its dispatches, and adds `answer_path`, a file that holds the whole answer. */
export function fitAnswer(answer: Record<string, unknown>, tool: string, folder: () => string): typeof answer {
  if (bytesOf(answer) <= MAX_ANSWER_BYTES) return answer;
  const file = join(folder(), `mcp-${tool}.json`);
  writeAtomically(file, JSON.stringify(answer, null, 1));
  const { dispatch, ...rest } = answer;
  const whole = { dispatch, answer_path: file };
  return { ...(shorten(rest, MAX_ANSWER_BYTES - bytesOf(whole)) as object), ...whole };
}
