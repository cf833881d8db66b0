// Merges an isolated step's work, and tells the core how that went.
import { setImmediate } from "node:timers/promises";
import { IsolatedWorkMerge, MERGE_NOT_DUE } from "../../changes/merge-isolated-work.ts";
import { isSameCheckpoint } from "../../core/checkpoints.ts";
import { changeOf, isolatingNodes, treeOf } from "../../core/isolated-trees.ts";
import type { StepNode } from "../../core/run.ts";
import { parentOf } from "../../core/step-tree-queries.ts";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { explain, isInterruption, WfeError } from "../../messages/wfe-error.ts";
import type { RunStore } from "../../store/store.ts";
import { IsolatedWorkspace, treeWork } from "./isolated-workspace.ts";
import { SharedWorkspace } from "./shared-workspace.ts";

/** Returns the paths that conflict, and has then changed and recorded nothing. Throws if the tree cannot be written. */
export async function mergeWorkOf(store: RunStore, node: StepNode): Promise<string[]> {
  const [{ request, target }, tree] = [new IsolatedWorkMerge(store, node), treeOf(store.run, node)];
  const change = tree && changeOf(tree);
  if (!change || isSameCheckpoint(change.from, change.to)) {
    store.change((submit) => submit(request));
    return [];
  }
  const owners = target.isolated === undefined ? [] : isolatingNodes(parentOf(node));
  const outer = owners.find(({ progress }) => progress.isolation?.serial === target.isolated);
  return (outer ? new IsolatedWorkspace(store, outer, { merges: node }) : new SharedWorkspace(store, node)).merge(
    change,
  );
}

function outsideConflict(paths: string[]): Localized {
  const files = oneLine(paths.join(", "), 600);
  return words(
    `its work conflicts with changes that were made outside the run, in ${files}. Nothing was merged. Take those changes back and resume, and its work is merged. Or keep them and resume, and the step is done again on top of them.`,
    `它的成果与运行之外的改动冲突：${files}。未合并任何内容。撤回那些改动后继续运行，即可合并它的成果；保留那些改动并继续运行，则会在其基础上重做该步骤。`,
  );
}

export async function mergeCompletedWork(store: RunStore, node: StepNode): Promise<void> {
  const [merge, { language }] = [new IsolatedWorkMerge(store, node), store.run];
  // The step that has taken the last merged one's place asks for its tree first.
  await setImmediate();
  try {
    const conflicts = await treeWork.runExclusive(() => mergeWorkOf(store, node));
    if (conflicts.length === 0) return;
    const outside = await merge.changedOutside(conflicts);
    const pause = outside.length > 0 ? outsideConflict(outside)[language] : undefined;
    store.change((submit) => submit({ ...merge.request, conflicts, pause }));
  } catch (error) {
    if (!(error instanceof WfeError)) throw error;
    if (error.code === MERGE_NOT_DUE || isInterruption(error)) return;
    store.change((submit) => submit({ ...merge.request, pause: explain(error, language) }));
  }
}
