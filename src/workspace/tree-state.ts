// A working tree in a form that can travel, and how two of them become one.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Baseline } from "../core/machine.ts";
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import { askGit, type GitContext, git, gitFailed } from "./git.ts";
import type { Workspace } from "./snapshot.ts";
import { compare } from "./trees.ts";

/** HEAD, and trees of what is staged and of the working files. */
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

type Merged = { id: string; conflicts?: string[] };

const GIT_USAGE = 129;

async function mergeCommits(context: GitContext, ours: string, theirs: string): Promise<Merged> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  const answer = await askGit(context, [...args, ours, theirs]);
  if (answer.status === GIT_USAGE) {
    throw new WfeError(
      "git",
      words(
        "Merging the work of parallel steps needs git 2.38 or later.",
        "合并并行步骤的成果需要 git 2.38 或更高版本。",
      ),
      words("Update git on the workers.", "请升级各 worker 上的 git。"),
    );
  }
  const [id, ...conflicts] = answer.stdout.toString().split("\0").filter(Boolean);
  if (answer.status > 1 || id === undefined) throw gitFailed(context, "merge-tree", answer);
  return answer.status === 0 ? { id } : { id, conflicts };
}

async function mergeTrees(context: GitContext, base: string, ours: string, theirs: string): Promise<Merged> {
  if (ours === base || ours === theirs) return { id: theirs };
  if (theirs === base) return { id: ours };
  const root = [await commitTree(context, base, [])];
  return mergeCommits(context, await commitTree(context, ours, root), await commitTree(context, theirs, root));
}

/** What a step made of the tip `from`. */
export interface TreeStateChange {
  from: TreeState;
  to: TreeState;
}

/** Adds a change to a tip that may have moved on. The step's commits stay as they are, under a merge commit if need be. */
export async function mergeChange(
  context: GitContext,
  tip: TreeState,
  { from, to }: TreeStateChange,
  commit: { message: string; at: number },
): Promise<{ tip: TreeState } | { conflicts: string[] }> {
  const tree = await mergeTrees(context, from.tree, tip.tree, to.tree);
  if (tree.conflicts) return { conflicts: tree.conflicts };
  const index = await mergeTrees(context, from.index, tip.index, to.index);
  if (index.conflicts) return { conflicts: index.conflicts };
  let head = tip.head === from.head ? to.head : tip.head;
  if (head !== to.head && to.head !== from.head) {
    const merged = await mergeCommits(context, head, to.head);
    if (merged.conflicts) return { conflicts: merged.conflicts };
    head = await commitTree(context, merged.id, [head, to.head], commit.message, commit.at);
  }
  return { tip: { head, index: index.id, tree: tree.id } };
}

/** The working files, without the user's own uncommitted work where no step has touched it. */
async function runsOwnTree(
  workspace: Workspace,
  tip: TreeState,
  baseline: Pick<Baseline, "head" | "tree">,
): Promise<string> {
  const users = await compare(workspace, baseline.head ?? baseline.tree, baseline.tree);
  if (users.size === 0) return tip.tree;
  const uncommitted = [...(await compare(workspace, tip.head, tip.tree)).values()];
  const input = uncommitted
    .filter(({ path, after }) => users.get(path)?.after === after)
    .map(({ path, before }) => `${before ?? `0 ${"0".repeat(tip.head.length)}`}\t${path}\0`)
    .join("");
  const file = join(workspace.root, `index-${randomUUID()}`);
  const place = { root: workspace.root, env: { ...workspace.env, GIT_INDEX_FILE: file } };
  try {
    await git(place, ["read-tree", tip.tree]);
    await git(place, ["update-index", "-z", "--index-info"], { input });
    return await git(place, ["write-tree"]);
  } finally {
    rmSync(file, { force: true });
  }
}

/** A tip as one commit: its HEAD, with a commit on top for whatever the steps left uncommitted. */
export async function asCommit(
  workspace: Workspace,
  tip: TreeState,
  baseline: Pick<Baseline, "head" | "tree">,
  { message, at }: { message: string; at: number },
): Promise<string> {
  const tree = await runsOwnTree(workspace, tip, baseline);
  const isCommitted = tree === (await git(workspace, ["rev-parse", `${tip.head}^{tree}`]));
  return isCommitted ? tip.head : commitTree(workspace, tree, [tip.head], message, at);
}
