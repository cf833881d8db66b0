// Keeps `run.tally` up to date: the sets of ready, busy and stopped steps. With it, no event has to walk the whole run.

import type { Run, StepGroup, StepNode, StepPhase } from "./run.ts";
import { isCleanUp, isDone, lineage, needsEvaluation } from "./step-tree-queries.ts";

const BUSY = new Set<StepPhase>(["granted", "running", "undecided", "merging", "evaluating"]);
const OCCUPYING = new Set<StepPhase>([...BUSY, "asking", "expanded"]);

function include<T>(set: Set<T>, member: T, included: boolean): void {
  if (included) set.add(member);
  else set.delete(member);
}

const isSettled = (node: StepNode): boolean => isDone(node) && node.innerCleanUps === 0;

function updateQueues(run: Run, node: StepNode, present = true): void {
  const { group } = node;
  const isUnblocked = present && node.progress.phase === "pending" && node.blockers === 0;
  // A clean-up has rules of its own for when it begins.
  const isQueued = isUnblocked && !isCleanUp(node);
  include(run.tally.unneeded, node, isUnblocked && !isQueued && !node.progress.cleanUp);
  const unevaluated = isQueued && needsEvaluation(node);
  include(group.unevaluated, node, unevaluated);
  include(group.startable, node, isQueued && !unevaluated);
  include(run.tally.offering, group, group.startable.size + group.unevaluated.size > 0);
}

function updateClosing(run: Run, { parent, unfinished, aborted }: StepGroup): void {
  if (!parent) return;
  include(run.tally.closing, parent, parent.progress.phase === "expanded" && (unfinished === 0 || aborted > 0));
}

function countIn(group: StepGroup, node: StepNode, sign: 1 | -1): void {
  const { phase, stop } = node.progress;
  if (!isSettled(node)) group.unfinished += sign;
  if (OCCUPYING.has(phase)) group.occupied += sign;
  if (stop?.action === "abort") group.aborted += sign;
}

function updateSets(run: Run, node: StepNode, present: boolean): void {
  const { phase, stop, conflicted, continued } = node.progress;
  include(run.tally.redoing, node, present && conflicted === true && OCCUPYING.has(phase));
  include(run.tally.busy, node, present && BUSY.has(phase));
  include(run.tally.asking, node, present && phase === "asking");
  include(run.tally.questions, node, present && phase === "question");
  include(run.tally.stopped, node, present && stop !== undefined);
  include(run.tally.continued, node, present && continued === true);
  include(run.tally.cleanUps, node, present && node.progress.cleanUp !== undefined);
  updateQueues(run, node, present);
}

/** Updates `blockers` of the steps that depend on this one, directly or not, after it has become done or undone. */
function propagate(run: Run, start: StepNode): void {
  const changed = [start];
  for (let node = changed.pop(); node; node = changed.pop()) {
    const cleared = isSettled(node) && node.blockers === 0;
    if (cleared === node.cleared) continue;
    node.cleared = cleared;
    for (const dependent of node.dependents) {
      dependent.blockers += cleared ? -1 : 1;
      updateQueues(run, dependent);
      changed.push(dependent);
    }
  }
}

/** Counts a node that is new to the run. */
export function addToTally(run: Run, node: StepNode): void {
  countIn(node.group, node, 1);
  updateSets(run, node, true);
  propagate(run, node);
  updateClosing(run, node.group);
  if (node.children) updateClosing(run, node.children);
}

/** Forgets a node whose whole group is discarded. */
export function removeFromTally(run: Run, node: StepNode): void {
  updateSets(run, node, false);
  run.tally.closing.delete(node);
}

function countCleanUp(run: Run, parent: StepNode, sign: 1 | -1): void {
  changeNode(run, parent, () => {
    const { progress } = parent;
    parent.innerCleanUps += sign;
    // A workflow that was given up has kept its tree only for its clean-ups.
    if (isSettled(parent) && progress.isolation && !progress.isolation.outcome) progress.isolation = undefined;
  });
}

/** Every edit of a step's `phase`, `stop` or `cleanUp` must go through here, or the tally goes wrong. */
export function changeNode(run: Run, node: StepNode, edit: () => void): void {
  countIn(node.group, node, -1);
  run.tally.closing.delete(node);
  const wasOwed = node.progress.cleanUp !== undefined;
  edit();
  // However a clean-up ends, it is no longer owed. One that has paused the run has not ended.
  if (node.progress.cleanUp && (isDone(node) || node.progress.stop?.action === "abort"))
    node.progress.cleanUp = undefined;
  addToTally(run, node);
  if (wasOwed === (node.progress.cleanUp !== undefined)) return;
  for (const parent of lineage(node).slice(1)) countCleanUp(run, parent, wasOwed ? -1 : 1);
}
