// Reads an attempt's brief and log, to send them to the users who follow the run.
import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { fileEnd } from "../../../files/file-end.ts";
import { briefFile, logFile } from "../../../store/paths.ts";
import type { Heartbeat } from "../protocol.ts";

/** A heartbeat must be small: the server keeps those of all running attempts in one record of limited size. */
const LIVE_BYTES = 4096;
/** Git hosts refuse much larger files. */
const MAX_LOG_BYTES = 64 * 1024 * 1024;

export function liveLog(path: string, serial: number): Heartbeat["log"] {
  const end = fileEnd(logFile(path, serial), LIVE_BYTES);
  return end && { serial, offset: end.offset, bytes: end.bytes.toString("base64") };
}

export function briefAndLogOf(path: string, serial: number): Map<string, Buffer> {
  const [brief, log] = [briefFile(path, serial), logFile(path, serial)];
  const records = new Map<string, Buffer>(existsSync(brief) ? [[basename(brief), readFileSync(brief)]] : []);
  const end = fileEnd(log, MAX_LOG_BYTES);
  if (end) records.set(basename(log), end.offset > 0 ? Buffer.concat([Buffer.from("[…]\n"), end.bytes]) : end.bytes);
  return records;
}
