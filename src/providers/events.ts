// Reads an agent's stream of JSON lines. Another program writes them, so the type of every value is checked.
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

/**
 * Reads the token counts that a user's program reports. A missing count is 0; if all are missing, tokens are unknown.
 */
export function tokensOf(value: unknown): TokenCounts | undefined {
  const counts = ["input", "output", "cache_read", "cache_write"].map((kind) => countOf(fieldsOf(value)[kind]));
  const [input = 0, output = 0, cache_read = 0, cache_write = 0] = counts;
  return counts.some((count) => count !== undefined) ? { input, output, cache_read, cache_write } : undefined;
}

export interface AgentEventListener {
  event(event: JsonObject): void;
  nonJsonLine(line: string): void;
  /** A line was dropped for its length. */
  oversizedLine(): void;
}

/** An event can hold a report of the largest size twice, once escaped as JSON within JSON. */
const MAX_LINE_LENGTH = 4 * LIMITS.textBytes;

function parse(line: string): JsonObject | undefined {
  if (!line.trimStart().startsWith("{")) return undefined;
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** Splits chunks of text into lines for the listener. It buffers at most one line, of limited length. */
export function eventReader(
  listener: AgentEventListener,
  maxLength = MAX_LINE_LENGTH,
): { write(text: string): void; end(): void } {
  let line: string | undefined = "";
  const add = (piece: string): void => {
    line = line === undefined || line.length + piece.length > maxLength ? undefined : line + piece;
  };
  const end = (): void => {
    const whole = line;
    line = "";
    const event = whole === undefined ? undefined : parse(whole);
    if (event) listener.event(event);
    else if (whole === undefined) listener.oversizedLine();
    else if (whole.trim()) listener.nonJsonLine(whole);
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
