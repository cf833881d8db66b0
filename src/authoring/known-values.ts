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
  // A list that is written out under `for_each`.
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

/**
 * Replaces each unknown expression with a placeholder. A bare input name stays, as its value already has placeholders.
 */
export function withPlaceholders(text: TemplateString, knownValues: KnownValues): TemplateString {
  return text.map((part) => {
    if (typeof part === "string" || isKnown(part, knownValues)) return part;
    return part.path?.length === 1 && knownValues.inputs.has(part.path[0] ?? "") ? part : placeholder(part.source);
  });
}

/**
 * Copies the workflow, with a placeholder as the default of each unknown input, so that its inputs can be bound now.
 * `given` has the inputs that were passed, and whether each value is known.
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
  return { workflow: { ...workflow, inputs }, known };
}
