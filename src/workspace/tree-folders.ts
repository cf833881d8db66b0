// The folders of a run's isolated trees. They are numbered and reused, because a used tree is reset much faster than a
// new one is made. Whoever prepares or removes one holds its lock.
import { existsSync, readdirSync, realpathSync, renameSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { shortHash } from "../files/hash.ts";
import { dataFolder } from "../files/paths.ts";
import { makePrivateFolder } from "../files/write.ts";
import { isSandboxed } from "../messages/wfe-error.ts";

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

/** The folders that the run has, each with one tree or with the remains of one. */
export const treeFoldersOf = (runFolder: string): string[] =>
  poolsOf(runFolder)
    .filter((pool) => existsSync(pool))
    .flatMap((pool) => readdirSync(pool).map((name) => join(realpathSync.native(pool), name)));

/** The rename comes first, so that a kill cannot leave half a tree, whose missing files would count as a step's work. */
export function discardTreeFolder(folder: string): Promise<void> {
  const trash = `${folder.replace(/\.[^./]*\.old$/, "")}.${crypto.randomUUID()}.old`;
  renameSync(folder, trash);
  return rm(trash, { recursive: true, force: true, maxRetries: 3 });
}

export function removeTreePools(runFolder: string): void {
  for (const pool of poolsOf(runFolder)) rmSync(pool, { recursive: true, force: true, maxRetries: 3 });
}
