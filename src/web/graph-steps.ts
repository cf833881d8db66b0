import { allNodes, isInstance, kindOf, parentOf, sibling } from "../core/nodes.ts";
import { loopKey } from "../core/policy.ts";
import type { Run, StepNode } from "../core/run.ts";
import { stepStatusOf } from "../core/status.ts";
import { agentOf, gotoOf } from "../core/step.ts";
import type { Step } from "../core/workflow.ts";
import type { GraphStep, RunStep, StepState } from "./shapes.ts";

/** The step's status, told apart by how it came about. */
function stateOf(run: Run, node: StepNode, interrupted: ReadonlySet<StepNode>): StepState {
  const { phase, stop, last } = node.progress;
  const status = stepStatusOf(run, node);
  if (phase === "asking") return run.cancelled === undefined ? "asking" : "cancelled";
  if (interrupted.has(node)) return "interrupted";
  if (status !== "failed") return status;
  if (stop?.cause === "cancelled" || phase === "expanded") return "cancelled";
  return last?.end === "rejected" ? "rejected" : "failed";
}

export function runSteps(run: Run, interrupted: ReadonlySet<StepNode>): RunStep[] {
  return allNodes(run).map((node) => {
    const goto = isInstance(node) ? undefined : gotoOf(node.step);
    const target = goto && sibling(run, node, goto.goto);
    return {
      id: node.id,
      kind: kindOf(node),
      agent: agentOf(node.step),
      parent: parentOf(node)?.id,
      dependsOn: node.dependencies.map(({ id }) => id),
      goto: target && { target: target.id, maxLoops: goto.maxLoops, loops: run.loops.get(loopKey(node)) ?? 0 },
      state: stateOf(run, node, interrupted),
      question: node.progress.attempt?.question,
    };
  });
}

/** A template's steps, each followed by those of the workflow that it nests. */
export function templateSteps(steps: Step[], parent?: string): GraphStep[] {
  const named = (id: string): string => (parent === undefined ? id : `${parent}/${id}`);
  return steps.flatMap((step) => {
    const goto = gotoOf(step);
    const own: GraphStep = {
      id: named(step.id),
      kind: step.forEach ? "each" : step.kind,
      agent: agentOf(step),
      parent,
      dependsOn: step.dependsOn.map(named),
    };
    if (goto) own.goto = { target: named(goto.goto), maxLoops: goto.maxLoops, loops: 0 };
    return step.kind === "workflow" ? [own, ...templateSteps(step.workflow.steps, own.id)] : own;
  });
}
