// The files of a run's folder that travel with it.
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

/** Names come from another machine, and none may lead to the journal or out of the folder. */
const TRAVELS = /^(?:\d+\.(?:log|brief\.md)|result-[\w.-]+|(?:scratch|personas)\/(?!(?:.*\/)?\.\.(?:\/|$)).+)$/s;

/** A name that ends in a slash is a folder's, and a null ref removes. */
export async function receiveFile(path: string, depot: BlobStore, name: string, ref: string | null): Promise<void> {
  if (!TRAVELS.test(name)) return;
  const file = join(runFolder(path), name);
  if (ref === null) return rmSync(file, { force: true, recursive: true });
  if (name.endsWith("/")) return makePrivateFolder(file);
  const bytes = await depot.get(ref);
  makePrivateFolder(dirname(file));
  // Modes do not travel, and a script that one step left for the next must still run.
  const mode = name.startsWith(SCRATCH) ? 0o700 : undefined;
  writeAtomically(file, bytes, { mode, draft: join(runFolder(path), `received-${process.pid}.tmp`) });
}

/** The files and folders in `run.dir` or among the personas, by their names in the run's folder. Links stay behind. */
export function namesIn(path: string, folder: string): string[] {
  if (!existsSync(join(runFolder(path), folder))) return [];
  return readdirSync(join(runFolder(path), folder), { withFileTypes: true }).flatMap((entry) => {
    const name = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return [`${name}/`, ...namesIn(path, name)];
    return entry.isFile() ? name : [];
  });
}

/** With this machine's secrets masked, since steps write in `run.dir` what they like. */
export function bytesToSend(path: string, name: string): Buffer {
  if (name.endsWith("/")) return Buffer.alloc(0);
  const secrets = secretsIn(process.env).map((secret) => Buffer.from(secret).toString("latin1"));
  return Buffer.from(mask(readFileSync(join(runFolder(path), name), "latin1"), secrets), "latin1");
}

/** The files of a large result, to be known as `name`. */
export function filesOfResult(path: string, { file }: StepResult, name = file): Map<string, Buffer> {
  const endings = file === undefined ? [] : ["", ".json"].filter((end) => existsSync(resultFile(path, file + end)));
  return new Map(endings.map((end) => [name + end, readFileSync(resultFile(path, file + end))]));
}

/** A page in stretches, each with the position after it: its archives, and then its own items. */
export async function* stretchesOf(
  page: LogPage,
  depot: BlobStore,
  position: number,
): AsyncGenerator<[LogItem[], number]> {
  const unseen = (items: LogItem[], end: number): LogItem[] =>
    items.slice(Math.max(0, items.length - (end - position)));
  for (const { ref, end } of page.archives)
    if (end > position) yield [unseen(JSON.parse((await depot.get(ref)).toString()).items, end), end];
  if (page.end > position) yield [unseen(page.items, page.end), page.end];
}
