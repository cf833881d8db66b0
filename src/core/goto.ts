// A goto resets its target and every step that depends on the target. The reset waits until none of those steps is
// running or has stopped the run, so that reviewers who reject in parallel cause one rework, with all their findings.

import type { PendingGoto, Run, StepNode } from "./run.ts";
import { governingLineage, isDueCleanUp, isWithin, nodeOf, parentOf, withConsequences } from "./step-tree-queries.ts";

const resetSets = new WeakMap<PendingGoto, { top: Run["top"]; nodes: Set<StepNode> }>();

/** The steps that a goto resets. The failing step is added, because `engine.py` allowed targets that are not its ancestors. */
export function resetSet(run: Run, goto: PendingGoto): Set<StepNode> {
  const known = resetSets.get(goto);
  if (known?.top === run.top) return known.nodes;
  const nodes = withConsequences([nodeOf(run, goto.target), nodeOf(run, goto.source)]);
  resetSets.set(goto, { top: run.top, nodes });
  return nodes;
}

/** Whether a pending goto is going to reset this step. */
export const awaitsReset = (run: Run, node: StepNode): boolean =>
  run.gotos.some((goto) => resetSet(run, goto).has(node));

/** A pause, or a top-level step's abort, stops the whole run. A child step's abort only fails its parent. */
export const stopsRun = (node: StepNode): boolean => node.progress.stop?.action === "pause" || !parentOf(node);

/** A parent starts no more children once one of them has aborted. */
export const letsChildrenRun = (parent: StepNode): boolean =>
  parent.progress.phase === "expanded" && !parent.children?.aborted;

function mustWait(run: Run, goto: PendingGoto, unsettled: StepNode[]): boolean {
  const nodes = resetSet(run, goto);
  const parents = governingLineage(nodeOf(run, goto.target)).slice(1);
  // The reset would discard a nested workflow's clean-up, so that runs first.
  const awaitsCleanUp = [...run.tally.cleanUps].some((node) =>
    nodes.has(node) ? isDueCleanUp(node) : isWithin(node, nodes),
  );
  return !parents.every(letsChildrenRun) || awaitsCleanUp || unsettled.some((node) => isWithin(node, nodes));
}

/** The gotos that can apply now. A goto also waits if another, which must still wait, is going to reset its target. */
export function dueGotos(run: Run): PendingGoto[] {
  if (run.gotos.length === 0) return [];
  const unsettled = [...run.tally.busy, ...[...run.tally.stopped].filter(stopsRun)];
  const waiting = run.gotos.filter((goto) => mustWait(run, goto, unsettled));
  return run.gotos.filter((goto) => {
    // A clean-up that is due finishes first, with the gotos within it.
    const around = governingLineage(nodeOf(run, goto.target)).filter((node) => !isDueCleanUp(node));
    return !waiting.some((other) => around.some((node) => resetSet(run, other).has(node)));
  });
}
