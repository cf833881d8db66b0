// Standard streams without `process.stdout` and `process.stdin`, whose set-up costs a short command milliseconds.
import { readSync, writeSync } from "node:fs";
import { systemCode } from "../messages/error.ts";

function pause(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
}

/** Writes all of the text. A reader that has gone (`| head`, a closed terminal) is no fault, nor is a warning that finds no room. */
export function writeStream(descriptor: 1 | 2, text: string): void {
  let rest = Buffer.from(text);
  while (rest.length > 0) {
    try {
      rest = rest.subarray(writeSync(descriptor, rest));
    } catch (error) {
      const code = systemCode(error);
      if (code === "EPIPE" || code === "EIO" || (descriptor === 2 && code !== "EAGAIN")) return;
      if (code !== "EAGAIN") throw error;
      pause();
    }
  }
}

/** Reads a file to its end, or until it has given more than `most` bytes. */
export function readUpTo(descriptor: number, most: number): Buffer {
  const chunks: Buffer[] = [];
  for (let size = 0; size <= most; ) {
    const chunk = Buffer.allocUnsafe(65_536);
    try {
      const count = readSync(descriptor, chunk);
      if (count === 0) break;
      chunks.push(chunk.subarray(0, count));
      size += count;
    } catch (error) {
      if (systemCode(error) !== "EAGAIN") throw error;
      pause();
    }
  }
  return Buffer.concat(chunks);
}
