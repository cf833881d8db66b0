// Converts between `SerializedRunState`, which files store, and `Run`, whose steps are linked to each other.
import type { Run, RunDefinition, SerializedRunState, StepExecutionState, StepGroup, StepNode } from "./run.ts";
import { addToTally, removeFromTally } from "./step-sets-by-state.ts";
import { allNodes, descendants, kindOf, lineage } from "./step-tree-queries.ts";
import type { Step } from "./workflow.ts";

type ProgressByStepId = ReadonlyMap<string, StepExecutionState>;

function newGroup(parent: StepNode | undefined): StepGroup {
  return { parent, nodes: [], startable: new Set(), unevaluated: new Set(), unfinished: 0, occupied: 0, aborted: 0 };
}

function addNode(run: Run, group: StepGroup, id: string, step: Step, stored: ProgressByStepId | undefined): StepNode {
  const node: StepNode = {
    id,
    step,
    group,
    position: group.nodes.length,
    dependencies: [],
    dependents: [],
    progress: stored?.get(id) ?? { phase: "pending", tries: 0, ...(run.seq > 0 && { since: run.seq }) },
    blockers: 0,
    cleared: false,
    innerCleanUps: 0,
  };
  if (node.progress.cleanUp) for (const parent of lineage(node).slice(1)) parent.innerCleanUps += 1;
  group.nodes.push(node);
  run.nodes.set(id, node);
  return node;
}

function addSteps(run: Run, group: StepGroup, steps: Step[], stored: ProgressByStepId | undefined): void {
  const prefix = group.parent ? `${group.parent.id}/` : "";
  for (const step of steps) addNode(run, group, prefix + step.id, step, stored);
  for (const node of group.nodes) {
    for (const id of new Set(node.step.dependsOn)) {
      const dependency = run.nodes.get(prefix + id);
      if (!dependency) throw new Error(`step "${node.id}" depends on "${id}", which the run lacks`);
      node.dependencies.push(dependency);
      dependency.dependents.push(node);
      node.blockers += 1;
    }
  }
}

function enterGroup(run: Run, group: StepGroup, stored: ProgressByStepId | undefined): void {
  for (const node of group.nodes) {
    if (node.progress.expansion) growChildren(run, node, stored);
    addToTally(run, node);
  }
}

/** Creates the children of a `for_each` (one for each item) or of a workflow step (the nested template's steps). */
export function growChildren(run: Run, parent: StepNode, stored?: ProgressByStepId): void {
  const group = newGroup(parent);
  const { step } = parent;
  parent.children = group;
  if (kindOf(parent) === "each") {
    for (const index of parent.progress.expansion?.items?.keys() ?? []) {
      addNode(run, group, `${parent.id}[${index}]`, step, stored);
    }
  } else if (step.kind === "workflow") {
    addSteps(run, group, step.workflow.steps, stored);
  }
  enterGroup(run, group, stored);
}

export function discardChildren(run: Run, parent: StepNode): void {
  for (const node of descendants(parent)) {
    removeFromTally(run, node);
    run.nodes.delete(node.id);
  }
  parent.children = undefined;
}

/** Builds a run that reuses the state's objects. A step that the state does not name is pending. */
export function fromState({ steps, loops, ...rest }: SerializedRunState): Run {
  const run: Run = {
    ...rest,
    top: newGroup(undefined),
    nodes: new Map(),
    loops: new Map(loops),
    tally: {
      offering: new Set(),
      busy: new Set(),
      redoing: new Set(),
      asking: new Set(),
      questions: new Set(),
      stopped: new Set(),
      continued: new Set(),
      closing: new Set(),
      cleanUps: new Set(),
      unneeded: new Set(),
    },
  };
  const stored = new Map(steps);
  addSteps(run, run.top, run.workflow.steps, stored);
  enterGroup(run, run.top, stored);
  return run;
}

/** The result shares objects with the run, so serialise it before the next event. */
export function toState(run: Run): SerializedRunState {
  const { top: _top, nodes: _nodes, tally: _tally, loops, ...rest } = run;
  return { ...rest, steps: allNodes(run).map((node) => [node.id, node.progress]), loops: [...loops] };
}

export const copyOfRun = (run: Run): Run => fromState(structuredClone(toState(run)));

export function newRun(facts: RunDefinition, at: number): Run {
  const counters = { seq: 0, serial: 0, updatedAt: at, costUsd: 0, unpriced: 0 };
  return fromState({ ...facts, ...counters, gotos: [], steps: [], loops: [] });
}
