// Tells which values are known before a run starts, and substitutes placeholders for the others.
import type { Expression, TemplateInput, TemplateString, Workflow } from "../core/workflow.ts";
import { parseExpression } from "../expressions/parse.ts";
import { mustBeGiven } from "../template/inputs.ts";
import { readsActivity } from "../template/usage.ts";
import { placeholder } from "./simulation.ts";

/** Which variables have a known value, for the expressions of one step. */
export interface KnownValues {
  /** Each input, and whether its value is known. */
  inputs: ReadonlyMap<string, boolean>;
  /** Whether `item` and `index` are known. */
  item: boolean;
}

const KNOWN_RUN_FIELDS = ["cwd", "started_in", "home"];

export function isKnown({ source, path }: Expression, { inputs, item }: KnownValues): boolean {
  // A literal list under `for_each` is always known.
  if (source.startsWith("[") && !path) return true;
  if (readsActivity({ source })) return false;
  const read = path ? [{ path }] : parseExpression(source);
  return (
    Array.isArray(read) &&
    read.every(({ path: [name = "", field = ""] }) => {
      if (inputs.has(name)) return inputs.get(name);
      if (name === "item" || name === "index") return item;
      return name === "today" || (name === "run" && KNOWN_RUN_FIELDS.includes(field));
    })
  );
}

export const isAllKnown = (text: TemplateString, knownValues: KnownValues): boolean =>
  text.every((part) => typeof part === "string" || isKnown(part, knownValues));

/** Replaces unknown expressions with placeholders. A bare input name stays, as its value has placeholders already. */
export function withPlaceholders(text: TemplateString, knownValues: KnownValues): TemplateString {
  return text.map((part) => {
    if (typeof part === "string" || isKnown(part, knownValues)) return part;
    return part.path?.length === 1 && knownValues.inputs.has(part.path[0] ?? "") ? part : placeholder(part.source);
  });
}

/**
 * Copies the workflow, with placeholders for the unknown values in its inputs' defaults and its `cwd`, so that it can
 * be bound now. `given` has the inputs that were passed, and whether each value is known.
 */
export function withPlaceholderInputs(
  workflow: Workflow,
  given: ReadonlyMap<string, boolean>,
): { workflow: Workflow; known: Map<string, boolean> } {
  const known = new Map(workflow.inputs.map((input) => [input.name, given.get(input.name) ?? !mustBeGiven(input)]));
  const knownValues = { inputs: known, item: false };
  const inputs = workflow.inputs.map((input): TemplateInput => {
    const { name, default: preset } = input;
    if (preset && !given.has(name)) known.set(name, isAllKnown(preset, knownValues));
    if (known.get(name)) return input;
    return { name, required: false, default: preset ? withPlaceholders(preset, knownValues) : [placeholder(name)] };
  });
  return { workflow: { ...workflow, inputs, cwd: withPlaceholders(workflow.cwd ?? [], knownValues) }, known };
}
