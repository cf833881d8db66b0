// Reads briefs, logs and large results. Agents can write in a run's folder, so a symbolic link there is never followed.
import {
  closeSync,
  constants,
  createReadStream,
  fstatSync,
  lstatSync,
  openSync,
  readFileSync,
  readSync,
} from "node:fs";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { systemCode } from "../messages/wfe-error.ts";
import { logFile } from "../store/paths.ts";
import type { LogPart } from "./api-types.ts";

/** The most text that a browser lays out without a noticeable pause. */
const PART_BYTES = 64 * 1024;

/** Opens a regular file in a real folder. Returns undefined for anything else, such as a link or a pipe. */
function openPlain(file: string): number | undefined {
  try {
    if (!lstatSync(dirname(file)).isDirectory()) return undefined;
    const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    if (fstatSync(descriptor).isFile()) return descriptor;
    closeSync(descriptor);
  } catch (error) {
    if (!["ENOENT", "ELOOP"].includes(systemCode(error) ?? "")) throw error;
  }
  return undefined;
}

function withPlainFile<T>(file: string, read: (descriptor: number) => T): T | undefined {
  const descriptor = openPlain(file);
  if (descriptor === undefined) return undefined;
  try {
    return read(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export const plainText = (file: string): string | undefined =>
  withPlainFile(file, (descriptor) => readFileSync(descriptor, "utf8"));

const continuesCharacter = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/** Where text that was cut at an arbitrary byte can begin: at a line if one starts soon, else at a character. */
function cleanStart(bytes: Buffer): number {
  const line = bytes.subarray(0, 1024).indexOf(10) + 1;
  return line || ([0, 1, 2].find((at) => !continuesCharacter(bytes[at])) ?? 3);
}

/** Where the text must end to leave out a last character whose bytes are not all written yet. */
function cleanEnd(bytes: Buffer): number {
  const back = [1, 2, 3].find((count) => !continuesCharacter(bytes.at(-count))) ?? 0;
  const lead = back > 0 ? (bytes.at(-back) ?? 0) : 0;
  const needs = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  return needs > back ? bytes.length - back : bytes.length;
}

/** Reads the end of the byte range from `after` to `before` in an attempt's log. By default the range is the whole log. */
export function logPart(path: string, serial: number, after = 0, before = Number.POSITIVE_INFINITY): LogPart {
  const part = withPlainFile(logFile(path, serial), (descriptor): LogPart => {
    const { size } = fstatSync(descriptor);
    const to = Math.min(before, size);
    const from = Math.min(to, Math.max(after, to - PART_BYTES));
    const buffer = Buffer.alloc(to - from);
    const bytes = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, from));
    const [start, end] = [from > after ? cleanStart(bytes) : 0, to === size ? cleanEnd(bytes) : bytes.length];
    return { text: bytes.toString("utf8", start, end), start: from + start, end: from + end, size };
  });
  return part ?? { text: "", start: 0, end: 0, size: 0 };
}

export function wholeLog(path: string, serial: number): ReadableStream | string {
  const fd = openPlain(logFile(path, serial));
  return fd === undefined ? "" : (Readable.toWeb(createReadStream("", { fd })) as ReadableStream);
}
