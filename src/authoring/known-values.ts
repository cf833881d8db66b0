// Which expressions a plan can evaluate, and placeholders for the others.
import type { Expression, TemplateInput, TemplateString, Workflow } from "../core/workflow.ts";
import { parseExpression, type VariableReference } from "../expressions/parse.ts";
import { readsActivity } from "../expressions/variables-in-use.ts";
import { mustBeGiven } from "../template/bind-run-inputs.ts";
import { placeholder } from "./simulation.ts";

/** Which variables have a known value, for the expressions of one step. */
export interface KnownVariableFlags {
  /** Each input, and whether its value is known. */
  inputs: ReadonlyMap<string, boolean>;
  /** Whether `item` and `index` are known. */
  item: boolean;
  /** The inputs' values, once they are bound. */
  values?: Record<string, string>;
  /** Set for `until` and `finish_when`, in which `result` and `data` are the step's own, and `round` is tried with each value. */
  isAfterWork?: boolean;
}

const KNOWN_RUN_FIELDS = ["cwd", "started_in", "home"];

/** The variables that an expression reads. Undefined if it cannot be parsed. */
export function pathsIn({ source, path }: Expression): VariableReference["path"][] | undefined {
  const read = path ? [{ path: path as VariableReference["path"] }] : parseExpression(source);
  return Array.isArray(read) ? read.map((each) => each.path) : undefined;
}

export function isKnown({ source, path }: Expression, { inputs, item, isAfterWork }: KnownVariableFlags): boolean {
  // A literal list under `for_each` is always known.
  if (source.startsWith("[") && !path) return true;
  if (readsActivity({ source })) return false;
  return (
    pathsIn({ source, path })?.every(([name = "", field = ""]) => {
      if (isAfterWork && (name === "result" || name === "data")) return false;
      if (inputs.has(name)) return inputs.get(name);
      if (name === "item" || name === "index") return item;
      if (name === "round") return isAfterWork;
      return name === "today" || (name === "run" && KNOWN_RUN_FIELDS.includes(field));
    }) ?? false
  );
}

export const isAllKnown = (text: TemplateString, knownValues: KnownVariableFlags): boolean =>
  text.every((part) => typeof part === "string" || isKnown(part, knownValues));

/** Replaces unknown expressions with placeholders. A bare input name stays, as its value has placeholders already. */
export function withPlaceholders(text: TemplateString, knownValues: KnownVariableFlags): TemplateString {
  return text.map((part) => {
    if (typeof part === "string" || isKnown(part, knownValues)) return part;
    // The default of an input that has a value is never used, so it need not be known.
    const [, name = ""] = /^([\w-]+)(?: *\| *default: *[^|]+)+$/.exec(part.source) ?? [];
    if (knownValues.inputs.has(name) && knownValues.values?.[name]) return { source: name, path: [name] };
    return part.path?.length === 1 && knownValues.inputs.has(part.path[0] ?? "") ? part : placeholder(part.source);
  });
}

/** Puts placeholders in unknown defaults and `cwd`. `given` says for each passed input whether its value is known. */
export function withPlaceholderInputs(workflow: Workflow, given: ReadonlyMap<string, boolean>) {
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
