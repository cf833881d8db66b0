// The content of the Git LFS files in a run's checkpoints. A checkpoint's tree holds only a pointer. The content lies in
// the run's object folders, where `git lfs prune` cannot remove it, and where a large file stays out of `<home>`.
import { constants, copyFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { git } from "./git.ts";
import { objectFoldersOf } from "./object-folders.ts";
import type { RunGitContext } from "./run-objects.ts";

const storageIn = (objectFolder: string): string => join(objectFolder, "lfs");

/** The setting with which git-lfs stores the content of the files that git writes to this object folder. */
export const lfsStorageSetting = (objectFolder: string): string => `lfs.storage=${storageIn(objectFolder)}`;

/** The run's folders with LFS content. git-lfs also reads from those that `GIT_ALTERNATE_OBJECT_DIRECTORIES` names. */
export const lfsFoldersOf = (workspace: RunGitContext): string[] =>
  objectFoldersOf(workspace.objects).map(storageIn).filter(existsSync);

/** A pointer is smaller than this, by the specification of Git LFS. */
const MAX_POINTER_BYTES = 1024;

async function pointersIn(workspace: RunGitContext, revisions: string[]): Promise<string[]> {
  const list = ["rev-list", "--objects", "--no-object-names", "--stdin"];
  const ids = await git(workspace, list, { input: `${revisions.join("\n")}\n` });
  const sizes = await git(workspace, ["cat-file", "--batch-check"], { input: ids && `${ids}\n` });
  const small = [...sizes.matchAll(/^(\w+) blob (\d+)$/gm)].filter(([, , size]) => Number(size) < MAX_POINTER_BYTES);
  const texts = await git(workspace, ["cat-file", "--batch"], { input: small.map(([, id]) => `${id}\n`).join("") });
  return texts.match(/(?<=^oid sha256:)[0-9a-f]{64}$/gm) ?? [];
}

/** Gives the user's repository the content of the LFS files among these objects. `revisions` are as for `git rev-list`. */
export async function importLfsContent(workspace: RunGitContext, revisions: string[]): Promise<void> {
  const folders = lfsFoldersOf(workspace);
  if (folders.length === 0 || revisions.length === 0) return;
  const [pointers, settings] = await Promise.all([
    pointersIn(workspace, revisions),
    git({ root: workspace.root }, ["lfs", "env"]),
  ]);
  const storage = /^LocalMediaDir=(.+)$/m.exec(settings)?.[1];
  for (const id of pointers) {
    const name = join(id.slice(0, 2), id.slice(2, 4), id);
    const source = folders.map((folder) => join(folder, "objects", name)).find(existsSync);
    if (!source || !storage || existsSync(join(storage, name))) continue;
    const target = join(storage, name);
    mkdirSync(dirname(target), { recursive: true });
    copyFileSync(source, `${target}-${process.pid}`, constants.COPYFILE_FICLONE);
    renameSync(`${target}-${process.pid}`, target);
  }
}
