// The check behind `wfe committed`: the run's changes must be committed, and the changes that the user had not
// committed when the run began must be neither committed nor lost.
import { relative, resolve } from "node:path";
import type { BaselineContext } from "./baseline.ts";
import { type BaselineComparison, compareToBaseline } from "./changes.ts";
import { git, hasObject } from "./git.ts";
import { findRepository, listedIn, parentFolders } from "./repository.ts";
import { emptyTree } from "./snapshot.ts";
import { type CommitChange, changesByCommit, diffTrees, type FileChange, type FileVersion, idOf } from "./tree-diff.ts";
import { holdsUserWork, leavesOnlyUserWork, outcomeOf, type UserFile } from "./user-changes.ts";

/** The user's version of a file from before the run. It is gone from the working tree, but `tree` has it. */
export interface LostUserVersion {
  path: string;
  version: FileVersion;
  tree: string;
}

export interface CommitVerdict {
  comparison: BaselineComparison;
  /** The run's changes that are neither committed nor named in the report. */
  uncommitted: string[];
  /** The run's uncommitted changes that the report names in `data.left`. */
  left: string[];
  /** Files in which a commit included ("swept up") the user's uncommitted changes. */
  swept: string[];
  /** The swept files to unstage: all but those whose change exists only in the index, and would be lost. */
  unstage: string[];
  /** The parent of the first commit that swept up a file; null if that commit has no parent. */
  beforeSweep: string | null;
  lost: LostUserVersion[];
  /** The user's changes in which the run edited some lines. */
  reworked: LostUserVersion[];
  /** History was rewritten: HEAD lacks a change that it had when the run began. */
  rewritten: boolean;
}

/** The diffs from which a commit step is judged. Each starts at the base, the commit at which the run began. */
interface CommitDiffs {
  context: BaselineContext;
  comparison: BaselineComparison;
  headOrEmpty: string;
  /** The user's changes when the run began: in the working files, and in the index. */
  userChanges: Map<string, FileChange>;
  userStaged: Map<string, FileChange>;
  /** From the base to HEAD, and from the base to the working files as they are now. */
  toHead: Map<string, FileChange>;
  toWorking: Map<string, FileChange>;
  /** Every file change in the new commits, the oldest first, even those that a later commit reverts. */
  history: CommitChange[];
}

/** Sets `clone` in the context if `cwd` is in another clone of the run's repository. */
export async function siteFrom(context: BaselineContext, cwd: string): Promise<BaselineContext> {
  const here = findRepository(cwd);
  const { root, head } = context.baseline;
  const isClone = here && here.root !== root && head !== null && (await hasObject(here, head));
  return isClone ? { ...context, clone: here.root } : context;
}

async function readDiffs(context: BaselineContext): Promise<CommitDiffs> {
  const comparison = await compareToBaseline(context);
  const { workspace, base, head, userChanges } = comparison;
  const headOrEmpty = head ?? (await emptyTree(workspace));
  const [userStaged, toHead, toWorking, history] = await Promise.all([
    diffTrees(workspace, base, (!comparison.snapshotLost && context.baseline.staged) || base),
    diffTrees(workspace, base, headOrEmpty),
    diffTrees(workspace, base, comparison.tree),
    changesByCommit(workspace, context.baseline.head, head),
  ]);
  // `history` skips merge commits, so a change that only a merge brought in is added here, without a commit.
  for (const change of toHead.values()) history.push({ ...change, commit: "" });
  return { context, comparison, headOrEmpty, userChanges, userStaged, toHead, toWorking, history };
}

function userFile({ comparison, toHead, toWorking }: CommitDiffs, { path, before, after }: FileChange): UserFile {
  const at = (changes: Map<string, FileChange>): FileVersion => (changes.get(path) ?? { after: before }).after;
  return { workspace: comparison.workspace, base: before, user: after, head: at(toHead), now: at(toWorking) };
}

/** The file as the user had it in the working tree, and in the index, for each of the two that they had changed. */
const userFilesAt = (diffs: CommitDiffs, path: string): UserFile[] =>
  [diffs.userChanges.get(path), diffs.userStaged.get(path)].flatMap((edit) => (edit ? userFile(diffs, edit) : []));

/** The object ids of the user's changed files that no longer exist at their paths, and so may have been moved. */
function possiblyMovedIds(diffs: CommitDiffs): Set<string | undefined> {
  const gone = [...diffs.userChanges.values()].filter((edit) => edit.after && !userFile(diffs, edit).now);
  return new Set(gone.map(({ after }) => idOf(after)));
}

async function findSweeps(diffs: CommitDiffs): Promise<CommitChange[]> {
  const { context, comparison, history } = diffs;
  const wasDirty = listedIn(context.baseline.dirty);
  if (comparison.snapshotLost) return context.clone ? [] : history.filter(({ path }) => wasDirty(path));
  const moved = context.clone ? new Set() : possiblyMovedIds(diffs);
  const sweeps = new Map<string, CommitChange>();
  for (const change of history) {
    if (sweeps.has(change.path)) continue;
    let swept = change.before === null && moved.has(idOf(change.after));
    for (const file of userFilesAt(diffs, change.path))
      swept ||= await holdsUserWork(file, change.after, context.clone !== undefined);
    if (swept) sweeps.set(change.path, change);
  }
  return [...sweeps.values()];
}

/** A change that the user had only staged is lost once neither the index nor the working file has it. */
async function findStagedLosses(diffs: CommitDiffs, swept: Set<string>): Promise<LostUserVersion[]> {
  const { context, comparison, userChanges, userStaged } = diffs;
  const stagedOnly = [...userStaged.values()].filter(
    ({ path, after }) => after && !userChanges.has(path) && !swept.has(path),
  );
  if (stagedOnly.length === 0 || !context.baseline.staged) return [];
  const tree = context.baseline.staged;
  const index = new Set((await git(comparison.workspace, ["ls-files", "--stage", "-z"])).split("\0"));
  return stagedOnly
    .filter((edit) => !index.has(`${edit.after} 0\t${edit.path}`) && userFile(diffs, edit).now !== edit.after)
    .map(({ path, after }) => ({ path, version: after, tree }));
}

async function findLosses(diffs: CommitDiffs, swept: Set<string>): Promise<Pick<CommitVerdict, "lost" | "reworked">> {
  const { context, comparison, userChanges, toWorking } = diffs;
  // The user's changes are in their own working tree, which a step in another clone cannot have damaged.
  if (context.clone) return { lost: [], reworked: [] };
  const tree = context.baseline.tree;
  if (comparison.snapshotLost) {
    const differing = new Set([...toWorking.keys()].flatMap((path) => [path, ...parentFolders(path)]));
    // A dirty file that now equals the base was discarded, unless its change may have been in the index alone.
    const clean = context.baseline.staged ? [] : context.baseline.dirty.filter((path) => !differing.has(path));
    return { lost: clean.map((path) => ({ path, version: null, tree })), reworked: [] };
  }
  const arrived = new Set(
    [...toWorking.values()].filter(({ path }) => !userChanges.has(path)).map(({ after }) => idOf(after)),
  );
  const lost = await findStagedLosses(diffs, swept);
  const reworked: LostUserVersion[] = [];
  for (const edit of userChanges.values()) {
    const versions = userFile(diffs, edit);
    const moved = edit.after !== null && versions.now === null && arrived.has(idOf(edit.after));
    const outcome = moved ? "kept" : await outcomeOf(versions);
    const loss = { path: edit.path, version: edit.after, tree };
    // If the file equals HEAD and no commit included the user's change, that change is gone.
    const vanished = !moved && versions.now === versions.head && !swept.has(edit.path);
    if (outcome === "discarded" || vanished) lost.push(loss);
    else if (outcome === "reworked" && !swept.has(edit.path)) reworked.push(loss);
  }
  return { lost, reworked };
}

/** The files that hold uncommitted changes made by the run. */
async function findUncommitted(diffs: CommitDiffs): Promise<string[]> {
  const { context, comparison, headOrEmpty } = diffs;
  const isUnknown = listedIn(comparison.snapshotLost && !context.clone ? context.baseline.dirty : []);
  const paths: string[] = [];
  for (const { path } of (await diffTrees(comparison.workspace, headOrEmpty, comparison.tree)).values()) {
    let usersOnly = isUnknown(path);
    for (const file of userFilesAt(diffs, path)) usersOnly ||= await leavesOnlyUserWork(file);
    if (!usersOnly) paths.push(path);
  }
  return paths;
}

/** Whether HEAD lacks a change that `base` had. A rebase or a reworded commit keeps every change, and so passes. */
async function isRewritten({ workspace, head }: BaselineComparison, base: string | null): Promise<boolean> {
  if (base === null || head === base) return false;
  if (head === null) return true;
  const args = ["rev-list", "--left-only", "--cherry-pick", "--no-merges", "--max-count=1", `${base}...${head}`, "--"];
  return (await git(workspace, args)) !== "";
}

/** Resolves each name in a report's `data.left` both from the repository's root and from the step's folder. */
function pathsNamed(names: string[], root: string, cwd: string): string[] {
  return names.flatMap((name) => [root, cwd].map((folder) => relative(root, resolve(folder, name))));
}

/** `names`: the files or folders that the report says were left uncommitted on purpose. */
export async function judgeCommit(context: BaselineContext, names: string[], cwd: string): Promise<CommitVerdict> {
  const diffs = await readDiffs(context);
  const { comparison } = diffs;
  const sweeps = await findSweeps(diffs);
  const swept = new Set(sweeps.map(({ path }) => path));
  const { lost, reworked } = await findLosses(diffs, swept);
  const faulted = new Set([...swept, ...lost.map(({ path }) => path)]);
  const notCommitted = (await findUncommitted(diffs)).filter((path) => !faulted.has(path));

  const isNamed = listedIn(pathsNamed(names, comparison.workspace.root, cwd).flatMap((path) => [path, `${path}/`]));
  const first = sweeps[0]?.commit;
  const parents = first && (await git(comparison.workspace, ["rev-parse", `${first}^@`]));
  return {
    comparison,
    uncommitted: notCommitted.filter((path) => !isNamed(path)),
    left: notCommitted.filter(isNamed),
    swept: [...swept],
    unstage: [...swept].filter((path) => diffs.userChanges.has(path) || !diffs.userStaged.has(path)),
    beforeSweep: first ? parents?.split("\n")[0] || null : context.baseline.head,
    lost,
    reworked,
    rewritten: await isRewritten(comparison, context.baseline.head),
  };
}
