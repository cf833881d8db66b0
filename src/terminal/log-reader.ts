// Reads a growing log in chunks, as printable text.
import { closeSync, openSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { systemCode } from "../messages/error.ts";
import { printable } from "../messages/text.ts";

const CHUNK_BYTES = 65_536;
/** An escape sequence or a line ending that is cut off at the end of a chunk. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: it must match control characters
const UNFINISHED = /(?:\u001b(?:\[[0-?]*[ -/]*|[\]P^_X][^\u0007\u001b\n]*\u001b?|[ -/]*)|\r)$/;
/** Of an unfinished sequence longer than this, only the start and end are kept. They are enough to find where it stops. */
const MAX_HELD = 64;

/** The next bytes from `start` on; empty if the file does not exist yet. */
function readChunk(file: string, start: number): Buffer {
  let descriptor: number;
  try {
    descriptor = openSync(file, "r");
  } catch (error) {
    if (systemCode(error) === "ENOENT") return Buffer.alloc(0);
    throw error;
  }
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
  #held = "";

  constructor(file: string) {
    this.#file = file;
  }

  /** What has been written since the last call. */
  *read(): Generator<string> {
    for (
      let bytes = readChunk(this.#file, this.#position);
      bytes.length > 0;
      bytes = readChunk(this.#file, this.#position)
    ) {
      this.#position += bytes.length;
      const text = this.#held + this.#decoder.write(bytes);
      const held = UNFINISHED.exec(text)?.[0] ?? "";
      this.#held = held.length > MAX_HELD ? held.slice(0, 2) + held.slice(-2) : held;
      const ready = logText(text.slice(0, text.length - held.length));
      if (ready) yield ready;
    }
  }
}
