// Merges the steps' changes into the run's tree, and pushes the result to the run's branch.
import { words } from "../../../messages/localization.ts";
import type { GitRemote } from "../../../workspace/remote.ts";
import {
  asCommit,
  isSameTreeState,
  mergeChange,
  type TreeState,
  type TreeStateChange,
} from "../../../workspace/tree-state.ts";
import type { TreeMergeActivityInput, TreeMergeActivityResult } from "../protocol.ts";

const MAX_NAMED = 20;

/** Returns the branch that was pushed. If someone else has pushed to `branch`, the run takes the next free name. */
async function pushBranch(remote: GitRemote, branch: string, before: string, commit: string): Promise<string> {
  let name = branch;
  for (let number = 2; !(await remote.moveBranch(name, name === branch ? before : "", commit)); number++)
    name = `${branch}-${number}`;
  return name;
}

function commitOf(remote: GitRemote, state: TreeState, { run }: TreeMergeActivityInput): Promise<string> {
  const message = words(`Uncommitted work of ${run.id}`, `${run.id} 中尚未提交的改动`)[run.language];
  return asCommit(remote.cache.workspace, state, run.baseline, { message, at: run.at });
}

/** Pushes a change that conflicts to a branch of its own, and returns the message for the user. */
async function keepOnConflictBranch(
  remote: GitRemote,
  request: TreeMergeActivityInput,
  { serial, to }: TreeMergeActivityInput["changes"][number],
  paths: string[],
): Promise<string> {
  const commit = await commitOf(remote, to, request);
  const branch = await pushBranch(remote, `${request.tree.branch}-conflict-${serial}`, "", commit);
  const files =
    paths.slice(0, MAX_NAMED).join(", ") + (paths.length > MAX_NAMED ? `, … (+${paths.length - MAX_NAMED})` : "");
  return words(
    `its work is kept on the branch ${branch}, and a resume does the step again on top of the others'. It conflicts with a parallel step's in: ${files}`,
    `它的成果保存在分支 ${branch} 上；继续运行会在其他步骤的成果之上重做该步骤。与并行步骤冲突的文件：${files}`,
  )[request.run.language];
}

export async function merge(remote: GitRemote, request: TreeMergeActivityInput): Promise<TreeMergeActivityResult> {
  const { tree, changes, run } = request;
  await remote.fetchTreeStates([tree.tip, ...changes.flatMap(({ from, to }) => [from, to])]);
  const conflicts: Record<number, string> = {};
  const merges: (TreeStateChange | null)[] = changes.map(() => null);
  let { tip } = tree;
  for (const [at, change] of changes.entries()) {
    // The change that an attempt's checks made builds on its agent's change, which has already conflicted.
    if (change.serial in conflicts) continue;
    const message = words(`Merge the step ${change.step}`, `合并步骤 ${change.step}`)[run.language];
    const merged = await mergeChange(remote.cache.workspace, tip, change, { message, at: run.at });
    if ("state" in merged) [merges[at], tip] = [{ from: tip, to: merged.state }, merged.state];
    else conflicts[change.serial] = await keepOnConflictBranch(remote, request, change, merged.conflicts);
  }
  // Each merged state becomes a checkpoint, which other machines must be able to read.
  const sent = [tree.tip, ...changes.map(({ to }) => to)];
  const unsent = merges.flatMap((each) => each?.to ?? []).filter((a) => !sent.some((b) => isSameTreeState(a, b)));
  if (unsent.length > 0) await remote.pushTreeStates(unsent);
  if (!request.push) return { tree: { ...tree, tip, isAhead: true }, conflicts, merges };
  const pushed = await commitOf(remote, tip, request);
  const branch = await pushBranch(remote, tree.branch, tree.pushed, pushed);
  return { tree: { ...tree, tip, branch, pushed, isAhead: false }, conflicts, merges };
}
