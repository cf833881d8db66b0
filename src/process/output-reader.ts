// Reads one stream of a child's output.
import { readSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { systemCode } from "../messages/error.ts";
import type { OutputPipe } from "./standard-streams.ts";

const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);

/** Creating a Node stream adds a tenth to the time of a quick command, so a pipe gets a stream only in `stream()`. */
export class OutputReader {
  readonly #onText: (text: string) => void;
  readonly #decoder = new StringDecoder();
  /** Undefined once the pipe has reached end-of-file or a stream has taken it over. */
  #pipe: OutputPipe | undefined;
  #stream: Readable | undefined;
  #closed: Promise<unknown> | undefined;

  constructor(source: OutputPipe | Readable, onText: (text: string) => void) {
    this.#onText = onText;
    if ("reader" in source) this.#pipe = source;
    else this.#listen(source);
  }

  /** Passes the output on as it comes. Returns a promise of the output's end, or undefined if it has ended already. */
  stream(): Promise<unknown> | undefined {
    const pipe = this.#pipe;
    this.#pipe = undefined;
    if (pipe) {
      const stream = new Socket({ fd: pipe.reader, readable: true, writable: false });
      this.#listen(stream.once("close", () => pipe.release(stream.readableEnded)));
    }
    return this.#closed;
  }

  /** Like `stream`, for a child that has exited. Its whole output is usually in the pipe, and no stream is needed. */
  finish(): Promise<unknown> | undefined {
    for (let reads = 0; this.#pipe && reads < 2; reads++) {
      const size = this.#readNow(this.#pipe);
      if (size === undefined) break;
      if (size > 0) {
        this.#emit(this.#decoder.write(readBuffer.subarray(0, size)));
      } else {
        this.#pipe.close();
        this.#pipe = undefined;
        this.#emit(this.#decoder.end());
      }
    }
    return this.stream();
  }

  abandon(): void {
    this.#stream?.destroy();
  }

  /** The number of bytes read. Undefined if the pipe is empty but some process may still write to it. */
  #readNow({ reader }: OutputPipe): number | undefined {
    try {
      return readSync(reader, readBuffer, 0, readBuffer.length, null);
    } catch (error) {
      if (systemCode(error) === "EAGAIN") return undefined;
      throw error;
    }
  }

  #listen(stream: Readable): void {
    this.#stream = stream;
    stream.on("data", (bytes: Buffer) => this.#emit(this.#decoder.write(bytes)));
    stream.once("end", () => this.#emit(this.#decoder.end()));
    this.#closed = new Promise((done) => stream.once("close", done));
  }

  #emit(text: string): void {
    if (text) this.#onText(text);
  }
}
