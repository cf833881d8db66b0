// An agent's stream of JSON lines. It comes from another program, so nothing about its shape is taken on trust.
import { LIMITS } from "../core/limits.ts";
import type { TokenCounts } from "../core/usage.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

export const fieldsOf = (value: unknown): JsonObject =>
  value !== null && typeof value === "object" && !Array.isArray(value) ? (value as JsonObject) : {};
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string => (typeof value === "string" ? value : "");
export const amountOf = (value: unknown): number | undefined =>
  typeof value === "number" && value >= 0 && value < Infinity ? value : undefined;

const countOf = (value: unknown): number | undefined =>
  Number.isInteger(value) && Number(value) < 1e12 ? amountOf(value) : undefined;

/** Tokens as a program of the user's gives them. A count that is missing is 0; with none at all, they are unknown. */
export function tokensOf(value: unknown): TokenCounts | undefined {
  const counts = ["input", "output", "cache_read", "cache_write"].map((kind) => countOf(fieldsOf(value)[kind]));
  const [input = 0, output = 0, cache_read = 0, cache_write = 0] = counts;
  return counts.some((count) => count !== undefined) ? { input, output, cache_read, cache_write } : undefined;
}

export interface AgentEventListener {
  event(event: JsonObject): void;
  /** A line that is not a JSON object. */
  stray(line: string): void;
  /** A line was dropped for its length. */
  oversized(): void;
}

/** One event can hold the largest report twice, once as JSON within JSON. */
const LONGEST_LINE = 4 * LIMITS.textBytes;

function parse(line: string): JsonObject | undefined {
  if (!line.trimStart().startsWith("{")) return undefined;
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** Takes text in chunks that may be cut anywhere, and holds at most one line of bounded length. */
export function eventReader(
  listener: AgentEventListener,
  longest = LONGEST_LINE,
): { write(text: string): void; end(): void } {
  let line: string | undefined = "";
  const add = (piece: string): void => {
    line = line === undefined || line.length + piece.length > longest ? undefined : line + piece;
  };
  const end = (): void => {
    const whole = line;
    line = "";
    const event = whole === undefined ? undefined : parse(whole);
    if (event) listener.event(event);
    else if (whole === undefined) listener.oversized();
    else if (whole.trim()) listener.stray(whole);
  };
  return {
    write(text) {
      for (const [index, piece] of text.split("\n").entries()) {
        if (index > 0) end();
        add(piece);
      }
    },
    end,
  };
}
