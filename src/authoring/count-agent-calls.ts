// Counts the least and greatest number of agent calls, from a simulated run in which every step has passed. A step runs
// once, and once more for each loop of a goto that can reset it after it ran. Each time it has all its rounds, and in each
// round all its tries.
import { judgesOf } from "../core/clean-ups.ts";
import { untilOf } from "../core/conclusions.ts";
import { reachable } from "../core/dependency-graph.ts";
import type { Run, StepNode } from "../core/run.ts";
import {
  declaringNode,
  isCleanUp,
  kindOf,
  parentOf,
  sibling,
  withDependencies,
  withDependents,
} from "../core/step-tree-queries.ts";
import { gotoOf } from "../core/workflow.ts";
import { idWithoutIndexes, isSkipped } from "./simulation.ts";
import { finalActionOf } from "./step-labels.ts";
import { conditionalIn, type RuntimeDependentSteps, uncertainIn } from "./uncertain-steps.ts";

export interface CallCountRange {
  /** The calls that are made even if every step passes at once, every unknown `when` is false, and the run ends early. */
  least: number;
  greatest: number;
}

export interface AgentCallCount extends CallCountRange {
  /** Whether some run makes exactly `greatest` calls. No run makes more. */
  exact: boolean;
  /** What each item adds, for the steps whose lists are not known. */
  perItem: Map<string, CallCountRange>;
  /** The calls of each step, by its id without indexes. Inside a `for_each` of unknown length, they are per item. */
  perStep: Map<string, CallCountRange>;
}

/** The counts that a step or a group of steps inherits from the workflow and `for_each` steps around it. */
interface EnclosingRepeatCounts {
  /** How many times it can be run afresh. */
  starts: number;
  /** How many times it is sure to be. */
  sureStarts: number;
  /** How many times its gotos get all their loops: once in a run, and again for each further round of a workflow around them. */
  loopGrants: number;
  /** How many times a parent's retry can give fresh tries to a step that aborted. */
  parentRetries: number;
  /** It runs only if an unknown `when` is true. */
  isConditional: boolean;
  total: CallCountRange;
}

/** A workflow step can fail only if a step in it aborts, and a `for_each` step only if an instance fails. */
function canFail(node: StepNode): boolean {
  if (isSkipped(node)) return false;
  return node.children?.nodes.some(kindOf(node) === "each" ? canFail : canAbort) ?? true;
}

const canAbort = (node: StepNode): boolean => finalActionOf(node.step) === "abort" && canFail(node);

const loopsOf = (node: StepNode): number => gotoOf(node.step)?.maxLoops ?? 0;

/** How often gotos can rerun each step, for one grant of their loops. */
function reworksIn(run: Run, nodes: StepNode[], { earlyEnds }: RuntimeDependentSteps) {
  const reworks = new Map<StepNode, number>();
  const gotoSteps = new Set(nodes.filter((node) => loopsOf(node) > 0 && canFail(node)));
  const targetOf = (node: StepNode): StepNode => sibling(run, node, gotoOf(node.step)?.goto ?? "") ?? node;
  const cleanUps = nodes.filter((node) => isCleanUp(node) && !isSkipped(node));
  const behindCleanUps = withDependents(cleanUps);
  /** A clean-up waits for the judges of its work. But a judge that is itself reset, or that an early end had skipped, judges anew. */
  const mayResetNext = (node: StepNode): StepNode[] => [
    ...(earlyEnds.has(node) ? nodes : node.dependents),
    ...(gotoSteps.has(node) && !behindCleanUps.has(node) ? [targetOf(node)] : []),
  ];
  // These steps, and those behind them, run only once the step with the goto has passed.
  const waiting = new Map([...gotoSteps].map((judge) => [judge, [...judge.dependents]]));
  for (const cleanUp of cleanUps) for (const judge of judgesOf(run, cleanUp)) waiting.get(judge)?.push(cleanUp);
  let exact = true;
  for (const [gotoStep, own] of waiting) {
    const ancestors = withDependencies([gotoStep]);
    const later = withDependents(own);
    // A step that waits for another step with a goto may miss some of this one's loops.
    const gated = withDependents([...waiting].flatMap(([other, steps]) => (ancestors.has(other) ? [] : steps)));
    const direct = withDependents([targetOf(gotoStep)]);
    const indirect = cleanUps.length > 0 ? [...reachable([targetOf(gotoStep)], mayResetNext)] : [];
    for (const node of new Set([...direct, ...indirect.filter((each) => behindCleanUps.has(each))])) {
      if (later.has(node)) continue;
      reworks.set(node, (reworks.get(node) ?? 0) + loopsOf(gotoStep));
      exact &&= direct.has(node) && !gated.has(node);
    }
  }
  return { reworks, exact };
}

function rangeIn(ranges: Map<string, CallCountRange>, id: string): CallCountRange {
  const range = ranges.get(id) ?? { least: 0, greatest: 0 };
  ranges.set(id, range);
  return range;
}

export function countCalls(run: Run, unknown: RuntimeDependentSteps): AgentCallCount {
  const exact = unknown.cutShort.size === 0;
  const calls: AgentCallCount = { least: 0, greatest: 0, exact, perItem: new Map(), perStep: new Map() };

  function countGroup(nodes: StepNode[], inherited: EnclosingRepeatCounts): void {
    const { reworks, exact } = reworksIn(run, nodes, unknown);
    if (!exact) calls.exact = false;
    const [conditional, uncertain] = [conditionalIn(nodes, unknown), uncertainIn(nodes, unknown)];
    for (const node of nodes) {
      count(node, {
        ...inherited,
        starts: inherited.starts + inherited.loopGrants * (reworks.get(node) ?? 0),
        sureStarts: uncertain.has(node) ? 0 : inherited.sureStarts,
        isConditional: inherited.isConditional || conditional.has(node),
      });
    }
  }

  function countInstances(node: StepNode, inherited: EnclosingRepeatCounts): void {
    const total = unknown.lists.has(node) ? rangeIn(calls.perItem, idWithoutIndexes(node)) : inherited.total;
    for (const instance of node.children?.nodes ?? []) {
      const doubt = unknown.conditions.has(instance) && { sureStarts: 0, isConditional: true };
      count(instance, { ...inherited, total, ...doubt });
    }
  }

  function count(node: StepNode, inherited: EnclosingRepeatCounts): void {
    if (isSkipped(node)) return;
    const { step, children } = node;
    // Unknown conditions may exclude each other, so `greatest` may be out of reach.
    if (inherited.isConditional && (step.kind === "agent" || loopsOf(node) > 0)) calls.exact = false;
    const fixedRounds = unknown.fixedRounds.get(node);
    const starts = inherited.starts * (fixedRounds ?? untilOf(node)?.maxRounds ?? 1);
    const sureStarts = inherited.sureStarts * (fixedRounds ?? 1);
    const freshTries = starts + (inherited.parentRetries > 0 && canAbort(node) ? inherited.parentRetries : 0);
    if (kindOf(node) === "each") {
      countInstances(node, inherited);
    } else if (children) {
      // A failing try of a workflow ends before all of its steps have run.
      if ((step.maxAttempts > 1 || loopsOf(node) > 0) && canFail(node)) calls.exact = false;
      const parentRetries = inherited.parentRetries + (canFail(node) ? freshTries * (step.maxAttempts - 1) : 0);
      // Rounds that are used up grant the loops too. Only a failure of the workflow around the step can lift that pause.
      const mayOutlivePause = untilOf(node) !== undefined && parentOf(declaringNode(node)) !== undefined;
      const loopGrants = mayOutlivePause ? starts : inherited.loopGrants + starts - inherited.starts;
      if (mayOutlivePause && inherited.starts > inherited.loopGrants) calls.exact = false;
      countGroup(children.nodes, { ...inherited, starts, sureStarts, loopGrants, parentRetries });
    } else if (step.kind === "agent") {
      for (const range of [inherited.total, rangeIn(calls.perStep, idWithoutIndexes(node))]) {
        range.least += sureStarts;
        range.greatest += freshTries * step.maxAttempts;
      }
    }
  }

  const once = { starts: 1, sureStarts: 1, loopGrants: 1, parentRetries: 0 };
  countGroup(run.top.nodes, { ...once, isConditional: false, total: calls });
  for (const [id, { greatest }] of calls.perItem) if (greatest === 0) calls.perItem.delete(id);
  return calls;
}
