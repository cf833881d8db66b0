// Works out what follows finished work: a step's `until` and `finish_when`, and a workflow's `outputs`.
import { stepVariablesOf } from "../brief/step-scope.ts";
import type { StepResult } from "../core/attempt-result.ts";
import { finishWhenOf, outputsOf, untilOf } from "../core/conclusions.ts";
import type { Conclusion } from "../core/requests.ts";
import type { StepNode } from "../core/run.ts";
import type { JsonValue, TemplateString } from "../core/workflow.ts";
import { evaluate, render } from "../expressions/render.ts";
import type { ExpressionScope } from "../expressions/scope.ts";
import { keepResult } from "../store/large-result-files.ts";
import type { RunContext } from "../store/run-context.ts";
import { holds } from "./warn-of-values.ts";

/** An output that is a single variable keeps its type, such as a list or a number. Any other is text. */
export async function renderOutputs(
  outputs: Record<string, TemplateString>,
  scope: ExpressionScope,
): Promise<JsonValue> {
  const entries: [string, JsonValue][] = [];
  for (const [name, text] of Object.entries(outputs)) {
    const [only] = text;
    entries.push([
      name,
      await (text.length === 1 && typeof only === "object" ? evaluate(only, scope) : render(text, scope)),
    ]);
  }
  return Object.fromEntries(entries);
}

export const keepOutputs = ({ path, isSimulated }: RunContext, data: JsonValue): StepResult =>
  isSimulated ? { text: "", data } : keepResult(path, { text: "", data });

/** `scopeAt` gives the scope of the step, or of one of its children. */
export async function conclusionOf(
  context: RunContext,
  node: StepNode,
  scopeAt: (node: StepNode) => ExpressionScope,
): Promise<Conclusion> {
  const [outputs, until, finishWhen, child] = [
    outputsOf(node),
    untilOf(node),
    finishWhenOf(node),
    node.children?.nodes[0],
  ];
  const rendered = outputs && child ? await renderOutputs(outputs, scopeAt(child)) : undefined;
  const { result, data } =
    until || finishWhen ? stepVariablesOf(context, node, "required") : { result: "", data: null };
  const scope = { ...scopeAt(node), own: { result, data: rendered ?? data } };
  if (until && !(await holds(context, node, until.condition, scope))) return { until: false };
  return {
    outputs: rendered === undefined ? undefined : keepOutputs(context, rendered),
    finishWhen: finishWhen && (await holds(context, node, finishWhen, scope)),
  };
}
