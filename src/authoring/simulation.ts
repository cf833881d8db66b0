// A run that lives in memory only, for `plan` and `test` to drive through the real core.
import { join, resolve } from "node:path";
import { transition } from "../core/decide.ts";
import type { RunEvent } from "../core/events.ts";
import { declared, parentOf } from "../core/nodes.ts";
import type { RunRequest } from "../core/requests.ts";
import type { Run, StepNode } from "../core/run.ts";
import { newRun } from "../core/state.ts";
import type { TemplateString } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import type { Scope } from "../expressions/scope.ts";
import { expandTilde, runsFolder } from "../files/places.ts";
import { oneLine } from "../messages/text.ts";
import { localTime } from "../messages/time.ts";
import type { RunContext } from "../store/context.ts";
import type { TemplateSearch } from "../template/find.ts";
import type { LoadedTemplate } from "../template/load.ts";

/** Stands for a value that only a real run has. */
export const placeholder = (name: string): string => `‹${oneLine(name, 200)}›`;

/** Its inputs are still to be bound. Nothing is ever written at its path. */
export function simulationOf(
  template: LoadedTemplate,
  { home, cwd }: TemplateSearch,
  warn: RunContext["warn"],
): RunContext {
  const { workflow, name, language } = template;
  const createdAt = localTime(Date.now());
  const facts = { id: placeholder("run.id"), template: name, workflow, language, home, cwd, startedIn: cwd };
  const run = newRun({ ...facts, inputs: {}, options: {}, today: createdAt.slice(0, 10), createdAt }, 0);
  return { path: join(runsFolder(home), "rehearsal.json"), run, warn, isSimulated: true };
}

/** The clock jumps over any retry delay. A refused request gives no events. */
export function submit(run: Run, request: RunRequest): RunEvent[] {
  const node = "step" in request ? run.nodes.get(request.step) : undefined;
  const at = Math.max(run.updatedAt, node?.progress.notBefore ?? 0);
  const answer = transition(run, request, { at, liveness: () => "alive" });
  return "events" in answer ? answer.events : [];
}

/** Its id without the numbers of instances: `each/fix` for `each[2]/fix`. */
export function plainId(node: StepNode): string {
  const parent = parentOf(declared(node));
  return parent ? `${plainId(parent)}/${node.step.id}` : node.step.id;
}

/** Where a template's `cwd` leads from the folder of `scope`. It need not exist. */
export async function simulatedFolder(cwd: TemplateString, scope: Scope): Promise<string> {
  return resolve(String(await scope.run("cwd")), expandTilde(await render(cwd, scope)));
}
