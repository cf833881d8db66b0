// Between the stored state of a run and the linked one.
import { allNodes, descendants, kindOf } from "./nodes.ts";
import type { Run, RunDefinition, RunState, StepGroup, StepNode, StepProgress } from "./run.ts";
import { enter, leave } from "./tally.ts";
import type { Step } from "./workflow.ts";

type StoredProgress = ReadonlyMap<string, StepProgress>;

function newGroup(parent: StepNode | undefined): StepGroup {
  return { parent, nodes: [], startable: new Set(), unopened: new Set(), unfinished: 0, occupied: 0, aborted: 0 };
}

function addNode(run: Run, group: StepGroup, id: string, step: Step, stored: StoredProgress | undefined): StepNode {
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
  };
  group.nodes.push(node);
  run.nodes.set(id, node);
  return node;
}

function addSteps(run: Run, group: StepGroup, steps: Step[], stored: StoredProgress | undefined): void {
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

function enterGroup(run: Run, group: StepGroup, stored: StoredProgress | undefined): void {
  for (const node of group.nodes) {
    if (node.progress.expansion) growChildren(run, node, stored);
    enter(run, node);
  }
}

/** Rule 12: a `for_each` and a workflow step both grow a group of children from their expansion. */
export function growChildren(run: Run, parent: StepNode, stored?: StoredProgress): void {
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
    leave(run, node);
    run.nodes.delete(node.id);
  }
  parent.children = undefined;
}

/** Links up a state, which it takes over. A step that the state does not name is pending. */
export function fromState({ steps, loops, ...rest }: RunState): Run {
  const run: Run = {
    ...rest,
    top: newGroup(undefined),
    nodes: new Map(),
    loops: new Map(loops),
    tally: { offering: new Set(), busy: new Set(), asking: new Set(), stopped: new Set(), closing: new Set() },
  };
  const stored = new Map(steps);
  addSteps(run, run.top, run.workflow.steps, stored);
  enterGroup(run, run.top, stored);
  return run;
}

/** Shares its objects with the run: serialise it before the next event. */
export function toState(run: Run): RunState {
  const { top: _top, nodes: _nodes, tally: _tally, loops, ...rest } = run;
  return { ...rest, steps: allNodes(run).map((node) => [node.id, node.progress]), loops: [...loops] };
}

export function newRun(facts: RunDefinition, at: number): Run {
  const course = { seq: 0, serial: 0, updatedAt: at, costUsd: 0, unpriced: 0 };
  return fromState({ ...facts, ...course, gotos: [], steps: [], loops: [] });
}
