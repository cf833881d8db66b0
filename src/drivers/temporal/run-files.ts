// Reads and writes the files of a run's folder that are copied between the user's machine and the workers.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { StepResult } from "../../core/attempt-result.ts";
import { makePrivateFolder, writeAtomically } from "../../files/write.ts";
import { mask, secretsIn } from "../../secrets/mask.ts";
import { runFolder } from "../../store/paths.ts";
import { resultFile } from "../../store/results.ts";
import type { BlobStore } from "./blob-store.ts";
import type { LogItem, LogPage } from "./protocol.ts";

export const PERSONAS = "personas";
export const SCRATCH = "scratch";

/**
 * The names that may be received. They come from another machine, and must not reach the journal or leave the folder.
 */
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
  writeAtomically(file, bytes, { mode, draft: join(runFolder(path), `received-${process.pid}.tmp`) });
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
  const suffixes = file === undefined ? [] : ["", ".json"].filter((end) => existsSync(resultFile(path, file + end)));
  return new Map(suffixes.map((end) => [name + end, readFileSync(resultFile(path, file + end))]));
}

/** Yields a page's items after `position` in batches, archives first, each with the position that follows the batch. */
export async function* batchesOf(
  page: LogPage,
  blobs: BlobStore,
  position: number,
): AsyncGenerator<[LogItem[], number]> {
  const unseen = (items: LogItem[], end: number): LogItem[] =>
    items.slice(Math.max(0, items.length - (end - position)));
  for (const { ref, end } of page.archives)
    if (end > position) yield [unseen(JSON.parse((await blobs.get(ref)).toString()).items, end), end];
  if (page.end > position) yield [unseen(page.items, page.end), page.end];
}
