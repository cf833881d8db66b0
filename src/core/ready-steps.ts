// Which steps may begin. A pending step is ready once all its ancestors are completed or skipped, while the run is running.
import { awaitsReset, letsChildrenRun, stopsRun } from "./goto.ts";
import { isolatingNodes } from "./isolated-trees.ts";
import { awaitsFirstTurn } from "./queue.ts";
import type { Run, StepGroup, StepNode } from "./run.ts";
import { descendants, kindOf, lineage, needsEvaluation, parentOf } from "./step-tree-queries.ts";

export const budgetOf = (run: Run): number | undefined => run.options.maxCostUsd ?? run.workflow.maxCostUsd;

// Sums of cents are inexact in binary: 0.7 + 0.1 must count as having reached 0.8.
export const isOverBudget = (run: Run): boolean => run.costUsd + 1e-9 >= (budgetOf(run) ?? Number.POSITIVE_INFINITY);

/** Whether the run is paused, failed, cancelled or yet to have its turn, and so starts nothing new. */
function isHalted(run: Run): boolean {
  if (run.cancelled !== undefined || run.paused || run.unavailable || isOverBudget(run)) return true;
  if (awaitsFirstTurn(run)) return true;
  for (const node of run.tally.stopped) if (stopsRun(node)) return true;
  return false;
}

/** How many more of the group's steps may begin. */
function freeSlots(run: Run, { parent, occupied }: StepGroup): number {
  if (!parent) return Number.POSITIVE_INFINITY;
  if (!lineage(parent).every((node) => letsChildrenRun(node) && !awaitsReset(run, node))) return 0;
  const max = kindOf(parent) === "each" ? parent.step.maxParallel : undefined;
  return (max ?? Number.POSITIVE_INFINITY) - occupied;
}

/** A step that waits for a person, or cannot go on, must not keep the others waiting too. */
const isAtWork = (run: Run, node: StepNode): boolean =>
  [node, ...descendants(node)].some((each) => run.tally.busy.has(each) || (each !== node && mayBegin(run, each)));

const outerNodeOf = (node: StepNode): StepNode | undefined => isolatingNodes(parentOf(node))[0];

/** Whether another step, whose work goes into the same tree, is being done again after a conflict. */
export const isOtherRedoAtWork = (run: Run, node: StepNode): boolean =>
  [...run.tally.redoing].some(
    (each) => each !== node && outerNodeOf(each) === outerNodeOf(node) && isAtWork(run, each),
  );

/** Steps that have conflicted are done again one at a time, or all but one could lose a second time. */
const awaitsTurn = (run: Run, node: StepNode): boolean =>
  node.progress.conflicted === true && isOtherRedoAtWork(run, node);

function* candidates(run: Run, which: "startable" | "unevaluated"): Generator<StepNode> {
  if (isHalted(run)) return;
  const turnsTaken = new Set<StepNode | undefined>();
  for (const group of run.tally.offering) {
    let slots = group[which].size > 0 ? freeSlots(run, group) : 0;
    for (const node of group[which]) {
      if (slots <= 0) break;
      if (awaitsReset(run, node) || awaitsTurn(run, node)) continue;
      if (node.progress.conflicted && turnsTaken.has(outerNodeOf(node))) continue;
      if (node.progress.conflicted) turnsTaken.add(outerNodeOf(node));
      slots -= 1;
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
  yield* candidates(run, "startable");
}

/** The steps that may begin once a driver has evaluated their `when`, `for_each`, `with` or question. */
export const unevaluatedNodes = (run: Run): Generator<StepNode> => candidates(run, "unevaluated");

/** Whether the step may start or be evaluated, leaving aside any retry delay. */
export function mayBegin(run: Run, node: StepNode): boolean {
  if (node.progress.phase === "granted") return run.cancelled === undefined;
  if (node.progress.phase !== "pending" || node.blockers > 0) return false;
  return !isHalted(run) && !awaitsReset(run, node) && freeSlots(run, node.group) > 0 && !awaitsTurn(run, node);
}

/** Whether an attempt of the step may start. A node that a goto has meanwhile removed from the run may not. */
export const mayStart = (run: Run, node: StepNode): boolean =>
  run.nodes.get(node.id) === node && mayBegin(run, node) && !needsEvaluation(node);

/** Whether the step's retry delay, if it has one, has passed. */
export const isDue = ({ progress }: StepNode, at: number): boolean =>
  progress.phase === "granted" || at >= (progress.notBefore ?? 0);
