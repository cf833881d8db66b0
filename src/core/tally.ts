// Keeps the counts and sets that follow from the nodes' progress, so that an event costs only the steps it touches.
import { isDone, needsEvaluation } from "./nodes.ts";
import type { Run, StepGroup, StepNode, StepPhase } from "./run.ts";

const BUSY = new Set<StepPhase>(["granted", "running", "undecided"]);
const OCCUPYING = new Set<StepPhase>([...BUSY, "asking", "expanded"]);

function include<T>(set: Set<T>, member: T, included: boolean): void {
  if (included) set.add(member);
  else set.delete(member);
}

function offer(run: Run, node: StepNode, present = true): void {
  const { group } = node;
  const offered = present && node.progress.phase === "pending" && node.blockers === 0;
  const unopened = offered && needsEvaluation(node);
  include(group.unopened, node, unopened);
  include(group.startable, node, offered && !unopened);
  include(run.tally.offering, group, group.startable.size + group.unopened.size > 0);
}

function noticeClosing(run: Run, { parent, unfinished, aborted }: StepGroup): void {
  if (!parent) return;
  include(run.tally.closing, parent, parent.progress.phase === "expanded" && (unfinished === 0 || aborted > 0));
}

function countIn(group: StepGroup, node: StepNode, sign: 1 | -1): void {
  const { phase, stop } = node.progress;
  if (!isDone(node)) group.unfinished += sign;
  if (OCCUPYING.has(phase)) group.occupied += sign;
  if (stop?.action === "abort") group.aborted += sign;
}

function file(run: Run, node: StepNode, present: boolean): void {
  const { phase, stop } = node.progress;
  include(run.tally.busy, node, present && BUSY.has(phase));
  include(run.tally.asking, node, present && phase === "asking");
  include(run.tally.stopped, node, present && stop !== undefined);
  offer(run, node, present);
}

/** Tells the node's dependents, and theirs, whether it still blocks them. */
function propagate(run: Run, start: StepNode): void {
  const changed = [start];
  for (let node = changed.pop(); node; node = changed.pop()) {
    const cleared = isDone(node) && node.blockers === 0;
    if (cleared === node.cleared) continue;
    node.cleared = cleared;
    for (const dependent of node.dependents) {
      dependent.blockers += cleared ? -1 : 1;
      offer(run, dependent);
      changed.push(dependent);
    }
  }
}

/** Counts a node that is new to the run. */
export function enter(run: Run, node: StepNode): void {
  countIn(node.group, node, 1);
  file(run, node, true);
  propagate(run, node);
  noticeClosing(run, node.group);
  if (node.children) noticeClosing(run, node.children);
}

/** Forgets a node whose whole group is discarded. */
export function leave(run: Run, node: StepNode): void {
  file(run, node, false);
  run.tally.closing.delete(node);
}

/** The only way in which a node's phase or stop may change. */
export function change(run: Run, node: StepNode, edit: () => void): void {
  countIn(node.group, node, -1);
  run.tally.closing.delete(node);
  edit();
  enter(run, node);
}
