// Rule 1: which steps may begin.
import { isHeld, isOpen, stopsRun } from "./goto.ts";
import { kindOf, lineage, needsEvaluation } from "./nodes.ts";
import type { Run, StepGroup, StepNode } from "./run.ts";

export const budgetOf = (run: Run): number | undefined => run.options.maxCostUsd ?? run.workflow.maxCostUsd;

// Sums of cents are inexact in binary: 0.7 + 0.1 must count as having reached 0.8.
export const isOverBudget = (run: Run): boolean => run.costUsd + 1e-9 >= (budgetOf(run) ?? Number.POSITIVE_INFINITY);

/** Whether the run starts nothing new. */
function isHalted(run: Run): boolean {
  if (run.cancelled !== undefined || run.unavailable || isOverBudget(run)) return true;
  for (const node of run.tally.stopped) if (stopsRun(node)) return true;
  return false;
}

/** How many more of the group's steps may begin. */
function freePlaces(run: Run, { parent, occupied }: StepGroup): number {
  if (!parent) return Number.POSITIVE_INFINITY;
  if (!lineage(parent).every((node) => isOpen(node) && !isHeld(run, node))) return 0;
  const most = kindOf(parent) === "each" ? parent.step.maxParallel : undefined;
  return (most ?? Number.POSITIVE_INFINITY) - occupied;
}

function* offered(run: Run, which: "startable" | "unopened"): Generator<StepNode> {
  if (isHalted(run)) return;
  for (const group of run.tally.offering) {
    let places = group[which].size > 0 ? freePlaces(run, group) : 0;
    for (const node of group[which]) {
      if (places <= 0) break;
      if (isHeld(run, node)) continue;
      places -= 1;
      yield node;
    }
  }
}

/**
 * The agent and command steps that may start, also those whose retry delay has not passed. Lazy, so that a driver with
 * one free job does not pay for 10,000 ready steps; take what you need before you change the run.
 */
export function* readyNodes(run: Run): Generator<StepNode> {
  if (!isHalted(run)) for (const node of run.tally.busy) if (node.progress.phase === "granted") yield node;
  yield* offered(run, "startable");
}

/** The steps that may begin once a driver has worked out their `when`, `for_each`, `with` or question. */
export const unevaluatedNodes = (run: Run): Generator<StepNode> => offered(run, "unopened");

/** Whether the node is one of those two kinds, by the rules alone and whatever the time. */
export function mayBegin(run: Run, node: StepNode): boolean {
  if (node.progress.phase === "granted") return run.cancelled === undefined;
  if (node.progress.phase !== "pending" || node.blockers > 0) return false;
  return !isHalted(run) && !isHeld(run, node) && freePlaces(run, node.group) > 0;
}

/** Whether it is one of `readyNodes`, or a granted retry in a halted run. It may have been discarded meanwhile. */
export const mayStart = (run: Run, node: StepNode): boolean =>
  run.nodes.get(node.id) === node && mayBegin(run, node) && !needsEvaluation(node);

/** Whether its retry delay has passed. */
export const isDue = ({ progress }: StepNode, at: number): boolean =>
  progress.phase === "granted" || at >= (progress.notBefore ?? 0);
