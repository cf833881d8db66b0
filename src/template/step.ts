// Builds one step from its keys: decides its kind, and reads the keys that all kinds share.

import type { CommonStep, Step, TemplateString, Workflow } from "../core/workflow.ts";
import { words } from "../messages/words.ts";
import { type Faults, forExample } from "../yaml/faults.ts";
import { keySpan } from "../yaml/record.ts";
import { checkEnvNames } from "../yaml/schema.ts";
import { toJson, type YamlNode, type YamlScalar } from "../yaml/tree.ts";
import type { WrittenStep, WrittenTemplate } from "./keys.ts";
import type { ExpressionLocation } from "./references.ts";
import { FOREIGN_KEYS, KINDS, type StepKind } from "./step-kinds.ts";
import type { VariableChecker } from "./variables.ts";

export interface StepReadContext {
  faults: Faults;
  variables: VariableChecker;
  defaults: WrittenTemplate["defaults"];
  /** For each workflow step, the workflow that it names, unless that template has an error. */
  nested: ReadonlyMap<WrittenStep, Workflow>;
}

const DEFAULT_LOOPS = 2;

/** Deletes the keys whose value is undefined, so that a workflow is equal to itself read back from a run file. */
export function compact<T extends object>(value: T): T {
  for (const key in value) if (value[key] === undefined) delete value[key];
  return value;
}

function kindOf(id: string, step: WrittenStep, faults: Faults): StepKind | undefined {
  const [kind, second] = KINDS.filter(({ key }) => step[key as keyof WrittenStep] !== undefined);
  if (!kind) {
    if (KINDS.some(({ key }) => step.misread?.includes(key))) return undefined;
    const keys = KINDS.map(({ key }) => key);
    return faults.error(
      step.id ?? step.node,
      words(`step "${id}" has nothing to do`, `步骤「${id}」没有要做的事`),
      words(`give it one of: ${keys.join(", ")}`, `请写上 ${keys.join("、")} 之一`),
    );
  }
  const { key } = kind;
  if (second) {
    const other = second.key;
    return faults.error(
      keySpan(step, other),
      words(`step "${id}" has both "${key}" and "${other}"`, `步骤「${id}」同时有「${key}」和「${other}」`),
      words("keep one, and make the other a step of its own", "请只保留一个，把另一个写成单独的步骤"),
    );
  }
  for (const foreign of FOREIGN_KEYS.get(kind) ?? []) {
    if (!(foreign in step) || KINDS.some((other) => other.key === foreign)) continue;
    const owner = KINDS.find(({ keys }) => foreign in keys)?.key;
    faults.error(
      keySpan(step, foreign),
      words(`a step with "${key}" takes no "${foreign}"`, `带「${key}」的步骤不能有「${foreign}」`),
      words(`remove it: it is for steps with "${owner}"`, `请删除：它只用于带「${owner}」的步骤`),
    );
  }
  return kind;
}

function expressionIn(
  key: "when" | "for_each",
  node: YamlNode | undefined,
  location: ExpressionLocation,
  { faults, variables }: StepReadContext,
): ReturnType<VariableChecker["expression"]> | undefined {
  if (node?.kind === "text") return variables.expression(node, location);
  if (!node) return undefined;
  if (key === "when" || node.kind === "mapping") {
    const example = key === "when" ? 'when: depth == "full"' : "for_each: steps.plan.data.files";
    return faults.error(node, words(`"${key}" must be an expression`, `「${key}」必须是表达式`), forExample(example));
  }
  const source = JSON.stringify(toJson(node));
  if (!source.includes("{{")) return { expression: { source }, perItem: false };
  return faults.error(
    node,
    words("a list that is written out cannot hold variables", "直接写出的列表不能包含变量"),
    words(
      'build it with filters: a | append: "," | append: b | split: ","',
      '请用过滤器构造：a | append: "," | append: b | split: ","',
    ),
  );
}

function environmentOf(
  { env }: WrittenStep,
  location: ExpressionLocation,
  { faults, variables }: StepReadContext,
): Step["env"] {
  checkEnvNames(env ?? [], faults);
  return env && Object.fromEntries(env.map(({ key, value }) => [key.text, variables.templateString(value, location)]));
}

function policyOf({ on_failure: policy, retry }: WrittenStep): Step["onFailure"] {
  if (typeof policy !== "object") return policy ?? retry?.on_failure ?? "abort";
  return {
    goto: policy.goto?.text ?? "",
    maxLoops: policy.max_loops ?? DEFAULT_LOOPS,
    afterLoops: policy.then ?? "abort",
  };
}

function commonPart(id: string, step: WrittenStep, location: ExpressionLocation, context: StepReadContext): CommonStep {
  if (step.max_parallel && !location.hasItem) {
    context.faults.error(
      keySpan(step, "max_parallel"),
      words('"max_parallel" needs "for_each"', "「max_parallel」需要与「for_each」同用"),
      words("remove it; --jobs bounds how many steps run at once", "请删除；同时运行的步骤数由 --jobs 限制"),
    );
  }
  const when = expressionIn("when", step.when, location, context);
  return {
    id,
    dependsOn: [...new Set(step.depends_on?.map(({ text }) => text))],
    maxAttempts: step.retry?.max_attempts || 1,
    retryDelayMs: step.retry?.delay || undefined,
    onFailure: policyOf(step),
    when: when && { condition: when.expression, perItem: when.perItem },
    forEach: expressionIn("for_each", step.for_each, { step: id }, context)?.expression,
    maxParallel: step.max_parallel,
    timeoutMs: step.timeout ?? context.defaults?.timeout,
    env: environmentOf(step, location, context),
  };
}

export function buildStep(id: string, step: WrittenStep, context: StepReadContext): Step | undefined {
  const { faults, variables, defaults } = context;
  const location = { step: id, hasItem: step.for_each !== undefined || step.misread?.includes("for_each") };
  const templateString = (text: YamlScalar): TemplateString => variables.templateString(text, location);
  const kind = kindOf(id, step, faults);
  const common = commonPart(id, step, location, context);
  const built = kind?.build(step, {
    common,
    location,
    faults,
    variables,
    templateString,
    defaults,
    nested: context.nested.get(step),
  });
  return built && compact(built);
}
