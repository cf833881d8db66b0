import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";

/** The last `maxBytes` of a file and the offset at which they start. Undefined if the file does not exist. */
export function fileEnd(file: string, maxBytes: number): { offset: number; bytes: Buffer } | undefined {
  if (!existsSync(file)) return undefined;
  const descriptor = openSync(file, "r");
  try {
    const { size } = fstatSync(descriptor);
    const [offset, buffer] = [Math.max(0, size - maxBytes), Buffer.alloc(Math.min(size, maxBytes))];
    return { offset, bytes: buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, offset)) };
  } finally {
    closeSync(descriptor);
  }
}
