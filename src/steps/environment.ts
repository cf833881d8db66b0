// The environment of a step's processes.
import { delimiter, join } from "node:path";
import { scopeOf } from "../brief/values.ts";
import { lineage } from "../core/nodes.ts";
import type { Node } from "../core/run.ts";
import type { Fillable } from "../core/workflow.ts";
import { packageFolder, programFile } from "../files/places.ts";
import type { Place } from "../store/place.ts";
import { revealSecrets } from "../store/secret-inputs.ts";
import { fill } from "../template/fill.ts";
import type { Scope } from "../template/scope.ts";
import { attemptMark } from "./mark.ts";

export async function fillEach(texts: Record<string, Fillable>, scope: Scope): Promise<Record<string, string>> {
  const filled: [string, string][] = [];
  for (const [name, text] of Object.entries(texts)) filled.push([name, await fill(text, scope)]);
  return Object.fromEntries(filled);
}

// Reading `process.env` is slow enough to show in a run of a thousand short commands.
const inherited = new WeakMap<Place, Record<string, string>>();

function inheritedBy(place: Place): Record<string, string> {
  const env = inherited.get(place) ?? ({ ...process.env } as Record<string, string>);
  inherited.set(place, env);
  return env;
}

/** The driver's environment, then that of the workflow steps around the step, then its own, then ours. */
export async function environmentOf(place: Place, node: Node, serial: number): Promise<Record<string, string>> {
  const env = { ...inheritedBy(place) };
  const outerMark = env.WFE_ATTEMPT;
  for (const { progress } of lineage(node).reverse()) Object.assign(env, revealSecrets(progress.expansion?.env ?? {}));
  if (node.step.env) Object.assign(env, await fillEach(node.step.env, scopeOf(place, node)));
  return Object.assign(env, {
    PATH: [join(packageFolder(), "dist", "bin"), env.PATH ?? "/usr/bin:/bin"].join(delimiter),
    WFE_NODE: process.execPath,
    WFE_PROGRAM: programFile(),
    WFE_RUN: place.path,
    WFE_STEP: node.id,
    WFE_ATTEMPT: `${outerMark ? `${outerMark}:` : ""}${attemptMark(place.run, serial)}`,
  });
}
