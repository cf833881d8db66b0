// The queue on disk: an empty file for each run in it, so that nobody has to read all runs, and a lock. All else is in
// the runs' own journals.
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makePrivateFolder, PRIVATE_FILE, syncFolder } from "../../files/write.ts";
import { sleep } from "../../process/sleep.ts";
import { ensurePrivateFolder } from "../../store/create-run-folders.ts";
import { FileLock } from "../../store/lock.ts";
import { privateFolder, runFolder } from "../../store/paths.ts";

const folderOf = (runs: string): string => join(privateFolder(runs), "queue");
const markerOf = (path: string): string => join(folderOf(dirname(path)), basename(path));

export function markQueued(path: string): void {
  if (existsSync(markerOf(path))) return;
  const folder = folderOf(dirname(path));
  makePrivateFolder(folder);
  writeFileSync(markerOf(path), "", { mode: PRIVATE_FILE });
  syncFolder(folder);
}

export const forgetQueued = (path: string): void => rmSync(markerOf(path), { force: true });

/** The paths of the marked runs. One that is still being created is left out, and one that was removed is forgotten. */
export function markedRuns(runs: string): string[] {
  const names = statSync(folderOf(runs), { throwIfNoEntry: false }) ? readdirSync(folderOf(runs)) : [];
  const paths = names.map((name) => join(runs, name));
  for (const path of paths) if (!existsSync(runFolder(path))) forgetQueued(path);
  return paths.filter((path) => existsSync(path));
}

/** No run takes a turn during `work`. */
export async function withQueueLock<T>(runs: string, work: () => Promise<T> | T): Promise<T> {
  const lock = new FileLock(join(ensurePrivateFolder(runs), "queue.lock"));
  try {
    while (!lock.tryAcquire()) await sleep(20);
    return await work();
  } finally {
    lock.close();
  }
}
