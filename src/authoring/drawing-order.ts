import type { Step } from "../core/workflow.ts";

/** For each id, the steps that depend on it directly, in the order of the file. */
export function dependentsIn(steps: Step[]): Map<string, Step[]> {
  const dependents = new Map<string, Step[]>(steps.map(({ id }) => [id, []]));
  for (const step of steps) for (const id of new Set(step.dependsOn)) dependents.get(id)?.push(step);
  return dependents;
}

/** Each step after its dependencies. A branch is followed to its end before the next begins, so few are open at once. */
export function inDrawingOrder(steps: Step[]): Step[] {
  const dependents = dependentsIn(steps);
  const waiting = new Map(steps.map((step) => [step, new Set(step.dependsOn)]));
  const ready = steps.filter((step) => step.dependsOn.length === 0).reverse();
  const order: Step[] = [];
  for (let step = ready.pop(); step; step = ready.pop()) {
    order.push(step);
    for (const next of dependents.get(step.id)?.toReversed() ?? []) {
      waiting.get(next)?.delete(step.id);
      if (waiting.get(next)?.size === 0) ready.push(next);
    }
  }
  return order;
}
