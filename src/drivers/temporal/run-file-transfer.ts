// Reads and writes the files of a run's folder that are copied between the user's machine and the workers.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { StepResult } from "../../core/attempt-result.ts";
import { readFileTail } from "../../files/streams.ts";
import { makePrivateFolder, writeAtomically } from "../../files/write.ts";
import { mask, secretsIn } from "../../secrets/mask.ts";
import { RESULT_FILE_ENDS, resultFile } from "../../store/large-result-files.ts";
import { briefFile, logFile, runFolder } from "../../store/paths.ts";
import type { BlobStore } from "./blob-store.ts";
import type { ActivityHeartbeatDetails, ReplicationLogItem, ReplicationLogPage } from "./protocol.ts";

export const PERSONAS = "personas";
export const SCRATCH = "scratch";

/** Names come from another machine. Only these are accepted, so none reaches the journal or leaves the folder. */
const SYNCED_FILE = /^(?:\d+\.(?:log|brief\.md)|result-[\w.-]+|(?:scratch|personas)\/(?!(?:.*\/)?\.\.(?:\/|$)).+)$/s;

/** Writes a received file. A name that ends in a slash is a folder, and a null ref deletes. */
export async function receiveFile(path: string, blobs: BlobStore, name: string, ref: string | null): Promise<void> {
  if (!SYNCED_FILE.test(name)) return;
  const file = join(runFolder(path), name);
  if (ref === null) return rmSync(file, { force: true, recursive: true });
  if (name.endsWith("/")) return makePrivateFolder(file);
  const bytes = await blobs.get(ref);
  makePrivateFolder(dirname(file));
  // File modes are not copied, and a script that one step left for the next must still be executable.
  const mode = name.startsWith(SCRATCH) ? 0o700 : undefined;
  writeAtomically(file, bytes, { mode, temporaryFile: join(runFolder(path), `received-${process.pid}.tmp`) });
}

/** Lists a subfolder recursively, with names relative to the run's folder. Symbolic links are left out. */
export function namesIn(path: string, folder: string): string[] {
  if (!existsSync(join(runFolder(path), folder))) return [];
  return readdirSync(join(runFolder(path), folder), { withFileTypes: true }).flatMap((entry) => {
    const name = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return [`${name}/`, ...namesIn(path, name)];
    return entry.isFile() ? name : [];
  });
}

/** Reads a file with this machine's secrets masked, since steps may write anything in `run.dir`. */
export function bytesToSend(path: string, name: string): Buffer {
  if (name.endsWith("/")) return Buffer.alloc(0);
  const secrets = secretsIn(process.env).map((secret) => Buffer.from(secret).toString("latin1"));
  return Buffer.from(mask(readFileSync(join(runFolder(path), name), "latin1"), secrets), "latin1");
}

/** The files of a large result, keyed by the `name` that they will have on other machines. */
export function filesOfResult(path: string, { file }: StepResult, name = file): Map<string, Buffer> {
  const suffixes = file === undefined ? [] : RESULT_FILE_ENDS.filter((end) => existsSync(resultFile(path, file + end)));
  return new Map(suffixes.map((end) => [name + end, readFileSync(resultFile(path, file + end))]));
}

/** Yields a page's files and journal entries after `position` in batches, archives first. */
export async function* batchesOf(page: ReplicationLogPage, blobs: BlobStore, position: number, withRecords: boolean) {
  const batch = (all: ReplicationLogItem[], end: number) => {
    const items = all.slice(Math.max(0, all.length - (end - position)));
    const files = items.flatMap((item) => Object.entries({ ...item.files, ...(withRecords && item.records) }));
    return { files, entries: items.flatMap(({ entry }) => entry ?? []), end };
  };
  for (const { ref, end } of page.archives)
    if (end > position) yield batch(JSON.parse((await blobs.get(ref)).toString()).items, end);
  if (page.end > position) yield batch(page.items, page.end);
}

/** A heartbeat must be small: the server keeps those of all running attempts in one record of limited size. */
const LIVE_BYTES = 4096;
/** Git hosts refuse much larger files. */
const MAX_LOG_BYTES = 64 * 1024 * 1024;

export function liveLog(path: string, serial: number): ActivityHeartbeatDetails["log"] {
  const end = readFileTail(logFile(path, serial), LIVE_BYTES);
  return end && { serial, offset: end.offset, bytes: end.bytes.toString("base64") };
}

export function briefAndLogOf(path: string, serial: number): Map<string, Buffer> {
  const [brief, log] = [briefFile(path, serial), logFile(path, serial)];
  const records = new Map<string, Buffer>(existsSync(brief) ? [[basename(brief), readFileSync(brief)]] : []);
  const end = readFileTail(log, MAX_LOG_BYTES);
  if (end) records.set(basename(log), end.offset > 0 ? Buffer.concat([Buffer.from("[…]\n"), end.bytes]) : end.bytes);
  return records;
}
