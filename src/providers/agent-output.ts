// Reads an agent's output: JSON lines, in which the type of every value is checked, or a text of any length.
import { LIMITS } from "../core/limits.ts";
import type { TokenCounts } from "../core/token-usage.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

export const fieldsOf = (value: unknown): JsonObject =>
  value !== null && typeof value === "object" && !Array.isArray(value) ? (value as JsonObject) : {};
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string => (typeof value === "string" ? value : "");
export const amountOf = (value: unknown): number | undefined =>
  typeof value === "number" && value >= 0 && value < Infinity ? value : undefined;

const countOf = (value: unknown): number | undefined =>
  Number.isInteger(value) && Number(value) < 1e12 ? amountOf(value) : undefined;

/** Reads the token counts that a user's program reports. A missing count is 0, unless all are missing. */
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

/** Undefined if the text is not a JSON object. */
export function parseObject(text: string): JsonObject | undefined {
  if (!text.trimStart().startsWith("{")) return undefined;
  try {
    return JSON.parse(text);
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
    const event = whole === undefined ? undefined : parseObject(whole);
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

/** Keeps the end of a long streamed text. It stores bytes, since strings would pile up on the heap. */
export class TextTail {
  isTruncated = false;
  private bytes = Buffer.alloc(0);
  private length = 0;
  private pendingSurrogate = "";
  private readonly minBytes: number;

  /** Keeps at least the last `minBytes` bytes, and at most about twice as many. */
  constructor(minBytes: number) {
    this.minBytes = minBytes;
  }

  add(piece: string): void {
    // Half of a surrogate pair cannot be encoded, so it is held until the other half arrives.
    const whole = this.pendingSurrogate + piece;
    this.pendingSurrogate = /[\ud800-\udbff]/.test(whole.slice(-1)) ? whole.slice(-1) : "";
    const text = this.pendingSurrogate ? whole.slice(0, -1) : whole;
    const size = Buffer.byteLength(text);
    if (this.length + size > 2 * this.minBytes && this.length > this.minBytes) {
      let start = this.length - this.minBytes;
      // Step back to the first byte of a UTF-8 character.
      while ((this.bytes.readUInt8(start) & 0xc0) === 0x80) start--;
      this.length = this.bytes.copy(this.bytes, 0, start, this.length);
      this.isTruncated ||= start > 0;
    }
    const needed = this.length + size;
    if (needed > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes], Math.max(needed, Math.min(4 * needed, 2 * this.minBytes)));
    this.length += this.bytes.write(text, this.length);
  }

  text(): string {
    return this.bytes.toString("utf8", 0, this.length);
  }
}
