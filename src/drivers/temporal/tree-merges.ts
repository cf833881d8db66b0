// What to ask of the `merge` activity, and how to record its result. An attempt's change goes into the tree that it
// worked in, and an isolated tree's completed work into the tree around it. The workflow uses this, so it does no I/O.
import type { IsolatedTree } from "../../core/checkpoints.ts";
import { changeOf, treeBySerial, treeOf } from "../../core/isolated-trees.ts";
import { outerPlaceOf } from "../../core/merges.ts";
import type { GitBaseline } from "../../core/owner-and-baseline-types.ts";
import type { RunRequest } from "../../core/requests.ts";
import type { Run, StepNode } from "../../core/run.ts";
import { asTreeState, isolatedSpan } from "./checkpoints.ts";
import { backendOf, type StepChange, type TreeMergeActivityInput, type TreeMergeActivityResult } from "./protocol.ts";

/** All that was done in the tree of a step with `isolate`. */
export function isolatedWorkOf(run: Run, node: StepNode): StepChange {
  const tree = treeOf(run, node) as IsolatedTree;
  const { from, to } = changeOf(tree);
  return {
    from: asTreeState(from),
    to: asTreeState(to),
    step: node.id,
    serial: node.progress.last?.serial ?? 0,
    commits: tree.spans.flatMap(({ commits = [] }) => commits),
    into: outerPlaceOf(run, node).baseline?.isolated,
    workOf: tree.serial,
  };
}

/** Undefined outside git. */
export function mergeInputOf(
  run: Run,
  request: Pick<TreeMergeActivityInput, "locator" | "changes" | "push">,
  at: number,
): TreeMergeActivityInput | undefined {
  const { tree } = backendOf(run);
  if (!tree || !run.baseline) return undefined;
  const targets = request.changes.flatMap(({ into }) => treeBySerial(run, into) ?? []);
  const isolatedTips = Object.fromEntries(targets.map((each) => [each.serial, asTreeState(changeOf(each).to)]));
  const baseline = { head: run.baseline.head, tree: run.baseline.tree };
  return { ...request, tree, isolatedTips, run: { id: run.id, language: run.language, baseline, at } };
}

/** What a `checkpoint` request needs to go into an isolated tree's history. Undefined for the run's own tree. */
export const baselineOfTree = ({ baseline }: Run, isolated: number | undefined): GitBaseline | undefined =>
  isolated === undefined ? undefined : baseline && { ...baseline, dirty: [], isolated };

/** Records each tree before and after a merge, so that what lies between the two is one step's work. */
export function requestsAfterMerge(
  run: Run,
  { changes }: TreeMergeActivityInput,
  { tree, merges = [], conflictingFiles = {} }: TreeMergeActivityResult,
): RunRequest[] {
  const { branch } = tree;
  const requests = changes.flatMap(({ serial, step, commits, into, workOf }, at): RunRequest[] => {
    const [merge, conflicts] = [merges[at], conflictingFiles[at]];
    const outcome: RunRequest[] =
      workOf !== undefined && (merge || conflicts) ? [{ type: "merge", step, serial: workOf, conflicts }] : [];
    if (!merge) return outcome;
    const [baseline, span, left] = [
      baselineOfTree(run, into),
      isolatedSpan(serial, step),
      treeBySerial(run, workOf)?.left,
    ];
    return [
      { type: "checkpoint", baseline, checkpoint: { branch, ...merge.from }, opens: [span] },
      { type: "checkpoint", baseline, checkpoint: { branch, ...merge.to }, closes: [{ ...span, commits }], left },
      ...outcome,
    ];
  });
  return [...requests, { type: "configure", setting: { authority: { ...backendOf(run), tree } } }];
}
