import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";

/** The last `most` bytes of a file and where they start, if it is there. */
export function fileEnd(file: string, most: number): { offset: number; bytes: Buffer } | undefined {
  if (!existsSync(file)) return undefined;
  const descriptor = openSync(file, "r");
  try {
    const { size } = fstatSync(descriptor);
    const [offset, room] = [Math.max(0, size - most), Buffer.alloc(Math.min(size, most))];
    return { offset, bytes: room.subarray(0, readSync(descriptor, room, 0, room.length, offset)) };
  } finally {
    closeSync(descriptor);
  }
}
