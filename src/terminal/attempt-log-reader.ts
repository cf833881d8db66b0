// Reads the logs of a run's attempts as printable text. It reads in chunks, because a log may be huge and still grow.
import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { nodeOfAttempt } from "../core/step-tree-queries.ts";
import { oneLine, printable, printableJson } from "../messages/escape-and-quote.ts";
import { waitAndRefresh } from "../runs/follow.ts";
import { readHistory } from "../store/attempt-history.ts";
import { logFile } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";
import { hasDriver, hasStopped } from "../views/run-status-queries.ts";

const CHUNK_BYTES = 65_536;
/** An escape sequence or a line ending that is cut off at the end of a chunk. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: it must match control characters
const UNFINISHED = /(?:\u001b(?:\[[0-?]*[ -/]*|[\]P^_X][^\u0007\u001b\n]*\u001b?|[ -/]*)|\r)$/;
/** Of an unfinished sequence longer than this, only the start and end are kept. They are enough to find where it stops. */
const MAX_HELD = 64;

/** The next bytes from `start` on; empty if the file does not exist yet. */
function readChunk(file: string, start: number): Buffer {
  if (!existsSync(file)) return Buffer.alloc(0);
  const descriptor = openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(CHUNK_BYTES);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, CHUNK_BYTES, start));
  } finally {
    closeSync(descriptor);
  }
}

/** A progress bar redraws itself after a carriage return. Each drawing becomes a line. */
export const logText = (text: string): string => printable(text.replace(/\r\n?/g, "\n"));

export class LogReader {
  readonly #file: string;
  readonly #decoder = new StringDecoder("utf8");
  #position = 0;
  /** The unfinished end of the last chunk, which is held back until the next. */
  #held = "";

  constructor(file: string) {
    this.#file = file;
  }

  /** What has been written since the last call. */
  *read(): Generator<string> {
    for (;;) {
      const bytes = readChunk(this.#file, this.#position);
      if (bytes.length === 0) return;
      this.#position += bytes.length;
      const text = this.#held + this.#decoder.write(bytes);
      const held = UNFINISHED.exec(text)?.[0] ?? "";
      this.#held = held.length > MAX_HELD ? held.slice(0, 2) + held.slice(-2) : held;
      const ready = logText(text.slice(0, text.length - held.length));
      if (ready) yield ready;
    }
  }
}

export interface LogChunk {
  step: string;
  serial: number;
  text: string;
}

/** Yields the logs, one attempt after another. With `follow`, it goes on until the run ends, pauses or has no driver. */
export async function* logChunks(
  store: RunStore,
  chosen: (id: string) => boolean,
  follow: boolean,
): AsyncGenerator<LogChunk> {
  const open = new Map<number, { step: string; reader: LogReader }>();
  for (let seen = 0; ; await waitAndRefresh(store)) {
    const { path, run } = store;
    // This is decided before the logs are read, so that their last lines are not missed.
    const isLast = !follow || hasStopped(run) || !hasDriver(run);
    for (const { serial, step } of run.serial > seen ? readHistory(path) : []) {
      if (serial > seen && serial <= run.serial && chosen(step))
        open.set(serial, { step, reader: new LogReader(logFile(path, serial)) });
    }
    seen = run.serial;
    for (const [serial, { step, reader }] of open) {
      if (!nodeOfAttempt(run, serial)) open.delete(serial);
      for (const text of reader.read()) yield { step, serial, text };
    }
    if (isLast) return;
  }
}

export const asJsonLine = (chunk: LogChunk): string => `${printableJson(chunk)}\n`;

/** Gives a formatter that puts a heading before a chunk whenever the attempt changes. */
export function underHeadings(): (chunk: LogChunk) => string {
  let previous: LogChunk | undefined;
  return (chunk) => {
    const { step, serial, text } = chunk;
    const gap = previous ? (previous.text.endsWith("\n") ? "\n" : "\n\n") : "";
    const heading = previous?.serial === serial ? "" : `${gap}── ${oneLine(step)} #${serial} ──\n`;
    previous = chunk;
    return heading + text;
  };
}
