// A run's private git objects. Git reads the repository's objects, and writes new ones to the run's own folder. So the
// user's repository gains no object and no ref, and `git gc` cannot remove what the run has recorded.
import {
  accessSync,
  appendFileSync,
  constants,
  copyFileSync,
  existsSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { shortHash } from "../files/hash.ts";
import { dataFolder } from "../files/paths.ts";
import { makePrivateFolder } from "../files/write.ts";
import { systemCode } from "../messages/wfe-error.ts";
import { type GitRepositoryPaths, pathBelow } from "./find-repository.ts";
import { type GitContext, git, gitBytes, hasObject } from "./git.ts";
import { ownerFile, removeFoldersFromBeforeMove } from "./object-folders.ts";

/** The mode of a tree entry whose id names no object of this repository: a submodule, or a file that was not copied. */
export const GITLINK_MODE = "160000";

/** Without this, a power cut can leave an empty object file, which git never repairs. Git 2.34 has no newer setting. */
export const SYNC_OBJECTS = ["core.fsyncObjectFiles=true"];

/** Content above this size is stored outside `<home>`, which users sync. */
export const MAX_BYTES_IN_HOME = 1024 * 1024;

/** A repository as a run sees it. */
export interface RunGitContext extends GitContext {
  repository: GitRepositoryPaths;
  /** The run's object folder. */
  objects: string;
  /** The path of the runs folder from `root`, if that folder lies inside the repository. */
  runsPath: string | undefined;
}

export interface RunStoragePaths {
  /** The run's private folder. */
  runFolder: string;
  /** The folder of all runs. Nothing in it ever counts as changed. */
  runsFolder: string;
}

/** Quotes a folder for `GIT_ALTERNATE_OBJECT_DIRECTORIES`, in which a bare colon separates paths. */
export const asAlternate = (folder: string): string => (folder.includes(":") ? JSON.stringify(folder) : folder);

const objectFolderOf = (runFolder: string): string => join(runFolder, "git-objects");

export function openWorkspace(
  repository: GitRepositoryPaths,
  { runFolder, runsFolder }: RunStoragePaths,
): RunGitContext {
  const objects = objectFolderOf(runFolder);
  for (const folder of ["pack", "info"]) makePrivateFolder(join(objects, folder));
  const env = { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: asAlternate(repository.objects) };
  return { root: repository.root, env, repository, objects, runsPath: pathBelow(repository.root, runsFolder) };
}

/** A file in which the run keeps something about this working tree. It lies with the objects, and is lost with them. */
export function infoFile({ objects, root, runsPath }: RunGitContext, name: string): string {
  // A tree that holds `<home>`, or lies in it, keeps its name when both move to another path.
  const home = realpathSync.native(join(objects, "../../../../.."));
  return join(objects, "info", `${name}-${shortHash(runsPath ?? pathBelow(home, root) ?? root)}`);
}

const largeFolderOf = (objects: string): string =>
  join(dataFolder(), "checkpoints", `${basename(join(objects, ".."))}-${shortHash(objects)}`);

/** The run's object folder for large content. Undefined where a sandbox forbids it. */
export function ensureLargeFolder({ objects }: RunGitContext): string | undefined {
  const folder = largeFolderOf(objects);
  try {
    makePrivateFolder(folder);
    accessSync(folder, constants.W_OK);
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
  if (existsSync(join(folder, "pack"))) return folder;
  writeFileSync(ownerFile(folder), objects);
  appendFileSync(join(objects, "info", "alternates"), `${folder}\n`);
  makePrivateFolder(join(folder, "pack"));
  return folder;
}

export function removeLargeObjects(runFolder: string): void {
  removeFoldersFromBeforeMove(objectFolderOf(runFolder));
  rmSync(largeFolderOf(objectFolderOf(runFolder)), { recursive: true, force: true });
}

/** Git does not write an object that it can already read. In this context it cannot read the repository's. */
export const writingTo = ({ root, env }: GitContext, folder: string): GitContext => ({
  root,
  env: { ...env, GIT_OBJECT_DIRECTORY: folder, GIT_ALTERNATE_OBJECT_DIRECTORIES: "" },
});

async function keepObjects(workspace: RunGitContext, lines: string[], flags: string[] = []): Promise<void> {
  const args = ["pack-objects", "--stdout", "--quiet", "--window=0", "--compression=1", ...flags];
  const input = await gitBytes(workspace, args, { input: lines.map((line) => `${line}\n`).join("") });
  const folder = input.length > MAX_BYTES_IN_HOME ? ensureLargeFolder(workspace) : workspace.objects;
  if (folder) await git(writingTo(workspace, folder), ["unpack-objects", "-q"], { input, settings: SYNC_OBJECTS });
}

export const hasLooseObject = (folder: string, id: string): boolean =>
  existsSync(join(folder, id.slice(0, 2), id.slice(2)));

/** Copies those of these blobs that only the repository has. `git gc` deletes a blob once it is no longer staged. */
export async function keepBlobs(workspace: RunGitContext, ids: string[]): Promise<void> {
  const folders = [workspace.objects, largeFolderOf(workspace.objects)];
  const wanted = ids.filter((id) => !folders.some((folder) => hasLooseObject(folder, id)));
  if (wanted.length > 0) await keepObjects(workspace, wanted);
}

/** Copies the commits that HEAD gained. `git gc` deletes them once their branch is squashed, rebased or deleted. */
export async function keepCommits(workspace: RunGitContext, from: string | null, to: string): Promise<void> {
  if (from === null || (await hasObject(workspace, from)))
    await keepObjects(workspace, [to, ...(from ? [`^${from}`] : [])], ["--revs"]);
}

export const emptyTree = (context: GitContext): Promise<string> =>
  git(context, ["hash-object", "-t", "tree", "/dev/null"]);

export function copyIndex(index: string, copy: string): void {
  const { atime, mtimeMs } = statSync(index);
  copyFileSync(index, copy);
  // Git trusts the recorded times only of files older than the index, so the copy must not look newer.
  utimesSync(copy, atime, Math.max(1, Math.floor(mtimeMs / 1000)));
}

/** Gives `use` a context whose index is a temporary copy of `index`, and the path of that copy. */
export async function withIndexCopy<T>(
  workspace: RunGitContext,
  use: (context: GitContext, copy: string) => Promise<T>,
  index = workspace.repository.index,
): Promise<T> {
  const scratch = mkdtempSync(`${workspace.objects}-index-`);
  const copy = join(scratch, "index");
  try {
    if (existsSync(index)) copyIndex(index, copy);
    return await use({ root: workspace.root, env: { ...workspace.env, GIT_INDEX_FILE: copy } }, copy);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
