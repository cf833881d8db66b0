// Counts the least and greatest number of agent calls, from a simulated run in which every step has passed. A step runs
// once, and once more for each loop of a goto that can reset it after it ran. Each time, it has all its tries.
import { reachable } from "../core/dependency-graph.ts";
import type { Run, StepNode } from "../core/run.ts";
import { kindOf, withDependents } from "../core/step-tree-queries.ts";
import { gotoOf } from "../core/workflow.ts";
import { idWithoutIndexes, isSkipped } from "./simulation.ts";
import { finalActionOf } from "./step-labels.ts";

/** The steps whose `when`, or whose `for_each` list, only a real run can evaluate. */
export interface RuntimeDependentSteps {
  conditions: ReadonlySet<StepNode>;
  lists: ReadonlySet<StepNode>;
}

export interface CallCountRange {
  /** The calls if every step passes at its first try, and every unknown `when` is false. */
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

/** The counts that a group of steps inherits from the workflow and `for_each` steps around it. */
interface EnclosingRepeatCounts {
  /** How many times the group can be run afresh. */
  rounds: number;
  /** How many times a parent's retry can give fresh tries to a step that aborted. */
  parentRetries: number;
  /** No enclosing step has an unknown `when`. */
  isSure: boolean;
  total: CallCountRange;
}

/** A workflow step can fail only if a step in it aborts, and a `for_each` step only if an instance fails. */
function canFail(node: StepNode): boolean {
  if (isSkipped(node)) return false;
  return node.children?.nodes.some(kindOf(node) === "each" ? canFail : canAbort) ?? true;
}

const canAbort = (node: StepNode): boolean => finalActionOf(node.step) === "abort" && canFail(node);

/** How often gotos can rerun each step. Loops count per run, so they add to the group's rounds, not multiply them. */
function reworksIn(nodes: StepNode[]): { reworks: Map<StepNode, number>; exact: boolean } {
  const reworks = new Map<StepNode, number>();
  const byId = new Map(nodes.map((node) => [node.step.id, node]));
  const gotoSteps = nodes.filter((node) => gotoOf(node.step)?.maxLoops && canFail(node));
  let exact = true;
  for (const gotoStep of gotoSteps) {
    const { goto = "", maxLoops = 0 } = gotoOf(gotoStep.step) ?? {};
    const ancestors = reachable([gotoStep], (node) => node.dependencies);
    const descendants = withDependents(gotoStep.dependents);
    // A step behind another step with a goto runs only after that step has passed, so it may miss some of the loops.
    const gated = withDependents(gotoSteps.flatMap((other) => (ancestors.has(other) ? [] : other.dependents)));
    for (const node of withDependents([byId.get(goto) ?? gotoStep])) {
      if (descendants.has(node)) continue;
      reworks.set(node, (reworks.get(node) ?? 0) + maxLoops);
      if (gated.has(node)) exact = false;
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
  const calls: AgentCallCount = { least: 0, greatest: 0, exact: true, perItem: new Map(), perStep: new Map() };

  function countGroup(nodes: StepNode[], inherited: EnclosingRepeatCounts): void {
    const { reworks, exact } = reworksIn(nodes);
    if (!exact) calls.exact = false;
    for (const node of nodes) count(node, { ...inherited, rounds: inherited.rounds + (reworks.get(node) ?? 0) });
  }

  function count(node: StepNode, inherited: EnclosingRepeatCounts): void {
    if (isSkipped(node)) return;
    const { step, children } = node;
    const isSure = inherited.isSure && !unknown.conditions.has(node);
    const loops = gotoOf(step)?.maxLoops ?? 0;
    const freshTries = inherited.rounds + (inherited.parentRetries > 0 && canAbort(node) ? inherited.parentRetries : 0);
    // Unknown conditions may exclude each other, so `greatest` may be out of reach.
    if (!isSure && (step.kind === "agent" || loops > 0)) calls.exact = false;
    if (kindOf(node) === "each") {
      const total = unknown.lists.has(node) ? rangeIn(calls.perItem, idWithoutIndexes(node)) : inherited.total;
      for (const instance of children?.nodes ?? []) count(instance, { ...inherited, isSure, total });
    } else if (children) {
      // A failing round of a workflow ends before all of its steps have run.
      if ((step.maxAttempts > 1 || loops > 0) && canFail(node)) calls.exact = false;
      const parentRetries = inherited.parentRetries + freshTries * (step.maxAttempts - 1);
      countGroup(children.nodes, { ...inherited, isSure, parentRetries });
    } else if (step.kind === "agent") {
      for (const range of [inherited.total, rangeIn(calls.perStep, idWithoutIndexes(node))]) {
        range.least += isSure ? 1 : 0;
        range.greatest += freshTries * step.maxAttempts;
      }
    }
  }

  countGroup(run.top.nodes, { rounds: 1, parentRetries: 0, isSure: true, total: calls });
  for (const [id, { greatest }] of calls.perItem) if (greatest === 0) calls.perItem.delete(id);
  return calls;
}
