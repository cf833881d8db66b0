// Works out from a template which values a variable in a condition can have.
import type { JsonValue } from "../core/workflow.ts";
import { type Operand, partsOfExpression } from "../expressions/parse.ts";
import { toJson } from "../yaml/tree.ts";
import { DEFAULT_ROUNDS } from "./build-control-keys.ts";
import type { MemberPath } from "./check-references.ts";
import type { WrittenInput, WrittenStep } from "./key-declarations.ts";

/** What is known of a variable. Besides these values, any may be empty, as a skipped step's are. */
export interface PossibleValues {
  /** All of them, if they are few. */
  values?: JsonValue[];
  /** As JSON Schema names it. `prose` is an agent's summary, and `comment` that of a person who approves. */
  type?: string;
  /** Of a list. */
  items?: PossibleValues;
  /** The value is there whenever its step has completed. */
  isAlwaysGiven?: boolean;
  /** Set for `round`: the step's `max_rounds`. */
  lastRound?: number;
  /** Set for a step's `status` and `exit_code`: the step's id. */
  outcomeOf?: string;
}

/** The template's inputs and steps, and the condition that is being checked. */
export interface ConditionPlace {
  inputs: ReadonlyMap<string, WrittenInput>;
  steps: ReadonlyMap<string, WrittenStep>;
  id: string;
  key: "when" | "until" | "finish_when";
}

const NUMBER = { type: "number" };
const STATUSES = ["completed", "skipped", "failed", "pending", "running"];

const keywordOf = (schema: JsonValue | undefined, name: string): JsonValue | undefined =>
  schema && typeof schema === "object" && !Array.isArray(schema) && Object.hasOwn(schema, name)
    ? schema[name]
    : undefined;

/** Other keywords can only narrow what `enum`, `const` and `type` allow, so they need not be followed. */
function ofSchema(schema: JsonValue | undefined, path: MemberPath, isAlwaysGiven = true): PossibleValues {
  const keyword = (name: string): JsonValue | undefined => keywordOf(schema, name);
  const [listed, only, items, required] = ["enum", "const", keyword("prefixItems") ? "" : "items", "required"].map(
    keyword,
  );
  const types = [keyword("type")].flat().filter((each) => each !== "null");
  const type = types.length === 1 && typeof types[0] === "string" ? types[0].replace("integer", "number") : undefined;
  const [key, ...rest] = path;
  if (path.length === 0) {
    const values = only === undefined ? listed : [only];
    const known = Array.isArray(values) ? values : type === "boolean" ? [true, false] : undefined;
    return { type, values: known, isAlwaysGiven, items: items === undefined ? undefined : ofSchema(items, []) };
  }
  const field = key === undefined ? undefined : keywordOf(keyword("properties"), key);
  if (field !== undefined)
    return ofSchema(field, rest, isAlwaysGiven && Array.isArray(required) && required.includes(key ?? ""));
  if (key === "size" && (type === "array" || type === "string")) return { ...NUMBER, isAlwaysGiven };
  return type === "array" ? ofSchema(items, rest, false) : {};
}

function memberOf(whole: PossibleValues, path: MemberPath): PossibleValues {
  if (path.length === 0) return whole;
  if (path[0] === "size") return { ...NUMBER, isAlwaysGiven: true };
  return whole.items && path.length === 1 ? whole.items : {};
}

export const goesOnAfterFailure = ({ on_failure: policy, retry }: WrittenStep): boolean =>
  (typeof policy === "object" ? policy.then : (policy ?? retry?.on_failure)) === "continue";

function resultOf(step: WrittenStep): PossibleValues {
  if (step.prompt_template) return { type: "prose" };
  // After a rejection, the result is the comment.
  if (!step.approval || goesOnAfterFailure(step) || step.misread?.includes("choices")) return { type: "string" };
  if (!step.choices) return { type: "comment" };
  const values = step.choices.map(({ text }) => text.trim());
  return values.some((text) => text.includes("{{")) ? {} : { type: "string", values };
}

function ofStep(id: string, step: WrittenStep, [field, ...path]: MemberPath, isList: boolean): PossibleValues {
  const listOf = (items: PossibleValues): PossibleValues => memberOf({ type: "array", items }, path);
  if (field === "status") return memberOf({ type: "string", values: STATUSES, outcomeOf: id }, path);
  if (field === "exit_code") return isList ? listOf(NUMBER) : { ...NUMBER, isAlwaysGiven: true, outcomeOf: id };
  if (field === "changed") return listOf({});
  if (field === "results") return listOf(resultOf(step));
  if (field === "result") return memberOf(isList && step.approval ? {} : resultOf(step), path);
  if (field !== "data" || !step.output_schema) return {};
  const schema = toJson(step.output_schema);
  return ofSchema(isList ? { type: "array", items: schema } : schema, path);
}

function ofItem(step: WrittenStep, path: MemberPath, place: ConditionPlace): PossibleValues {
  const list = step.for_each;
  if (list?.kind === "list") return path.length === 0 ? { values: list.items.map(toJson) } : {};
  const parts = list?.kind === "text" ? partsOfExpression(list.text) : undefined;
  const [term, ...others] = parts && "terms" in parts ? parts.terms : [];
  const source = term?.operator || term?.left.filters || others.length > 0 ? undefined : term?.left.reference?.path;
  return source?.[0] === "steps" ? ofPath([...source, undefined, ...path], place) : {};
}

function ofPath([name = "", ...path]: MemberPath, place: ConditionPlace): PossibleValues {
  const [own, input] = [place.steps.get(place.id), place.inputs.get(name)];
  if (own && place.key !== "when" && (name === "result" || name === "data"))
    return ofStep(place.id, own, [name, ...path], own.for_each !== undefined && place.key === "finish_when");
  if (input) return memberOf({ type: "string", values: input.choices?.map(({ text }) => text) }, path);
  if (name === "item") return own ? ofItem(own, path, place) : {};
  if (name === "index" || name === "loop") return { ...NUMBER, isAlwaysGiven: true };
  if (name === "round") return { ...NUMBER, lastRound: own?.max_rounds ?? DEFAULT_ROUNDS };
  if (name === "run" && (path[0] === "changed" || path[0] === "dirty"))
    return memberOf({ type: "array" }, path.slice(1));
  const [id = "", ...rest] = path;
  const step = name === "steps" ? place.steps.get(id) : undefined;
  return step ? ofStep(id, step, rest, step.for_each !== undefined) : {};
}

/** The filters whose effect on a known value is followed. */
const TEXT_EDITS: Record<string, (text: string) => string> = {
  strip: (text) => text.trim(),
  downcase: (text) => text.toLowerCase(),
  upcase: (text) => text.toUpperCase(),
};

export function possibleValuesOf({ reference, filters = [] }: Operand, place: ConditionPlace): PossibleValues {
  let possible = reference ? ofPath(reference.path, place) : {};
  for (const filter of filters) {
    const edit = TEXT_EDITS[filter];
    if (!edit) possible = filter === "size" ? { ...NUMBER, isAlwaysGiven: true } : {};
    else if (possible.type === "prose" || possible.type === "comment") possible = { type: possible.type };
    else possible = { values: possible.values?.map((value) => edit(String(value ?? ""))) };
  }
  return possible;
}
