import { allNodes, isInstance, kindOf, parentOf, sibling } from "../core/nodes.ts";
import { loopKey } from "../core/policy.ts";
import type { Run } from "../core/run.ts";
import { agentOf, gotoOf } from "../core/step.ts";
import type { Step } from "../core/workflow.ts";
import { stepStates } from "../views/run.ts";
import type { GraphStep, RunStep } from "./shapes.ts";

export function runSteps(run: Run): RunStep[] {
  const stateOf = stepStates(run);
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
      state: stateOf(node),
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
