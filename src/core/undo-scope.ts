// Which attempts an undo takes back.
import type { AttemptSpan } from "./checkpoints.ts";
import { isolatingNodes } from "./isolated-trees.ts";
import { redoSet } from "./reset-steps.ts";
import type { Run, StepNode } from "./run.ts";
import { isWithin, nodeOf } from "./step-tree-queries.ts";

export interface UndoScope {
  /** The steps that become pending, with all that depends on them. Undefined if the whole run is undone. */
  from: string[] | undefined;
  /** Whether the undo takes back what this span changed. */
  includes(span: AttemptSpan): boolean;
}

/** The step with this id, or its nearest parent if a reset has discarded it. A child's id is `parent/x` or `parent[n]`. */
function nearestNode(run: Run, id: string): StepNode | undefined {
  const end = Math.max(id.lastIndexOf("/"), id.lastIndexOf("["));
  return run.nodes.get(id) ?? (end > 0 ? nearestNode(run, id.slice(0, end)) : undefined);
}

const canBeUndone = ({ undone, engine }: AttemptSpan): boolean => !undone && engine !== "undo";

/**
 * Without a step, all attempts. With one: those of the step, of all that depends on it, and of the steps that own a
 * change jointly with any of these. Each of `jointOwners` lists the owners of one change.
 */
export function undoScope(run: Run, step: string | undefined, jointOwners: AttemptSpan[][]): UndoScope {
  if (step === undefined) return { from: undefined, includes: canBeUndone };
  // An isolated workflow's work was merged as one, so it is taken back as one.
  const merged = isolatingNodes(nodeOf(run, step)).findLast(({ progress }) => progress.isolation?.outcome === "merged");
  const from = [merged?.id ?? step];
  const nodes = redoSet(merged ?? nodeOf(run, step));
  const includes = (span: AttemptSpan): boolean => {
    const authors = [span.step, span.mergedBy ?? []].flat().flatMap((id) => nearestNode(run, id) ?? []);
    return canBeUndone(span) && authors.some((node) => isWithin(node, nodes));
  };
  const groups = jointOwners.filter((owners) => owners.length > 1);
  for (let known = 0; known < from.length; ) {
    known = from.length;
    for (const span of groups.filter((owners) => owners.some(includes)).flat()) {
      const node = canBeUndone(span) && !includes(span) ? nearestNode(run, span.step) : undefined;
      if (!node) continue;
      from.push(node.id);
      for (const each of redoSet(node)) nodes.add(each);
    }
  }
  return { from, includes };
}
