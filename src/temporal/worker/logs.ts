// An attempt's brief and log, as they go back to the people who follow the run.
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { basename } from "node:path";
import { briefFile, logFile } from "../../store/paths.ts";
import type { Pulse } from "../protocol.ts";

/** The server holds every running attempt's last heartbeat in one record of bounded size. */
const LIVE_BYTES = 4096;
/** Git hosts refuse much larger files. */
const LARGEST_LOG = 64 * 1024 * 1024;

function endOf(file: string, most: number): { offset: number; bytes: Buffer } | undefined {
  if (!existsSync(file)) return undefined;
  const descriptor = openSync(file, "r");
  try {
    const { size } = fstatSync(descriptor);
    const bytes = Buffer.alloc(Math.min(size, most));
    readSync(descriptor, bytes, 0, bytes.length, size - bytes.length);
    return { offset: size - bytes.length, bytes };
  } finally {
    closeSync(descriptor);
  }
}

export function liveLog(path: string, serial: number): Pulse["log"] {
  const end = endOf(logFile(path, serial), LIVE_BYTES);
  return end && { serial, offset: end.offset, bytes: end.bytes.toString("base64") };
}

export function recordsOf(path: string, serial: number): Map<string, Buffer> {
  const [brief, log] = [briefFile(path, serial), logFile(path, serial)];
  const records = new Map<string, Buffer>(existsSync(brief) ? [[basename(brief), readFileSync(brief)]] : []);
  const end = endOf(log, LARGEST_LOG);
  if (end) records.set(basename(log), end.offset > 0 ? Buffer.concat([Buffer.from("[…]\n"), end.bytes]) : end.bytes);
  return records;
}
