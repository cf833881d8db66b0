// An agent's stream of JSON lines. It comes from another program, so nothing about its shape is taken on trust.
import { LIMITS } from "../core/limits.ts";

export type Fields = Readonly<Record<string, unknown>>;

export const fieldsOf = (value: unknown): Fields =>
  value !== null && typeof value === "object" && !Array.isArray(value) ? (value as Fields) : {};
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string => (typeof value === "string" ? value : "");
export const amountOf = (value: unknown): number | undefined =>
  typeof value === "number" && value >= 0 && value < Infinity ? value : undefined;

export interface Listener {
  event(event: Fields): void;
  /** A line that is not a JSON object. */
  stray(line: string): void;
  /** A line was dropped for its length. */
  oversized(): void;
}

/** One event can hold the largest report twice, once as JSON within JSON. */
const LONGEST_LINE = 4 * LIMITS.textBytes;

function parse(line: string): Fields | undefined {
  if (!line.trimStart().startsWith("{")) return undefined;
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** Takes text in chunks that may be cut anywhere, and holds at most one line of bounded length. */
export function eventReader(listener: Listener, longest = LONGEST_LINE): { write(text: string): void; end(): void } {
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
