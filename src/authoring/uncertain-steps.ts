// Which steps of a simulated run a real run may leave out, although all of its steps pass.
import { reachable } from "../core/dependency-graph.ts";
import type { StepNode } from "../core/run.ts";
import { isCleanUp, withDependencies } from "../core/step-tree-queries.ts";
import { isSkipped } from "./simulation.ts";

/** What the simulation knows of the expressions that steer a run. */
export interface RuntimeDependentSteps {
  /** The steps whose `when` only a real run can evaluate. */
  conditions: ReadonlySet<StepNode>;
  /** Likewise, for the list of a `for_each`. */
  lists: ReadonlySet<StepNode>;
  /** The steps whose `finish_when` may hold. */
  earlyEnds: ReadonlySet<StepNode>;
  /** The number of rounds of each step whose `until` reads only `round` and known values. */
  fixedRounds: ReadonlyMap<StepNode, number>;
  /** The steps whose `until` or `finish_when` may stop the run short of its greatest number of calls, whatever the agents do. */
  cutShort: ReadonlySet<StepNode>;
}

/** The steps among `nodes` that are `doubtful`, and the clean-ups that have no dependency which is sure to begin. */
function withCleanUps(nodes: StepNode[], isDoubtful: (node: StepNode) => boolean): Set<StepNode> {
  const mayBeSure = (node: StepNode): boolean => !isSkipped(node) && !isDoubtful(node);
  const sure = reachable(
    nodes.filter((node) => mayBeSure(node) && !isCleanUp(node)),
    (node) => node.dependents.filter((each) => mayBeSure(each) && isCleanUp(each)),
  );
  return new Set(nodes.filter((node) => !sure.has(node)));
}

/** The steps of one group that run only if an unknown `when` is true. */
export const conditionalIn = (nodes: StepNode[], { conditions }: RuntimeDependentSteps): Set<StepNode> =>
  withCleanUps(nodes, (node) => conditions.has(node));

/** Those too that an early end may skip: any step that need not have started by then. */
export function uncertainIn(nodes: StepNode[], { conditions, earlyEnds }: RuntimeDependentSteps): Set<StepNode> {
  const befores = nodes.filter((node) => earlyEnds.has(node)).map((end) => withDependencies([end]));
  const mayBeSkipped = (node: StepNode): boolean => !isCleanUp(node) && befores.some((before) => !before.has(node));
  return withCleanUps(nodes, (node) => conditions.has(node) || mayBeSkipped(node));
}
