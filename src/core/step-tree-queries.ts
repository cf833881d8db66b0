// Queries on a run's tree of steps: parents, children, dependents and attempts.
import { EMPTY_RESULT, escapePlaceholders, type StepResult } from "./attempt-result.ts";
import { reachable } from "./dependency-graph.ts";
import { placeWithin } from "./isolated-trees.ts";
import type { CwdAndGitBaseline, EndedAttempt, Run, StepNode } from "./run.ts";
import { hasVariable, type Step, withNested } from "./workflow.ts";

export const parentOf = (node: StepNode): StepNode | undefined => node.group.parent;

/** Whether the node is one item of a `for_each`. Such an instance has the same `step` as its parent. */
export const isInstance = (node: StepNode): boolean => parentOf(node)?.step === node.step;

/** Whether `id` is that step, or a step within it: `each[2]` and `each[2]/fix` are within `each`. */
export const isStepOrChild = (id: string, step: string): boolean =>
  id === step || id.startsWith(`${step}/`) || id.startsWith(`${step}[`);

/** For a `for_each` instance, its parent, which is the step that the template declares. Otherwise the node itself. */
export const declaringNode = (node: StepNode): StepNode => (isInstance(node) ? (parentOf(node) as StepNode) : node);

export function kindOf(node: StepNode): Step["kind"] | "each" {
  return node.step.forEach && !isInstance(node) ? "each" : node.step.kind;
}

/** Whether the run has gone on without the step completing: it is skipped, or has failed with `on_failure: continue`. */
export const isPassedOver = ({ progress }: StepNode): boolean =>
  progress.phase === "skipped" || progress.continued === true;

/** Whether the steps behind this one may run. */
export const isDone = (node: StepNode): boolean => node.progress.phase === "completed" || isPassedOver(node);

/** Whether the node is an `always` step. The instances of its `for_each` are only parts of it. */
export const isCleanUp = (node: StepNode): boolean => node.step.always === true && !isInstance(node);

export const isDueCleanUp = ({ progress }: StepNode): boolean => progress.cleanUp === "due";

/** Whether the node is a clean-up that is due, or lies within one. Such a step goes on in a failed or cancelled run. */
export const isCleanUpWork = (node: StepNode): boolean => lineage(node).some(isDueCleanUp);

/** The node's lineage, up to the nearest clean-up that is due. That runs whatever has become of the steps around it. */
export function governingLineage(node: StepNode): StepNode[] {
  const line = lineage(node);
  const at = line.findIndex(isDueCleanUp);
  return at < 0 ? line : line.slice(0, at + 1);
}

/** Whether the run is cancelled, or a step has aborted it. */
export const hasFailed = (run: Run): boolean => run.cancelled !== undefined || run.top.aborted > 0;

/** Whether a cancellation has put an end to this step. */
export const isCancelled = (run: Run, node: StepNode): boolean => run.cancelled !== undefined && !isCleanUpWork(node);

/** Whether all steps are done, and only the template's `outputs` are left to render. */
export const awaitsOutputs = (run: Run): boolean =>
  run.top.unfinished === 0 && run.workflow.outputs !== undefined && !run.outputs;

/** Whether the node's `when` is still to be evaluated. */
export function awaitsWhen(node: StepNode): boolean {
  const { when } = node.step;
  return when !== undefined && when.perItem === isInstance(node) && !node.progress.admitted;
}

/** Whether the variables in the node's `writes` are still to be evaluated. */
export const awaitsWrites = (node: StepNode): boolean =>
  node.step.writes?.some(hasVariable) === true && kindOf(node) !== "each" && !node.progress.writes;

/** Whether the step runs an agent or a command, rather than asking a person or expanding into child steps. */
export function doesWork(node: StepNode): boolean {
  const kind = kindOf(node);
  return kind !== "each" && kind !== "workflow" && kind !== "approval";
}

/** Whether a driver must evaluate the step's `when`, `writes`, `for_each`, `with` or question before the step can begin. */
export const needsEvaluation = (node: StepNode): boolean => awaitsWhen(node) || awaitsWrites(node) || !doesWork(node);

/** Whether the agent's `completed` must first pass `verify`, `output_schema`, or the check of which files it changed. */
export function needsCheck({ step, progress }: StepNode): boolean {
  return step.kind === "agent" && (step.verify ?? step.outputSchema ?? progress.attempt?.tree) !== undefined;
}

/** The step called `id` in the same workflow as `node`. */
export function sibling(run: Run, node: StepNode, id: string): StepNode | undefined {
  const parent = parentOf(declaringNode(node));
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

export const withDependencies = (nodes: StepNode[]): Set<StepNode> => reachable(nodes, (node) => node.dependencies);

/** All that these steps depend on, directly or not, the nearest first. */
export const stepsBefore = (nodes: StepNode[]): Set<StepNode> =>
  withDependencies(nodes.flatMap((node) => node.dependencies));

export const isUnfinished = ({ progress }: StepNode): boolean =>
  progress.phase !== "completed" && progress.phase !== "skipped";

/** The earlier steps that neither completed nor were skipped, and those within finished ones that failed with `on_failure: continue`. */
export function unfinishedBefore(run: Run, node: StepNode): StepNode[] {
  const line = lineage(node);
  // To walk the earlier steps for every brief would make a long chain quadratic.
  if (run.tally.continued.size === 0 && line.every(({ blockers }) => blockers === 0)) return [];
  const before = stepsBefore(line);
  const failedWithin = (each: StepNode): StepNode[] => descendants(each).filter(({ progress }) => progress.continued);
  return inFileOrder([...before].flatMap((each) => (isUnfinished(each) ? each : failedWithin(each))));
}

const finishedBy = ({ id, step, group }: StepNode): StepNode[] =>
  step.finishWhen ? group.nodes.filter(({ progress }) => progress.finishedBy === id) : [];

/** What is reset with these steps: all that depends on them, and all that their `finish_when` has skipped. */
export const withConsequences = (nodes: StepNode[]): Set<StepNode> =>
  reachable(nodes, (node) => [...node.dependents, ...finishedBy(node)]);

/** Whether the node is one of these, or lies within one. */
export const isWithin = (node: StepNode, nodes: ReadonlySet<StepNode>): boolean =>
  lineage(node).some((at) => nodes.has(at));

/** Whether the node is `parent` or lies within it, but not in a clean-up there that is due, and so goes on without it. */
export const isWithinOwn = (node: StepNode, parent: StepNode): boolean => governingLineage(node).includes(parent);

export function inFileOrder(nodes: Iterable<StepNode>): StepNode[] {
  const withPaths = [...nodes].map((node) => ({ node, path: lineage(node).map((at) => at.position) }));
  for (const { path } of withPaths) path.reverse();
  withPaths.sort((a, b) => {
    const at = a.path.findIndex((position, depth) => position !== b.path[depth]);
    return at < 0 ? -1 : (a.path[at] ?? 0) - (b.path[at] ?? -1);
  });
  return withPaths.map(({ node }) => node);
}

/** Those of these steps on which none of the others depends, directly or not. */
export function lastAmong(nodes: StepNode[]): StepNode[] {
  const earlier = stepsBefore(nodes);
  return nodes.filter((node) => !earlier.has(node));
}

/** The children whose results make up a parent's: every instance, or a workflow's last steps other than its clean-ups. */
export const lastChildren = (node: StepNode): StepNode[] =>
  lastAmong((node.children?.nodes ?? []).filter((child) => !isCleanUp(child)));

/**
 * Joins the children's results into one. Where several are long, each gives its start and the name of its file.
 * Their sealed texts are joined alike, so that a later command gets the secrets in them.
 */
export function joinResults(children: StepNode[]): StepResult {
  const parts = children.map(({ id, progress: { result = EMPTY_RESULT } }) => ({ id, ...result }));
  const file = parts.length === 1 ? parts[0]?.file : undefined;
  const texts = parts.map((part) => `${part.id}: ${part.text}${part.file && !file ? `\n[… ${part.file}]` : ""}`);
  const joined = { text: texts.join("\n\n"), ...(file && { file }) };
  const variables = [...new Set(parts.flatMap(({ sealed }) => sealed?.variables ?? []))];
  if (variables.length === 0) return joined;
  if (file) return { ...joined, sealed: { variables } };
  const sealedTexts = parts.map(({ id, sealed }, at) =>
    sealed?.text === undefined ? escapePlaceholders(texts[at] ?? "") : `${escapePlaceholders(id)}: ${sealed.text}`,
  );
  return { ...joined, sealed: { variables, text: sealedTexts.join("\n\n") } };
}

/** The serial of the step's open attempt. 0, which no attempt has, if none is open. */
export const serialOf = ({ progress }: StepNode): number => progress.attempt?.serial ?? 0;

/** The step whose open attempt has this serial. */
export function nodeOfAttempt(run: Run, serial: number): StepNode | undefined {
  for (const node of run.tally.busy) if (node.progress.attempt?.serial === serial) return node;
  return undefined;
}

/** For an id that is known to exist, such as one from an event. An unknown id is a defect, and throws. */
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

/** The directory of the innermost nested workflow around the step that sets a `cwd`, or else the run's. */
export function sharedDirectoryOf(run: Run, node: StepNode | undefined): CwdAndGitBaseline {
  const parents = node ? lineage(node).slice(1) : [];
  return parents.find(({ progress }) => progress.expansion?.workplace)?.progress.expansion?.workplace ?? run;
}

/** Where the step works: its `sharedDirectoryOf`, or the same folder in its isolated tree. */
export const workingDirectoryOf = (run: Run, node: StepNode | undefined): CwdAndGitBaseline =>
  placeWithin(run, node, sharedDirectoryOf(run, node));

/** The steps that are not done yet, with each nested workflow replaced by its own. */
export const unfinishedSteps = (run: Run): Step[] =>
  withNested(run.top.nodes.filter((node) => !isDone(node)).map((node) => node.step));
