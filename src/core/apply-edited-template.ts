// `--reload`: a run takes an edited template, as long as that does not contradict what has been done.

import { reconcileCleanUps } from "./clean-ups.ts";
import type { RequestRefusal } from "./requests.ts";
import type { Run, StepNode } from "./run.ts";
import { fromState, toState } from "./run-state-conversion.ts";
import { allNodes, isDone, isWithin, kindOf } from "./step-tree-queries.ts";
import type { Step, Workflow } from "./workflow.ts";

/** The keys that define a step's work, and so may not change once it is done. Tries, policy, limits and model may. */
function definingKeys(step: Step): unknown[] {
  switch (step.kind) {
    case "agent":
      return [step.prompt, step.agent, step.type, step.verify, step.outputSchema, step.env];
    case "command":
      return [step.run, step.outputSchema, step.env];
    case "approval":
      return [step.question, step.choices];
    case "workflow":
      return [step.with, step.env, step.workflow.inputs, step.workflow.cwd];
  }
}

const differ = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);

const hasBegun = (node: StepNode): boolean =>
  node.progress.phase === "completed" || node.progress.phase === "running" || node.children !== undefined;

function withWorkflow(run: Run, workflow: Workflow, keep: (node: StepNode) => boolean): Run {
  const steps = allNodes(run).filter(keep);
  return fromState({ ...toState(run), workflow, steps: steps.map((node) => [node.id, node.progress]) });
}

function conflictAt(run: Run, node: StepNode, edited: StepNode | undefined): RequestRefusal | undefined {
  const refusal = { code: "reload-conflict", step: node.id } as const;
  if (!edited) return { ...refusal, conflict: "removed" };
  // An unfinished `for_each` may be edited for its remaining instances. A run of `engine.py` has no template to compare with.
  const isFixed =
    !run.adopted && (kindOf(node) === "workflow" || (isDone(node) && node.group.parent?.step !== node.step));
  if (
    kindOf(edited) !== kindOf(node) ||
    edited.step.kind !== node.step.kind ||
    differ(edited.step.forEach, node.step.forEach) ||
    (isFixed && differ(definingKeys(edited.step), definingKeys(node.step)))
  ) {
    return { ...refusal, conflict: "changed" };
  }
  const had = new Set(node.dependencies.map((dependency) => dependency.id));
  const missing =
    edited.dependencies.find((dependency) => !had.has(dependency.id) && !dependency.cleared) ??
    (node.progress.phase === "completed" ? edited.children?.nodes.find((child) => !isDone(child)) : undefined);
  return missing && { ...refusal, conflict: "new-dependency", other: missing.id };
}

/** The first step that the edited workflow contradicts. Steps in `redone` are about to be reset, and do not count. */
export function reloadConflict(
  run: Run,
  workflow: Workflow,
  redone: ReadonlySet<StepNode>,
  leaving: ReadonlySet<StepNode>,
): RequestRefusal | undefined {
  const edited = withWorkflow(run, workflow, (node) => !isWithin(node, redone));
  for (const node of allNodes(run)) {
    if (!hasBegun(node) || isWithin(node, redone) || leaving.has(node)) continue;
    const conflict = conflictAt(run, node, edited.nodes.get(node.id));
    if (conflict) return conflict;
  }
  return undefined;
}

export function reload(run: Run, workflow: Workflow, inputs: Record<string, string>): void {
  for (const node of run.nodes.values()) {
    if (hasBegun(node) || isDone(node)) continue;
    // Conditions, reports and conversations that came from the old template do not hold for the new one.
    Object.assign(node.progress, { admitted: undefined, claim: undefined, conversation: undefined, since: run.seq });
    node.progress.writes = undefined;
    if (node.progress.phase === "granted") node.progress.phase = "pending";
  }
  Object.assign(
    run,
    withWorkflow(run, workflow, () => true),
    { inputs, outputs: undefined },
  );
  reconcileCleanUps(run);
  run.gotos = run.gotos.filter((goto) => run.nodes.has(goto.source) && run.nodes.has(goto.target));
}
