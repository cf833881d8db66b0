// A run that lives in memory only, for `plan` and `test` to drive through the real core.
import { join, resolve } from "node:path";
import { transition } from "../core/decide.ts";
import type { RunEvent } from "../core/events.ts";
import type { RunRequest } from "../core/requests.ts";
import type { Run, StepNode } from "../core/run.ts";
import { newRun } from "../core/run-state-conversion.ts";
import { type NextActions, nextActions } from "../core/schedule.ts";
import { declaringNode, parentOf } from "../core/step-tree-queries.ts";
import type { Workflow } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import type { ExpressionScope } from "../expressions/scope.ts";
import { expandTilde, runsFolder } from "../files/paths.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { localTime } from "../messages/time.ts";
import type { RunContext } from "../store/run-context.ts";
import { bindInputs } from "../template/bind-run-inputs.ts";
import type { TemplateSearchOptions } from "../template/find.ts";
import type { LoadedTemplate } from "../template/load.ts";

/** The text shown in place of a value that only a real run has. */
export const placeholder = (name: string): string => `‹${oneLine(name, 200)}›`;

/** Creates a run in memory, with its inputs still unbound. Nothing is ever written at its path. */
export function simulationOf(
  template: LoadedTemplate,
  search: TemplateSearchOptions,
  warn: RunContext["warn"],
): RunContext {
  const { home, cwd } = search;
  const { workflow, name, language } = template;
  const createdAt = localTime(Date.now());
  const facts = { id: placeholder("run.id"), template: name, workflow, language, home, cwd, startedIn: cwd };
  const run = newRun({ ...facts, inputs: {}, options: {}, today: createdAt.slice(0, 10), createdAt }, 0);
  return { path: join(runsFolder(home), "simulation.json"), run, warn, isSimulated: true };
}

const liveness = (): "alive" => "alive";

/** What the core would have a driver do next, if every retry delay had passed. */
export const nextSimulatedActions = (run: Run): NextActions => nextActions(run, { at: Infinity, liveness });

/** Submits a request to a simulated run, and returns its events: none if it is refused. Retry delays pass at once. */
export function submit(run: Run, request: RunRequest): RunEvent[] {
  const node = "step" in request ? run.nodes.get(request.step) : undefined;
  const at = Math.max(run.updatedAt, node?.progress.notBefore ?? 0);
  const outcome = transition(run, request, { at, liveness });
  return "events" in outcome ? outcome.events : [];
}

export const isSkipped = (node: StepNode): boolean => node.progress.phase === "skipped";

/** A step's id without the indexes of `for_each` instances: `each/fix` for `each[2]/fix`. */
export function idWithoutIndexes(node: StepNode): string {
  const parent = parentOf(declaringNode(node));
  return parent ? `${idWithoutIndexes(parent)}/${node.step.id}` : node.step.id;
}

/** Binds a workflow's inputs and resolves its `cwd`, as a real run does, except that the folder need not exist. */
export async function bindSimulated(
  workflow: Workflow,
  given: ReadonlyMap<string, string>,
  scope: Omit<ExpressionScope, "inputs">,
) {
  const { inputs, warnings } = await bindInputs(workflow, given, scope);
  const folder = expandTilde(await render(workflow.cwd ?? [], { ...scope, inputs }));
  return { inputs, warnings, cwd: resolve(String(await scope.run("cwd")), folder) };
}
