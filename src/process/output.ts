// Reads one stream of a child's output.
import { readSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { systemCode } from "../messages/error.ts";
import type { Pipe } from "./standard-streams.ts";

const scratch = Buffer.allocUnsafeSlow(64 * 1024);

/** Making a stream costs a tenth of a quick command, so a pipe gets one only when `follow` asks for it. */
export class OutputReader {
  readonly #hear: (text: string) => void;
  readonly #decoder = new StringDecoder();
  /** Until it has ended or has a stream. */
  #pipe: Pipe | undefined;
  #stream: Readable | undefined;
  #closed: Promise<unknown> | undefined;

  constructor(source: Pipe | Readable, hear: (text: string) => void) {
    this.#hear = hear;
    if ("reader" in source) this.#pipe = source;
    else this.#listen(source);
  }

  /** Passes the output on as it comes. Gives a promise of its end, unless that has been reached. */
  follow(): Promise<unknown> | undefined {
    const pipe = this.#pipe;
    this.#pipe = undefined;
    if (pipe) {
      const stream = new Socket({ fd: pipe.reader, readable: true, writable: false });
      this.#listen(stream.once("close", () => pipe.release(stream.readableEnded)));
    }
    return this.#closed;
  }

  /** The same, for a child that has exited: mostly all of its output, and the end, already wait in the pipe. */
  finish(): Promise<unknown> | undefined {
    for (let reads = 0; this.#pipe && reads < 2; reads++) {
      const size = this.#readNow(this.#pipe);
      if (size === undefined) break;
      if (size > 0) {
        this.#pass(this.#decoder.write(scratch.subarray(0, size)));
      } else {
        this.#pipe.close();
        this.#pipe = undefined;
        this.#pass(this.#decoder.end());
      }
    }
    return this.follow();
  }

  abandon(): void {
    this.#stream?.destroy();
  }

  /** Undefined where nothing waits, but some process may still write. */
  #readNow({ reader }: Pipe): number | undefined {
    try {
      return readSync(reader, scratch, 0, scratch.length, null);
    } catch (error) {
      if (systemCode(error) === "EAGAIN") return undefined;
      throw error;
    }
  }

  #listen(stream: Readable): void {
    this.#stream = stream;
    stream.on("data", (bytes: Buffer) => this.#pass(this.#decoder.write(bytes)));
    stream.once("end", () => this.#pass(this.#decoder.end()));
    this.#closed = new Promise((done) => stream.once("close", done));
  }

  #pass(text: string): void {
    if (text) this.#hear(text);
  }
}
