// A run that lives in memory only, for `plan` and `test` to drive through the real core.
import { join, resolve } from "node:path";
import { transition } from "../core/decide.ts";
import type { RunEvent } from "../core/events.ts";
import { declared, parentOf } from "../core/nodes.ts";
import type { Request } from "../core/requests.ts";
import type { Node, Run } from "../core/run.ts";
import { newRun } from "../core/state.ts";
import type { Fillable } from "../core/workflow.ts";
import { expandTilde, runsFolder } from "../files/places.ts";
import { oneLine } from "../messages/text.ts";
import { localTime } from "../messages/time.ts";
import type { Place } from "../store/place.ts";
import { fill } from "../template/fill.ts";
import type { Where } from "../template/find.ts";
import type { LoadedTemplate } from "../template/load.ts";
import type { Scope } from "../template/scope.ts";

/** Stands for a value that only a real run has. */
export const placeholder = (name: string): string => `‹${oneLine(name, 200)}›`;

/** Its inputs are still to be bound. Nothing is ever written at its path. */
export function rehearsalOf(template: LoadedTemplate, { home, cwd }: Where, warn: Place["warn"]): Place {
  const { workflow, name, language } = template;
  const createdAt = localTime(Date.now());
  const facts = { id: placeholder("run.id"), template: name, workflow, language, home, cwd, startedIn: cwd };
  const run = newRun({ ...facts, inputs: {}, options: {}, today: createdAt.slice(0, 10), createdAt }, 0);
  return { path: join(runsFolder(home), "rehearsal.json"), run, warn, imagined: true };
}

/** The clock jumps over any retry delay. A refused request gives no events. */
export function submit(run: Run, request: Request): RunEvent[] {
  const node = "step" in request ? run.nodes.get(request.step) : undefined;
  const at = Math.max(run.updatedAt, node?.progress.notBefore ?? 0);
  const answer = transition(run, request, { at, liveness: () => "alive" });
  return "events" in answer ? answer.events : [];
}

/** Its id without the numbers of instances: `each/fix` for `each[2]/fix`. */
export function plainId(node: Node): string {
  const parent = parentOf(declared(node));
  return parent ? `${plainId(parent)}/${node.step.id}` : node.step.id;
}

/** Where a template's `cwd` leads from the folder of `scope`. It need not exist. */
export async function imaginedFolder(cwd: Fillable, scope: Scope): Promise<string> {
  return resolve(String(await scope.run("cwd")), expandTilde(await fill(cwd, scope)));
}
