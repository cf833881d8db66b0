// Questions about one node and its relatives.
import { reachable } from "./graph.ts";
import type { EndedAttempt, Node, Run, Workplace } from "./run.ts";
import { withNested } from "./step.ts";
import type { Step } from "./workflow.ts";

export const parentOf = (node: Node): Node | undefined => node.group.parent;

/** An instance shares its parent's step. */
export const isInstance = (node: Node): boolean => parentOf(node)?.step === node.step;

/** The node that stands for the template's step: for an instance, its parent. */
export const declared = (node: Node): Node => (isInstance(node) ? (parentOf(node) as Node) : node);

export function kindOf(node: Node): Step["kind"] | "each" {
  return node.step.forEach && !isInstance(node) ? "each" : node.step.kind;
}

export const isDone = ({ progress }: Node): boolean => progress.phase === "completed" || progress.phase === "skipped";

/** Whether the node's `when` is still to be judged. */
export function awaitsWhen(node: Node): boolean {
  const { when } = node.step;
  return when !== undefined && when.perItem === isInstance(node) && !node.progress.admitted;
}

/** Whether its attempts do work themselves, as against asking a person or growing children. */
export function doesWork(node: Node): boolean {
  const kind = kindOf(node);
  return kind !== "each" && kind !== "workflow" && kind !== "approval";
}

/** Whether a driver must work out values for it before it can begin. */
export const needsOpening = (node: Node): boolean => awaitsWhen(node) || !doesWork(node);

/** Whether `completed` is only a claim until a driver has checked it. */
export function needsCheck({ step, progress }: Node): boolean {
  return step.kind === "agent" && (step.verify ?? step.outputSchema ?? progress.attempt?.tree) !== undefined;
}

/** The step of that id in the same workflow. */
export function sibling(run: Run, node: Node, id: string): Node | undefined {
  const parent = parentOf(declared(node));
  return run.nodes.get(parent ? `${parent.id}/${id}` : id);
}

/** The node, its parent, and so on to the top. */
export function lineage(node: Node): Node[] {
  const line: Node[] = [];
  for (let at: Node | undefined = node; at; at = parentOf(at)) line.push(at);
  return line;
}

/** These nodes, each followed by its children: the order of the file. */
function withChildren(nodes: Iterable<Node>, all: Node[] = []): Node[] {
  for (const node of nodes) {
    all.push(node);
    if (node.children) withChildren(node.children.nodes, all);
  }
  return all;
}

export const allNodes = (run: Run): Node[] => withChildren(run.top.nodes);

export const descendants = (node: Node): Node[] => withChildren(node.children?.nodes ?? []);

export const withDependents = (nodes: Node[]): Set<Node> => reachable(nodes, (node) => node.dependents);

/** Whether the node is one of these, or lies within one. */
export const isWithin = (node: Node, nodes: ReadonlySet<Node>): boolean => lineage(node).some((at) => nodes.has(at));

export function inFileOrder(nodes: Iterable<Node>): Node[] {
  const placed = [...nodes].map((node) => ({ node, places: lineage(node).map((at) => at.position) }));
  for (const { places } of placed) places.reverse();
  placed.sort((a, b) => {
    const at = a.places.findIndex((place, depth) => place !== b.places[depth]);
    return at < 0 ? -1 : (a.places[at] ?? 0) - (b.places[at] ?? -1);
  });
  return placed.map(({ node }) => node);
}

/** The children whose results make up a parent's: every instance, or a workflow's last steps. */
export const lastChildren = (node: Node): Node[] =>
  (node.children?.nodes ?? []).filter((child) => child.dependents.length === 0);

/** The node at work on that attempt. */
export function nodeOfAttempt(run: Run, serial: number): Node | undefined {
  for (const node of run.tally.busy) if (node.progress.attempt?.serial === serial) return node;
  return undefined;
}

/** A node that an event or a checked request names. */
export function nodeOf(run: Run, id: string): Node {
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
export function workplaceOf(run: Run, node: Node | undefined): Workplace {
  const parents = node ? lineage(node).slice(1) : [];
  return parents.find(({ progress }) => progress.expansion?.workplace)?.progress.expansion?.workplace ?? run;
}

/** The steps that are not done yet, with each nested workflow replaced by its own. */
export const unfinishedSteps = (run: Run): Step[] =>
  withNested(run.top.nodes.filter((node) => !isDone(node)).map((node) => node.step));
