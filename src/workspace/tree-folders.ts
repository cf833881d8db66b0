// The folders of a run's isolated trees. They are numbered and reused, because a used tree is reset much faster than a
// new one is made. Whoever prepares or removes one holds its lock.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, realpathSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { shortHash } from "../files/hash.ts";
import { dataFolder } from "../files/paths.ts";
import { makePrivateFolder } from "../files/write.ts";
import { isSandboxed } from "../messages/wfe-error.ts";
import { sleep } from "../process/sleep.ts";
import { toolPath } from "./copy-into-tree.ts";

/** Claude Code's sandbox forbids the data folder, and provides a temporary one. */
function poolsOf(runFolder: string): [usual: string, sandboxed: string] {
  const name = `${basename(runFolder)}-${shortHash(runFolder)}`;
  return [join(dataFolder(), "isolated", name), join(tmpdir(), "wfe-isolated", name)];
}

/** The folder in which this process makes the run's trees. */
export function ensureTreePool(runFolder: string): string {
  const pool = poolsOf(runFolder)[isSandboxed() ? 1 : 0];
  makePrivateFolder(pool);
  return realpathSync.native(pool);
}

const entriesOf = (folders: string[]): string[] =>
  folders
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).map((name) => join(realpathSync.native(folder), name)));

/** The folders that the run has, each with one tree. */
export const treeFoldersOf = (runFolder: string): string[] => entriesOf(poolsOf(runFolder));

/** It lies beside the pools, and so on their disk. All runs share it. */
const trashOf = (pool: string): string => `${dirname(pool)}-trash`;

/** With a rename, a kill cannot leave half a tree, whose missing files would count as a step's work. */
export function moveToTrash(folder: string): void {
  const trash = trashOf(dirname(folder));
  makePrivateFolder(trash);
  renameSync(folder, join(trash, crypto.randomUUID()));
}

/** Long enough for small trees. Large ones take many seconds, which nobody needs to wait for. */
const TRASH_WAIT_MS = 50;
const beingDeleted = new Set<string>();

/** Deletes what is in the trash, with what a kill has left there, in a process that may outlive this one. */
export async function emptyTrash(runFolder: string): Promise<void> {
  const folders = entriesOf(poolsOf(runFolder).map(trashOf)).filter((folder) => !beingDeleted.has(folder));
  if (folders.length === 0) return;
  for (const folder of folders) beingDeleted.add(folder);
  const child = spawn("rm", ["-rf", "--", ...folders], {
    cwd: "/",
    env: { PATH: toolPath() },
    detached: true,
    stdio: "ignore",
  });
  child.unref();
  await Promise.race([once(child, "exit"), sleep(TRASH_WAIT_MS)]);
}

export function removeTreePools(runFolder: string): void {
  for (const pool of poolsOf(runFolder)) rmSync(pool, { recursive: true, force: true, maxRetries: 3 });
}
