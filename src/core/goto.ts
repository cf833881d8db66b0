// Rules 6 and 7: what a goto resets, and when.
import { isWithin, lineage, nodeOf, parentOf, withDependents } from "./nodes.ts";
import type { PendingGoto, Run, StepNode } from "./run.ts";

const resetSets = new WeakMap<PendingGoto, { top: Run["top"]; nodes: Set<StepNode> }>();

/** The target and all that depends on it. The failing step is named too, for `engine.py` let a goto go anywhere. */
export function resetSet(run: Run, goto: PendingGoto): Set<StepNode> {
  const known = resetSets.get(goto);
  if (known?.top === run.top) return known.nodes;
  const nodes = withDependents([nodeOf(run, goto.target), nodeOf(run, goto.source)]);
  resetSets.set(goto, { top: run.top, nodes });
  return nodes;
}

/** Whether a waiting goto will reset this very node. */
export const isHeld = (run: Run, node: StepNode): boolean => run.gotos.some((goto) => resetSet(run, goto).has(node));

/** A child's abort fails only its parent; every other stop is the run's. */
export const stopsRun = (node: StepNode): boolean => node.progress.stop?.action === "pause" || !parentOf(node);

/** Whether a parent still lets its children work. */
export const isOpen = (parent: StepNode): boolean => parent.progress.phase === "expanded" && !parent.children?.aborted;

function mustWait(run: Run, goto: PendingGoto, unquiet: StepNode[]): boolean {
  const nodes = resetSet(run, goto);
  const parents = lineage(nodeOf(run, goto.target)).slice(1);
  return !parents.every(isOpen) || unquiet.some((node) => isWithin(node, nodes));
}

/** The gotos that can apply now. One whose target a still waiting goto will reset waits for that one. */
export function dueGotos(run: Run): PendingGoto[] {
  if (run.gotos.length === 0) return [];
  const unquiet = [...run.tally.busy, ...[...run.tally.stopped].filter(stopsRun)];
  const waiting = run.gotos.filter((goto) => mustWait(run, goto, unquiet));
  return run.gotos.filter((goto) => {
    const target = nodeOf(run, goto.target);
    return !waiting.some((other) => isWithin(target, resetSet(run, other)));
  });
}
