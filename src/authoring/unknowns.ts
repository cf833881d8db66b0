// Tells the values that are known before a run from those that are not, and puts placeholders for the latter.
import type { Expression, TemplateInput, TemplateString, Workflow } from "../core/workflow.ts";
import { parseExpression } from "../expressions/parse.ts";
import { mustBeGiven } from "../template/inputs.ts";
import { readsActivity } from "../template/usage.ts";
import { placeholder } from "./simulation.ts";

/** What is known where an expression stands. */
export interface Knowledge {
  /** Each input, and whether its value is known. */
  inputs: ReadonlyMap<string, boolean>;
  item: boolean;
}

const KNOWN_RUN_FIELDS = ["cwd", "started_in", "home"];

export function isKnown({ source, path }: Expression, { inputs, item }: Knowledge): boolean {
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

export const isAllKnown = (text: TemplateString, knowledge: Knowledge): boolean =>
  text.every((part) => typeof part === "string" || isKnown(part, knowledge));

/** An input's bare name stays, since its value is the text with its own placeholders. */
export function withPlaceholders(text: TemplateString, knowledge: Knowledge): TemplateString {
  return text.map((part) => {
    if (typeof part === "string" || isKnown(part, knowledge)) return part;
    return part.path?.length === 1 && knowledge.inputs.has(part.path[0] ?? "") ? part : placeholder(part.source);
  });
}

/** The workflow with inputs that can be bound now: `given` says which have a value, and whether it is known. */
export function withOpenInputs(
  workflow: Workflow,
  given: ReadonlyMap<string, boolean>,
): { workflow: Workflow; known: Map<string, boolean> } {
  const known = new Map(workflow.inputs.map((input) => [input.name, given.get(input.name) ?? !mustBeGiven(input)]));
  const knowledge = { inputs: known, item: false };
  const inputs = workflow.inputs.map((input): TemplateInput => {
    const { name, default: preset } = input;
    if (preset && !given.has(name)) known.set(name, isAllKnown(preset, knowledge));
    if (known.get(name)) return input;
    return { name, required: false, default: preset ? withPlaceholders(preset, knowledge) : [placeholder(name)] };
  });
  return { workflow: { ...workflow, inputs }, known };
}
