// Clean-ups: the steps with `always`. One is owed from the moment that a dependency of it begins, until it has ended. It
// becomes due once that work is over for good, however it went. So it runs once, however often a goto repeats the work.
import { reachable } from "./dependency-graph.ts";
import type { RunEvent } from "./events.ts";
import { awaitsReset } from "./goto.ts";
import { hasWorkBegun, oweIfCleanUp, reset } from "./reset-steps.ts";
import type { Run, StepNode } from "./run.ts";
import { changeNode } from "./step-sets-by-state.ts";
import {
  hasFailed,
  isCleanUp,
  isDone,
  isDueCleanUp,
  isWithin,
  lineage,
  sibling,
  withDependencies,
  withDependents,
} from "./step-tree-queries.ts";
import { gotoOf } from "./workflow.ts";

const judgesByCleanUp = new WeakMap<StepNode, StepNode[]>();

/**
 * The steps whose goto would reset the clean-up, or reset another such step. One that itself waits for a clean-up cannot be
 * waited for; if it sends the work back, the clean-up runs again.
 */
export function judgesOf(run: Run, cleanUp: StepNode): StepNode[] {
  const known = judgesByCleanUp.get(cleanUp);
  if (known) return known;
  const { nodes } = cleanUp.group;
  const behindCleanUps = withDependents(nodes.filter(isCleanUp));
  const sendersTo = new Map<StepNode | undefined, StepNode[]>();
  for (const node of nodes) {
    const goto = behindCleanUps.has(node) ? undefined : gotoOf(node.step);
    const target = goto && sibling(run, node, goto.goto);
    if (target && !sendersTo.get(target)?.push(node)) sendersTo.set(target, [node]);
  }
  const reached = reachable([cleanUp], (node) => [...node.dependencies, ...(sendersTo.get(node) ?? [])]);
  const judges = [...reached].flatMap((node) => sendersTo.get(node) ?? []);
  judgesByCleanUp.set(cleanUp, judges);
  return judges;
}

const isWorkOver = (run: Run, cleanUp: StepNode): boolean =>
  cleanUp.blockers === 0 && !awaitsReset(run, cleanUp) && judgesOf(run, cleanUp).every((judge) => judge.cleared);

/** Whether the steps beside the clean-up can no longer start: their workflow was passed over or sent back, or the run has failed. */
function isWorkGivenUp(run: Run, cleanUp: StepNode): boolean {
  for (const parent of lineage(cleanUp).slice(1)) {
    if (isDueCleanUp(parent)) return false;
    if (isDone(parent) || awaitsReset(run, parent)) return true;
  }
  return hasFailed(run);
}

/** Whether the step waits for a resume, although it counts as busy. */
const isStuck = (run: Run, { progress }: StepNode): boolean =>
  progress.blocked ?? (progress.isolation?.blocked !== undefined && run.unavailable !== undefined);

/** Whether something before the clean-up is still at work, or is itself a clean-up that has yet to end. */
function mustWait(run: Run, cleanUp: StepNode): boolean {
  const before = withDependencies([...cleanUp.dependencies, ...judgesOf(run, cleanUp)]);
  const atWork = [...run.tally.busy].filter((node) => !isStuck(run, node));
  return [...atWork, ...run.tally.cleanUps].some((node) => isWithin(node, before));
}

/** Releases the clean-ups whose time has come, and skips those whose work never began. */
export function cleanUpEvents(run: Run): RunEvent[] {
  const due = [...run.tally.cleanUps].filter(
    (node) => !isDueCleanUp(node) && (isWorkGivenUp(run, node) ? !mustWait(run, node) : isWorkOver(run, node)),
  );
  const unneeded = [...run.tally.unneeded].filter((node) => isWorkOver(run, node));
  return [
    ...due.map(({ id }): RunEvent => ({ type: "released", step: id })),
    ...unneeded.map(({ id }): RunEvent => ({ type: "skipped", step: id, cause: "unneeded" })),
  ];
}

const cleanUpsOf = (node: StepNode): StepNode[] =>
  node.dependents.filter((each) => isCleanUp(each) && !each.progress.waived);

const hasRun = ({ progress, innerCleanUps }: StepNode): boolean =>
  progress.cleanUp !== "due" &&
  innerCleanUps === 0 &&
  (progress.phase !== "pending" || progress.startedAt !== undefined);

/** The step has begun, so its clean-ups are owed, even those that have run before. */
export function oweCleanUpsOf(run: Run, node: StepNode): void {
  for (const cleanUp of lineage(node).flatMap(cleanUpsOf)) {
    if (hasRun(cleanUp)) reset(run, cleanUp, false);
    oweIfCleanUp(run, cleanUp);
  }
}

/** The step is revived, so the clean-ups that have run after its failure will have to run again. */
export function resetCleanUpsOf(run: Run, node: StepNode): void {
  for (const cleanUp of cleanUpsOf(node)) if (isDone(cleanUp) && hasRun(cleanUp)) reset(run, cleanUp, false);
}

/** A resume may revive the work of the clean-ups that are due and not under way, so they are judged afresh. */
export function postponeCleanUps(run: Run): void {
  for (const node of [...run.tally.cleanUps])
    if (node.progress.phase === "pending")
      changeNode(run, node, () => Object.assign(node.progress, { cleanUp: "owed" }));
}

/** For an edited template, in which a step may have gained or lost its `always`. */
export function reconcileCleanUps(run: Run): void {
  for (const node of run.nodes.values()) {
    const { progress } = node;
    if (progress.cleanUp && !isCleanUp(node))
      changeNode(run, node, () => Object.assign(progress, { cleanUp: undefined }));
    if (progress.phase === "pending" && progress.startedAt === undefined && hasWorkBegun(node)) oweIfCleanUp(run, node);
  }
}

/** The clean-ups that have run although their work is to go on, as it is after a resume of a failed run. */
export const earlyCleanUps = (run: Run): StepNode[] =>
  [...run.nodes.values()].filter(
    (node) =>
      isCleanUp(node) &&
      node.progress.phase === "completed" &&
      !lineage(node).slice(1).some(isDone) &&
      !isWorkOver(run, node),
  );
