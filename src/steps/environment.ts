// The environment of a step's processes.
import { delimiter, join } from "node:path";
import { scopeOf } from "../brief/step-scope.ts";
import type { StepNode } from "../core/run.ts";
import { lineage } from "../core/step-tree-queries.ts";
import type { TemplateString } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import type { ExpressionScope } from "../expressions/scope.ts";
import { packageFolder, programFile } from "../files/paths.ts";
import { revealSecrets } from "../secrets/hide-secret-inputs.ts";
import type { RunContext } from "../store/run-context.ts";
import { processTagOf } from "./process-tag.ts";

export async function renderEach(
  texts: Record<string, TemplateString>,
  scope: ExpressionScope,
): Promise<Record<string, string>> {
  const rendered: [string, string][] = [];
  for (const [name, text] of Object.entries(texts)) rendered.push([name, await render(text, scope)]);
  return Object.fromEntries(rendered);
}

// Reading `process.env` is slow enough to show in a run of a thousand short commands.
const inherited = new WeakMap<RunContext, Record<string, string>>();

function inheritedBy(context: RunContext): Record<string, string> {
  const env = inherited.get(context) ?? ({ ...process.env } as Record<string, string>);
  inherited.set(context, env);
  return env;
}

/** Later ones win: the driver's environment, the enclosing steps' `env`, the step's own `env`, then `WFE_*`. */
export async function environmentOf(
  context: RunContext,
  node: StepNode,
  serial: number,
): Promise<Record<string, string>> {
  const env = { ...inheritedBy(context) };
  const outerTag = env.WFE_ATTEMPT;
  // It says that a report is on stdin, which is not so for the steps of a run that a `verify` has started.
  delete env.WFE_VERIFY;
  for (const { progress } of lineage(node).reverse()) Object.assign(env, revealSecrets(progress.expansion?.env ?? {}));
  if (node.step.env) Object.assign(env, await renderEach(node.step.env, scopeOf(context, node)));
  return Object.assign(env, {
    PATH: [join(packageFolder(), "dist", "bin"), env.PATH ?? "/usr/bin:/bin"].join(delimiter),
    WFE_NODE: process.execPath,
    WFE_PROGRAM: programFile(),
    WFE_RUN: context.path,
    WFE_STEP: node.id,
    WFE_ATTEMPT: `${outerTag ? `${outerTag}:` : ""}${processTagOf(context.run, serial)}`,
  });
}
