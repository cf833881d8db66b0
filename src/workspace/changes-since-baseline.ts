// Compares a run's working tree with its baseline. All paths are relative to the repository's root.
import type { FileChange } from "../core/authorship.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import type { BaselineContext } from "./baseline.ts";
import { listedIn, repositoryAt } from "./find-repository.ts";
import { hasObject } from "./git.ts";
import type { GitStatus } from "./git-status.ts";
import { patchNotice, SNAPSHOT_LOST, shortPatchOf } from "./patch.ts";
import { emptyTree, openWorkspace, type RunGitContext } from "./run-objects.ts";
import { readTreeStatus, snapshot } from "./snapshot.ts";
import { diffTrees } from "./tree-diff.ts";

export interface BaselineComparison {
  workspace: RunGitContext;
  head: string | null;
  /** A snapshot of the working files as they are now. */
  tree: string;
  /** The baseline's HEAD, or the empty tree. */
  base: string;
  /** The baseline's snapshot; `base` where that is lost. */
  start: string;
  /** The baseline's snapshot was deleted with the run's folder. Only the names of the user's files are known. */
  snapshotLost: boolean;
  /** The user's uncommitted changes when the run began: the diff from `base` to `start`. */
  userChanges: Map<string, FileChange>;
  /** The files that the run has changed: the value of `run.changed`. */
  changed: string[];
  /** Files that differ from `start`, but that the run is not known to have changed. */
  notByRun: string[];
}

/** Opens the repository that the run works in, and reads its status. Throws if the repository is gone. */
export async function openRepository(
  context: BaselineContext,
): Promise<{ workspace: RunGitContext; status: GitStatus }> {
  const root = context.clone ?? context.baseline.root;
  const repository = repositoryAt(root);
  const workspace = repository && openWorkspace(repository, context);
  const status = workspace && (await readTreeStatus(workspace));
  if (workspace && status) return { workspace, status };
  throw repositoryGone(root);
}

export function repositoryGone(root: string): WfeError {
  return new WfeError(
    "repository-gone",
    words(
      `The run works in ${root}, where git finds no repository now.`,
      `此运行的工作目录 ${root} 已不是可用的 git 仓库。`,
    ),
    words("Put the repository back there, or start a new run.", "请把仓库放回原处，或重新开始一次运行。"),
  );
}

/** The commit at which the run began, or the empty tree. Throws if the repository lacks that commit. */
export async function baseOf(workspace: RunGitContext, head: string | null): Promise<string> {
  if (head === null) return emptyTree(workspace);
  if (await hasObject(workspace, head)) return head;
  throw new WfeError(
    "base-gone",
    words(
      `The run began at commit ${head}, which ${workspace.root} does not have.`,
      `此运行始于提交 ${head}，但 ${workspace.root} 中没有这个提交。`,
    ),
    words("Fetch that commit, or start a new run.", "请取回（fetch）该提交，或重新开始一次运行。"),
  );
}

export async function compareToBaseline(context: BaselineContext): Promise<BaselineComparison> {
  const { baseline } = context;
  const { workspace, status } = await openRepository(context);
  const base = await baseOf(workspace, baseline.head);
  const snapshotLost = baseline.tree !== base && !(await hasObject(workspace, baseline.tree));
  const start = snapshotLost ? base : baseline.tree;
  const userChanges = await diffTrees(workspace, base, start);
  const tree = await snapshot(workspace, status, [...userChanges.keys()]);
  const differing = [...(await diffTrees(workspace, start, tree)).values()];

  const wasDirty = listedIn(baseline.dirty);
  // Another clone never had the user's uncommitted changes, so there a file that equals the base is unchanged.
  const isForeign = ({ path, after }: FileChange): boolean =>
    context.clone ? userChanges.get(path)?.before === after : snapshotLost && wasDirty(path);
  const changed = differing.filter((change) => !isForeign(change)).map(({ path }) => path);
  const notByRun = differing.filter(isForeign).map(({ path }) => path);
  return { workspace, head: status.head, tree, base, start, snapshotLost, userChanges, changed, notByRun };
}

/** The files that differ from the baseline, committed or not. */
export const changedFiles = async (context: BaselineContext): Promise<string[]> =>
  (await compareToBaseline(context)).changed;

/** The diff of `changedFiles`. A long one is cut, says so, and lists the files. */
export async function diffSince(context: BaselineContext): Promise<string> {
  const { workspace, start, tree, notByRun, snapshotLost } = await compareToBaseline(context);
  const files = await diffTrees(workspace, start, tree);
  for (const path of notByRun) files.delete(path);
  return (
    patchNotice(SNAPSHOT_LOST, snapshotLost ? notByRun : []) + (await shortPatchOf(workspace, [...files.values()]))
  );
}

/** Identifies HEAD and the working files as they are now, for `changedSince`. Parallel steps may call it at once. */
export async function fingerprint(context: BaselineContext): Promise<string> {
  const { workspace, status } = await openRepository(context);
  return `${status.head} ${await snapshot(workspace, status)}`;
}

/** The files that differ from a fingerprint; `HEAD` comes first if that has moved. */
export async function changedSince(context: BaselineContext, earlier: string): Promise<string[]> {
  const [earlierHead, earlierTree = ""] = earlier.split(" ");
  const { workspace, status } = await openRepository(context);
  const files = await diffTrees(workspace, earlierTree, await snapshot(workspace, status));
  return [...(earlierHead === String(status.head) ? [] : ["HEAD"]), ...files.keys()];
}
