// The least and greatest number of agent calls, from a rehearsal in which every step has passed.
// A step runs once, and once more for each loop of a goto that can reset it after it ran. Each time, it has all its tries.
import { reachable } from "../core/graph.ts";
import { kindOf, withDependents } from "../core/nodes.ts";
import type { Run, StepNode } from "../core/run.ts";
import { gotoOf } from "../core/step.ts";
import { plainId } from "./simulation.ts";
import { endingOf } from "./traits.ts";

/** The steps whose condition, or whose list, only a real run can know. */
export interface Doubts {
  conditions: ReadonlySet<StepNode>;
  lists: ReadonlySet<StepNode>;
}

export interface Range {
  /** Where every step passes at once, and every condition in doubt is false. */
  least: number;
  greatest: number;
}

export interface CallCount extends Range {
  /** Whether a run can reach `greatest`. None passes it. */
  exact: boolean;
  /** What each item adds, for the steps whose lists are not known. */
  perItem: Map<string, Range>;
  /** By plain id; per item, within a list that is not known. */
  perStep: Map<string, Range>;
}

/** What a group of steps inherits from its parents. */
interface Above {
  /** How often the group is made. */
  rounds: number;
  /** How often a parent's retry can give a step that aborted fresh tries. */
  revivals: number;
  isSure: boolean;
  total: Range;
}

const isSkipped = (node: StepNode): boolean => node.progress.phase === "skipped";

/** A parent fails only through a child's abort; an instance fails in its parent's place. */
function canFail(node: StepNode): boolean {
  if (isSkipped(node)) return false;
  return node.children?.nodes.some(kindOf(node) === "each" ? canFail : canAbort) ?? true;
}

const canAbort = (node: StepNode): boolean => endingOf(node.step) === "abort" && canFail(node);

/**
 * How often the gotos among these steps can make each run again. Loops are counted for the whole run, so they add to
 * the group's rounds and do not multiply them.
 */
function reworksIn(nodes: StepNode[]): { reworks: Map<StepNode, number>; exact: boolean } {
  const reworks = new Map<StepNode, number>();
  const byId = new Map(nodes.map((node) => [node.step.id, node]));
  const judges = nodes.filter((node) => gotoOf(node.step)?.maxLoops && canFail(node));
  let exact = true;
  for (const judge of judges) {
    const { goto = "", maxLoops = 0 } = gotoOf(judge.step) ?? {};
    const [before, behind] = [reachable([judge], (node) => node.dependencies), withDependents(judge.dependents)];
    // A step that waits for another judge runs only once that one has passed, and may have no loop left to take.
    const gated = withDependents(judges.flatMap((other) => (before.has(other) ? [] : other.dependents)));
    for (const node of withDependents([byId.get(goto) ?? judge])) {
      if (behind.has(node)) continue;
      reworks.set(node, (reworks.get(node) ?? 0) + maxLoops);
      if (gated.has(node)) exact = false;
    }
  }
  return { reworks, exact };
}

function rangeIn(ranges: Map<string, Range>, id: string): Range {
  const range = ranges.get(id) ?? { least: 0, greatest: 0 };
  ranges.set(id, range);
  return range;
}

export function countCalls(run: Run, doubts: Doubts): CallCount {
  const calls: CallCount = { least: 0, greatest: 0, exact: true, perItem: new Map(), perStep: new Map() };

  function countGroup(nodes: StepNode[], above: Above): void {
    const { reworks, exact } = reworksIn(nodes);
    if (!exact) calls.exact = false;
    for (const node of nodes) count(node, { ...above, rounds: above.rounds + (reworks.get(node) ?? 0) });
  }

  function count(node: StepNode, above: Above): void {
    if (isSkipped(node)) return;
    const { step, children } = node;
    const isSure = above.isSure && !doubts.conditions.has(node);
    const loops = gotoOf(step)?.maxLoops ?? 0;
    const freshTries = above.rounds + (above.revivals > 0 && canAbort(node) ? above.revivals : 0);
    // Conditions may exclude each other.
    if (!isSure && (step.kind === "agent" || loops > 0)) calls.exact = false;
    if (kindOf(node) === "each") {
      const total = doubts.lists.has(node) ? rangeIn(calls.perItem, plainId(node)) : above.total;
      for (const instance of children?.nodes ?? []) count(instance, { ...above, isSure, total });
    } else if (children) {
      // A failing round of a workflow ends before all of its steps have run.
      if ((step.maxAttempts > 1 || loops > 0) && canFail(node)) calls.exact = false;
      countGroup(children.nodes, { ...above, isSure, revivals: above.revivals + freshTries * (step.maxAttempts - 1) });
    } else if (step.kind === "agent") {
      for (const range of [above.total, rangeIn(calls.perStep, plainId(node))]) {
        range.least += isSure ? 1 : 0;
        range.greatest += freshTries * step.maxAttempts;
      }
    }
  }

  countGroup(run.top.nodes, { rounds: 1, revivals: 0, isSure: true, total: calls });
  for (const [id, { greatest }] of calls.perItem) if (greatest === 0) calls.perItem.delete(id);
  return calls;
}
