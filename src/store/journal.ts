// The journal: the write-ahead log and the history of a run. One line holds one decision, so a torn line loses a
// decision that nobody was told of, and never half of one.
import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  statSync,
  writeFileSync,
} from "node:fs";
import type { RunEvent } from "../core/events.ts";
import type { SerializedRunState } from "../core/run.ts";
import { PRIVATE_FILE } from "../files/write.ts";
import { systemCode } from "../messages/wfe-error.ts";
import { FORMAT, isRecord, refuseNewerFormat } from "./format-version.ts";

/** The events of one decision, or a "base": a whole state to replay from. `seq` is the run's after this entry. */
export type JournalEntry = { seq: number; at: number } & (
  | { events: RunEvent[] }
  | { format: number; state: SerializedRunState }
);

/** The position of one line in the journal file. */
export interface ByteRange {
  start: number;
  end: number;
}

export interface JournalLine extends ByteRange {
  /** Undefined where the line is damaged. */
  entry: JournalEntry | undefined;
}

export const eventsLine = (seq: number, at: number, events: RunEvent[]): string =>
  `${JSON.stringify({ seq, at, events })}\n`;

export const baseLine = (state: SerializedRunState): string =>
  `${JSON.stringify({ seq: state.seq, at: state.updatedAt, format: FORMAT, state })}\n`;

function parseEntry(text: string, file: string): JournalEntry | undefined {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (!isRecord(value) || typeof value.seq !== "number" || typeof value.at !== "number") return undefined;
  refuseNewerFormat(value.format, file);
  if (Number.isNaN(new Date(value.at).getTime())) return undefined;
  const isWhole = Array.isArray(value.events) ? value.events.every(isRecord) : isRecord(value.state);
  return isWhole ? (value as JournalEntry) : undefined;
}

/** Reads at most `maxBytes` from `start` on. Undefined if the file does not exist. */
export function readBytes(file: string, start: number, maxBytes = Infinity): Buffer | undefined {
  let descriptor: number;
  try {
    descriptor = openSync(file, "r");
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  }
  try {
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(maxBytes, fstatSync(descriptor).size - start)));
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
  } finally {
    closeSync(descriptor);
  }
}

/** The lines from byte `from` on, without a torn last one. */
export function readLines(file: string, from = 0): JournalLine[] {
  const bytes = readBytes(file, from) ?? Buffer.alloc(0);
  const lines: JournalLine[] = [];
  for (let start = 0, end = bytes.indexOf(10) + 1; end > 0; start = end, end = bytes.indexOf(10, start) + 1) {
    lines.push({ start: from + start, end: from + end, entry: parseEntry(bytes.toString("utf8", start, end), file) });
  }
  // After a power cut the last line can have its newline and still lack its middle.
  while (lines.length > 0 && !lines.at(-1)?.entry) lines.pop();
  return lines;
}

/** Whether the line at `range` is the entry with this `seq` and time. */
export function holdsEntry(file: string, range: ByteRange, seq: number, at: number): boolean {
  const head = `{"seq":${seq},"at":${at},`;
  return (
    readBytes(file, range.start, head.length)?.toString() === head && readBytes(file, range.end - 1, 1)?.[0] === 10
  );
}

/** Adds the file's name to a system error. Errors from calls on a descriptor lack it. */
export function withFileName(file: string, error: unknown): unknown {
  if (error instanceof Error && systemCode(error) && !("path" in error)) error.message += ` '${file}'`;
  return error;
}

/** Appends to a journal. The caller must hold the run's lock. */
export class JournalWriter {
  readonly #file: string;
  readonly #descriptor: number;
  readonly #inode: number;

  constructor(file: string) {
    this.#file = file;
    this.#descriptor = openSync(file, "a", PRIVATE_FILE);
    this.#inode = fstatSync(this.#descriptor).ino;
  }

  /** The journal's size, or undefined if it has been deleted, moved or replaced since it was opened. */
  size(): number | undefined {
    const found = statSync(this.#file, { throwIfNoEntry: false });
    return found?.ino === this.#inode ? found.size : undefined;
  }

  sync(): void {
    fdatasyncSync(this.#descriptor);
  }

  truncate(end: number): void {
    ftruncateSync(this.#descriptor, end);
  }

  /** Writes all of the lines after byte `end`, or none. Returns the position of the last line. */
  append(lines: string[], end: number, sync: boolean): ByteRange {
    const bytes = Buffer.from(lines.join(""));
    try {
      writeFileSync(this.#descriptor, bytes);
      if (sync) this.sync();
    } catch (error) {
      this.truncate(end);
      throw withFileName(this.#file, error);
    }
    return { start: end + bytes.length - Buffer.byteLength(lines.at(-1) ?? ""), end: end + bytes.length };
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
