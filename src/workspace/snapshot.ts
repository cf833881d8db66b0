// Snapshots of the working tree. A snapshot is a git tree, written through a copy of the index into the run's own
// object folder. So the user's repository gains no object and no ref, and `git gc` cannot remove the snapshot.
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  type Stats,
  statSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../files/write.ts";
import { type GitRepositoryPaths, pathBelow } from "./find-repository.ts";
import { type GitContext, git, gitFailed, tryGit } from "./git.ts";
import { excludingPlaceholders, type GitStatus } from "./git-status.ts";

/** An untracked file above this size is not copied. The snapshot records only its size and modification time. */
const MAX_COPY_BYTES = 32 * 1024 * 1024;

/** The mode of a tree entry whose id names no object of this repository: a submodule, or a file too large to copy. */
export const GITLINK_MODE = "160000";

/** A repository as a run sees it: git reads the repository's objects, and writes new ones to the run's folder. */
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

export function openWorkspace(
  repository: GitRepositoryPaths,
  { runFolder, runsFolder }: RunStoragePaths,
): RunGitContext {
  const objects = join(runFolder, "git-objects");
  makePrivateFolder(join(objects, "pack"));
  const env = { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: asAlternate(repository.objects) };
  return { root: repository.root, env, repository, objects, runsPath: pathBelow(repository.root, runsFolder) };
}

export const excludePathspec = (path: string): string => `:(exclude,literal)${path}`;

export function copyIndex(index: string, copy: string): void {
  const { atime, mtimeMs } = statSync(index);
  copyFileSync(index, copy);
  // Git trusts the recorded times only of files older than the index, so the copy must not look newer.
  utimesSync(copy, atime, Math.max(1, Math.floor(mtimeMs / 1000)));
}

export async function withIndexCopy<T>(workspace: RunGitContext, use: (context: GitContext) => Promise<T>): Promise<T> {
  const scratch = mkdtempSync(`${workspace.objects}-index-`);
  const copy = join(scratch, "index");
  try {
    if (existsSync(workspace.repository.index)) copyIndex(workspace.repository.index, copy);
    return await use({ root: workspace.root, env: { ...workspace.env, GIT_INDEX_FILE: copy } });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function fileAt(root: string, path: string): Stats | undefined {
  try {
    const stats = lstatSync(join(root, path));
    return stats.isDirectory() ? undefined : stats;
  } catch {
    return undefined;
  }
}

export async function addAll(context: GitContext, exclusions: string[] = []): Promise<void> {
  for (let tries = 1; ; tries++) {
    const result = await tryGit(context, ["add", "--all", "--ignore-errors", "--", ".", ...exclusions]);
    // Status 1 means that git skipped what it cannot store, such as a nested repository without a commit.
    if (result.status <= 1) return;
    // `git add` dies if a file vanishes while it reads the folder, and parallel steps may be deleting files.
    if (tries === 4) throw gitFailed(context, "add", result);
  }
}

/** Adds large files to the index without their content: each id encodes the file's size and modification time. */
async function addLargeFiles(context: GitContext, files: [string, Stats][]): Promise<void> {
  const half = (await emptyTree(context)).length / 2;
  const hex = (value: number): string => Math.abs(Math.round(value)).toString(16).padStart(half, "0");
  const lines = files.map(([path, { size, mtimeMs }]) => `${GITLINK_MODE} ${hex(size)}${hex(mtimeMs)}\t${path}\0`);
  await git(context, ["update-index", "-z", "--index-info"], { input: lines.join("") });
}

export const emptyTree = (context: GitContext): Promise<string> =>
  git(context, ["hash-object", "-t", "tree", "/dev/null"]);

/** Writes the working files as a tree, or returns HEAD if they equal it. `alwaysInclude` overrides `.gitignore`. */
export async function snapshot(
  workspace: RunGitContext,
  status: GitStatus,
  alwaysInclude: string[] = [],
): Promise<string> {
  const listed = new Set(status.entries.map(({ path }) => path));
  const unlisted = alwaysInclude.filter((path) => !listed.has(path) && fileAt(workspace.root, path));
  if (status.head && listed.size + unlisted.length === 0) return status.head;

  const untracked = status.entries.filter(({ state }) => state === "untracked").map(({ path }) => path);
  const large = new Map<string, Stats>();
  for (const path of [...untracked, ...unlisted]) {
    const stats = fileAt(workspace.root, path);
    if (stats && stats.size > MAX_COPY_BYTES) large.set(path, stats);
  }
  const forced = unlisted.filter((path) => !large.has(path));
  return withIndexCopy(workspace, async (context) => {
    const leftOut = [...(workspace.runsPath ? [workspace.runsPath] : []), ...large.keys()];
    await addAll(context, [...leftOut.map(excludePathspec), ...excludingPlaceholders([...listed])]);
    if (large.size > 0) await addLargeFiles(context, [...large]);
    const input = forced.map((path) => `${path}\0`).join("");
    if (input) await tryGit(context, ["update-index", "--add", "--remove", "-z", "--stdin"], { input });
    return git(context, ["write-tree"]);
  });
}

/** Writes the index as a tree, if it holds a version of a file that is in neither HEAD nor the working tree. */
export async function snapshotStaged(workspace: RunGitContext, { entries }: GitStatus): Promise<string | undefined> {
  const states = new Set(entries.map(({ state }) => state));
  if (!states.has("restaged") || states.has("unmerged")) return undefined;
  return withIndexCopy(workspace, (context) => git(context, ["write-tree"]));
}

/**
 * Copies into the run's folder all that these trees hold beyond `head`. Writing a tree skips objects that the
 * repository already has, and `git gc` may delete those that are only staged, or left from a dropped stash.
 */
export async function packSnapshot(workspace: RunGitContext, trees: string[], head: string | null): Promise<void> {
  const input = [...trees, ...(head ? [`^${head}^{tree}`] : []), ""].join("\n");
  const args = ["pack-objects", "--revs", "--quiet", "--window=0", "--compression=1", "--no-use-bitmap-index"];
  await git(workspace, [...args, join(workspace.objects, "pack", "pack")], { input });
  for (const name of readdirSync(workspace.objects)) {
    if (name !== "pack") rmSync(join(workspace.objects, name), { recursive: true });
  }
}
