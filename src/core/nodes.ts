// Questions about one node and its relatives.
import { reachable } from "./graph.ts";
import type { EndedAttempt, Run, StepNode, WorkingDirectory } from "./run.ts";
import { withNested } from "./step.ts";
import type { Step } from "./workflow.ts";

export const parentOf = (node: StepNode): StepNode | undefined => node.group.parent;

/** An instance shares its parent's step. */
export const isInstance = (node: StepNode): boolean => parentOf(node)?.step === node.step;

/** The node that stands for the template's step: for an instance, its parent. */
export const declared = (node: StepNode): StepNode => (isInstance(node) ? (parentOf(node) as StepNode) : node);

export function kindOf(node: StepNode): Step["kind"] | "each" {
  return node.step.forEach && !isInstance(node) ? "each" : node.step.kind;
}

export const isDone = ({ progress }: StepNode): boolean =>
  progress.phase === "completed" || progress.phase === "skipped";

/** Whether the node's `when` is still to be judged. */
export function awaitsWhen(node: StepNode): boolean {
  const { when } = node.step;
  return when !== undefined && when.perItem === isInstance(node) && !node.progress.admitted;
}

/** Whether its attempts do work themselves, as against asking a person or growing children. */
export function doesWork(node: StepNode): boolean {
  const kind = kindOf(node);
  return kind !== "each" && kind !== "workflow" && kind !== "approval";
}

/** Whether a driver must work out values for it before it can begin. */
export const needsEvaluation = (node: StepNode): boolean => awaitsWhen(node) || !doesWork(node);

/** Whether `completed` is only a claim until a driver has checked it. */
export function needsCheck({ step, progress }: StepNode): boolean {
  return step.kind === "agent" && (step.verify ?? step.outputSchema ?? progress.attempt?.tree) !== undefined;
}

/** The step of that id in the same workflow. */
export function sibling(run: Run, node: StepNode, id: string): StepNode | undefined {
  const parent = parentOf(declared(node));
  return run.nodes.get(parent ? `${parent.id}/${id}` : id);
}

/** The node, its parent, and so on to the top. */
export function lineage(node: StepNode): StepNode[] {
  const line: StepNode[] = [];
  for (let at: StepNode | undefined = node; at; at = parentOf(at)) line.push(at);
  return line;
}

/** These nodes, each followed by its children: the order of the file. */
function withChildren(nodes: Iterable<StepNode>, all: StepNode[] = []): StepNode[] {
  for (const node of nodes) {
    all.push(node);
    if (node.children) withChildren(node.children.nodes, all);
  }
  return all;
}

export const allNodes = (run: Run): StepNode[] => withChildren(run.top.nodes);

export const descendants = (node: StepNode): StepNode[] => withChildren(node.children?.nodes ?? []);

export const withDependents = (nodes: StepNode[]): Set<StepNode> => reachable(nodes, (node) => node.dependents);

/** Whether the node is one of these, or lies within one. */
export const isWithin = (node: StepNode, nodes: ReadonlySet<StepNode>): boolean =>
  lineage(node).some((at) => nodes.has(at));

export function inFileOrder(nodes: Iterable<StepNode>): StepNode[] {
  const placed = [...nodes].map((node) => ({ node, places: lineage(node).map((at) => at.position) }));
  for (const { places } of placed) places.reverse();
  placed.sort((a, b) => {
    const at = a.places.findIndex((place, depth) => place !== b.places[depth]);
    return at < 0 ? -1 : (a.places[at] ?? 0) - (b.places[at] ?? -1);
  });
  return placed.map(({ node }) => node);
}

/** The children whose results make up a parent's: every instance, or a workflow's last steps. */
export const lastChildren = (node: StepNode): StepNode[] =>
  (node.children?.nodes ?? []).filter((child) => child.dependents.length === 0);

/** The node at work on that attempt. */
export function nodeOfAttempt(run: Run, serial: number): StepNode | undefined {
  for (const node of run.tally.busy) if (node.progress.attempt?.serial === serial) return node;
  return undefined;
}

/** A node that an event or a checked request names. */
export function nodeOf(run: Run, id: string): StepNode {
  const node = run.nodes.get(id);
  if (!node) throw new Error(`the run has no step "${id}"`);
  return node;
}

/** The step's last finished attempt, also where a goto has since discarded the step. */
export function lastAttemptOf(run: Run, id: string): EndedAttempt | undefined {
  const progress = run.nodes.get(id)?.progress;
  return progress?.last ?? (progress?.attempt ? undefined : run.discarded?.find(([step]) => step === id)?.[1]);
}

/** That of the innermost workflow around the node which has one; else the run's. */
export function workingDirectoryOf(run: Run, node: StepNode | undefined): WorkingDirectory {
  const parents = node ? lineage(node).slice(1) : [];
  return parents.find(({ progress }) => progress.expansion?.workplace)?.progress.expansion?.workplace ?? run;
}

/** The steps that are not done yet, with each nested workflow replaced by its own. */
export const unfinishedSteps = (run: Run): Step[] =>
  withNested(run.top.nodes.filter((node) => !isDone(node)).map((node) => node.step));
