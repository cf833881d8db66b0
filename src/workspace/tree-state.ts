// A working tree as three git ids, which can be pushed to other machines, and the merge of parallel steps' trees.
import type { GitBaseline } from "../core/owner-and-baseline-types.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { type GitContext, git, gitFailed, tryGit } from "./git.ts";
import { type RunGitContext, withIndexCopy } from "./run-objects.ts";
import { diffTrees } from "./tree-diff.ts";

/** The state of a working tree: its HEAD commit, the tree of its index, and the tree of its working files. */
export type TreeState = { head: string; index: string; tree: string };

export const isSameTreeState = (a: TreeState, b: TreeState): boolean =>
  a.head === b.head && a.index === b.index && a.tree === b.tree;

/** `at` is in milliseconds. The same arguments give the same commit on every machine, so that a push can be repeated. */
export function commitTree(
  context: GitContext,
  tree: string,
  parents: string[],
  message = "wfe",
  at = 0,
): Promise<string> {
  const identity = { NAME: "wfe", EMAIL: "wfe@localhost", DATE: `@${Math.floor(at / 1000)} +0000` };
  const env = Object.entries(identity).flatMap(([key, value]) => [
    [`GIT_AUTHOR_${key}`, value],
    [`GIT_COMMITTER_${key}`, value],
  ]);
  const args = ["commit-tree", "--no-gpg-sign", "-m", message, ...parents.flatMap((parent) => ["-p", parent]), tree];
  return git({ root: context.root, env: { ...context.env, ...Object.fromEntries(env) } }, args);
}

type TreeMergeResult = { id: string; conflicts?: string[] };

type BaselineIds = Pick<GitBaseline, "head" | "tree">;

const GIT_USAGE = 129;

async function mergeCommits(context: GitContext, ours: string, theirs: string): Promise<TreeMergeResult> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  const result = await tryGit(context, [...args, ours, theirs]);
  if (result.status === GIT_USAGE) {
    throw new WfeError(
      "git",
      words(
        "Merging the work of parallel steps needs git 2.38 or later.",
        "合并并行步骤的成果需要 git 2.38 或更高版本。",
      ),
      words("Update git on the workers.", "请升级各 worker 上的 git。"),
    );
  }
  const [id, ...conflicts] = result.stdout.toString().split("\0").filter(Boolean);
  if (result.status > 1 || id === undefined) throw gitFailed(context, "merge-tree", result);
  return result.status === 0 ? { id } : { id, conflicts };
}

async function mergeTrees(context: GitContext, base: string, ours: string, theirs: string): Promise<TreeMergeResult> {
  if (ours === base || ours === theirs) return { id: theirs };
  if (theirs === base) return { id: ours };
  const root = [await commitTree(context, base, [])];
  return mergeCommits(context, await commitTree(context, ours, root), await commitTree(context, theirs, root));
}

/** The working tree before and after a step. */
export interface TreeStateChange {
  from: TreeState;
  to: TreeState;
}

/** Merges a step's change into `current`, which parallel steps may have moved. The step's commits stay as they are. */
export async function mergeChange(
  context: GitContext,
  current: TreeState,
  { from, to }: TreeStateChange,
  commit: { message: string; at: number },
): Promise<{ state: TreeState } | { conflicts: string[] }> {
  const tree = await mergeTrees(context, from.tree, current.tree, to.tree);
  if (tree.conflicts) return { conflicts: tree.conflicts };
  const index = await mergeTrees(context, from.index, current.index, to.index);
  if (index.conflicts) return { conflicts: index.conflicts };
  let head = current.head === from.head ? to.head : current.head;
  if (head !== to.head && to.head !== from.head) {
    const merged = await mergeCommits(context, head, to.head);
    if (merged.conflicts) return { conflicts: merged.conflicts };
    head = await commitTree(context, merged.id, [head, to.head], commit.message, commit.at);
  }
  return { state: { head, index: index.id, tree: tree.id } };
}

/** The tree of the working files, minus the user's own uncommitted changes to files that no step has touched. */
async function runsOwnTree(workspace: RunGitContext, current: TreeState, baseline: BaselineIds): Promise<string> {
  const userChanges = await diffTrees(workspace, baseline.head ?? baseline.tree, baseline.tree);
  if (userChanges.size === 0) return current.tree;
  const uncommitted = [...(await diffTrees(workspace, current.head, current.tree)).values()];
  const input = uncommitted
    .filter(({ path, after }) => userChanges.get(path)?.after === after)
    .map(({ path, before }) => `${before ?? `0 ${"0".repeat(current.head.length)}`}\t${path}\0`)
    .join("");
  return withIndexCopy(workspace, async (indexContext) => {
    await git(indexContext, ["read-tree", current.tree]);
    await git(indexContext, ["update-index", "-z", "--index-info"], { input });
    return git(indexContext, ["write-tree"]);
  });
}

/** Returns one commit for the state: its HEAD, with a commit on top for whatever the steps left uncommitted. */
export async function asCommit(
  workspace: RunGitContext,
  current: TreeState,
  baseline: BaselineIds,
  { message, at }: { message: string; at: number },
): Promise<string> {
  const tree = await runsOwnTree(workspace, current, baseline);
  const isCommitted = tree === (await git(workspace, ["rev-parse", `${current.head}^{tree}`]));
  return isCommitted ? current.head : commitTree(workspace, tree, [current.head], message, at);
}
