// A snapshot is a git tree, written through a copy of the index into an object folder of the run's own.
// The repository gains no object and no ref, and its garbage collection cannot reach the snapshot.
import { copyFileSync, lstatSync, mkdtempSync, readdirSync, rmSync, type Stats, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../files/write.ts";
import { askGit, type GitContext, git, gitFailed } from "./git.ts";
import { excludingPlaceholders } from "./placeholders.ts";
import { pathBelow, type Repository } from "./repository.ts";
import type { Status } from "./status.ts";

/** An untracked file above this size is watched by its size and time, and not copied. */
const LARGEST_COPY = 32 * 1024 * 1024;

/** The mode of a tree entry whose id names no object of this repository: a submodule, or a file that is only watched. */
export const LINK_MODE = "160000";

/** A repository, with a run's objects laid over its own. */
export interface Workspace extends GitContext {
  repository: Repository;
  /** The run's object folder. */
  objects: string;
  /** The folder of the runs, from `root`, if it lies in the repository. */
  hidden: string | undefined;
}

export interface Folders {
  /** The run's private folder. */
  runFolder: string;
  /** The folder of all runs. Nothing in it ever counts as changed. */
  runsFolder: string;
}

/** A folder as `GIT_ALTERNATE_OBJECT_DIRECTORIES` takes it: there a bare colon ends a path. */
export const asAlternate = (folder: string): string => (folder.includes(":") ? JSON.stringify(folder) : folder);

export function openWorkspace(repository: Repository, { runFolder, runsFolder }: Folders): Workspace {
  const objects = join(runFolder, "git-objects");
  makePrivateFolder(join(objects, "pack"));
  const env = { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: asAlternate(repository.objects) };
  return { root: repository.root, env, repository, objects, hidden: pathBelow(repository.root, runsFolder) };
}

export const excluding = (path: string): string => `:(exclude,literal)${path}`;

async function withIndexCopy<T>(workspace: Workspace, use: (context: GitContext) => Promise<T>): Promise<T> {
  const scratch = mkdtempSync(`${workspace.objects}-index-`);
  const copy = join(scratch, "index");
  try {
    const original = statSync(workspace.repository.index, { throwIfNoEntry: false });
    if (original) {
      copyFileSync(workspace.repository.index, copy);
      // Git trusts the recorded times only of files older than the index, so the copy must not look newer.
      utimesSync(copy, original.atime, Math.max(1, Math.floor(original.mtimeMs / 1000)));
    }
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

async function addAll(context: GitContext, exclusions: string[]): Promise<void> {
  for (let tries = 1; ; tries++) {
    const answer = await askGit(context, ["add", "--all", "--ignore-errors", "--", ".", ...exclusions]);
    // Status 1: it passed over what git cannot hold, such as a nested repository without a commit.
    if (answer.status <= 1) return;
    // A file that vanishes while git reads the folder is fatal to it, and other steps may be at work.
    if (tries === 4) throw gitFailed(context, "add", answer);
  }
}

async function addWatched(context: GitContext, files: [string, Stats][]): Promise<void> {
  const half = (await emptyTree(context)).length / 2;
  const hex = (value: number): string => Math.abs(Math.round(value)).toString(16).padStart(half, "0");
  const lines = files.map(([path, { size, mtimeMs }]) => `${LINK_MODE} ${hex(size)}${hex(mtimeMs)}\t${path}\0`);
  await git(context, ["update-index", "-z", "--index-info"], { input: lines.join("") });
}

export const emptyTree = (context: GitContext): Promise<string> =>
  git(context, ["hash-object", "-t", "tree", "/dev/null"]);

/**
 * Records the working files, and gives their tree; where they are just HEAD's, that commit.
 * Files in `followed` are recorded even if git has been told to ignore them since.
 */
export async function snapshot(workspace: Workspace, status: Status, followed: string[] = []): Promise<string> {
  const listed = new Set(status.entries.map(({ path }) => path));
  const unlisted = followed.filter((path) => !listed.has(path) && fileAt(workspace.root, path));
  if (status.head && listed.size + unlisted.length === 0) return status.head;

  const untracked = status.entries.filter(({ state }) => state === "untracked").map(({ path }) => path);
  const large = new Map<string, Stats>();
  for (const path of [...untracked, ...unlisted]) {
    const stats = fileAt(workspace.root, path);
    if (stats && stats.size > LARGEST_COPY) large.set(path, stats);
  }
  const forced = unlisted.filter((path) => !large.has(path));
  return withIndexCopy(workspace, async (context) => {
    const leftOut = [...(workspace.hidden ? [workspace.hidden] : []), ...large.keys()];
    await addAll(context, [...leftOut.map(excluding), ...excludingPlaceholders([...listed])]);
    if (large.size > 0) await addWatched(context, [...large]);
    if (forced.length > 0) {
      await askGit(context, ["update-index", "--add", "--remove", "-z", "--stdin"], {
        input: `${forced.join("\0")}\0`,
      });
    }
    return git(context, ["write-tree"]);
  });
}

/** The tree of what is staged, if any of that is in neither HEAD nor the working files. */
export async function snapshotStaged(workspace: Workspace, { entries }: Status): Promise<string | undefined> {
  const states = new Set(entries.map(({ state }) => state));
  if (!states.has("restaged") || states.has("unmerged")) return undefined;
  return withIndexCopy(workspace, (context) => git(context, ["write-tree"]));
}

/**
 * Packs all that these trees hold beyond `head`. Git does not write an object that the repository already has,
 * and one that is merely staged there, or left from a dropped stash, may be collected at any time.
 */
export async function preserve(workspace: Workspace, trees: string[], head: string | null): Promise<void> {
  const input = [...trees, ...(head ? [`^${head}^{tree}`] : []), ""].join("\n");
  const args = ["pack-objects", "--revs", "--quiet", "--window=0", "--compression=1", "--no-use-bitmap-index"];
  await git(workspace, [...args, join(workspace.objects, "pack", "pack")], { input });
  for (const name of readdirSync(workspace.objects)) {
    if (name !== "pack") rmSync(join(workspace.objects, name), { recursive: true });
  }
}
