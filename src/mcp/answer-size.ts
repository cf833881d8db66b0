// Keeps an answer small enough for the client. Claude Code, for one, drops an answer of more than 25,000 tokens.
import { join } from "node:path";
import { writeAtomically } from "../files/write.ts";

const MAX_ANSWER_BYTES = 32_000;
export const MAX_DISPATCH_BYTES = 26_000;
/** An entry of a long list keeps at minBytes this many bytes or is dropped, so that names and paths are never cut. */
const MIN_ENTRY_BYTES = 1000;

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "");

function cutText(text: string, maxBytes: number): string {
  let kept = "";
  let used = bytesOf("…");
  for (const character of text) {
    used += bytesOf(character) - 2;
    if (used > maxBytes) break;
    kept += character;
  }
  return `${kept}…`;
}

/**
 * Short entries stay whole, and long ones share the remaining bytes. If there are too many, the last ones are dropped.
 */
function shortenEntries(entries: [string, unknown][], maxBytes: number): [string, unknown][] {
  const minBytes = Math.min(MIN_ENTRY_BYTES, maxBytes / 4);
  const kept: { key: string; value: unknown; size: number }[] = [];
  let [left, reserved] = [maxBytes - 2, 0];
  for (const [key, value] of entries) {
    const [keySize, size] = [bytesOf(key) + 2, bytesOf(value)];
    reserved += Math.min(size, minBytes);
    if (reserved > left - keySize) break;
    left -= keySize;
    kept.push({ key, value, size });
  }
  for (const [index, entry] of kept.toSorted((a, b) => a.size - b.size).entries()) {
    entry.value = shorten(entry.value, left / (kept.length - index));
    left -= bytesOf(entry.value);
  }
  return kept.map(({ key, value }) => [key, value]);
}

/** A value of the same shape whose JSON takes about `maxBytes` bytes at most. */
function shorten(value: unknown, maxBytes: number): unknown {
  if (bytesOf(value) <= maxBytes) return value;
  if (typeof value === "string") return cutText(value, maxBytes);
  if (typeof value !== "object" || value === null) return value;
  const entries = shortenEntries(Object.entries(value), maxBytes);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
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
