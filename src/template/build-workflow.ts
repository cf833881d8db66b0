// Builds a `Workflow` from one template file, and runs the checks that span several of its inputs or steps.
import type { TemplateInput, Workflow } from "../core/workflow.ts";
import { type Localized, words } from "../messages/localization.ts";
import { didYouMeanHint } from "../messages/source-problem.ts";
import { type FaultCollector, forExample } from "../yaml/fault-collector.ts";
import { readYaml } from "../yaml/parse.ts";
import { keySpan } from "../yaml/schema.ts";
import { isEmpty, nodeAt, toJson, type YamlScalar } from "../yaml/tree.ts";
import { mustBeGiven } from "./bind-run-inputs.ts";
import {
  buildStep,
  commandLine,
  compact,
  type NestedWorkflowsByStep,
  type TemplateBuildContext,
} from "./build-step.ts";
import { checkConditions } from "./check-conditions.ts";
import type { ExpressionUsageContext } from "./check-references.ts";
import { checkStepGraph } from "./check-step-graph.ts";
import { VariableChecker } from "./check-variables.ts";
import { stemOf } from "./find.ts";
import { TEMPLATE, type WrittenInput, type WrittenStep, type WrittenTemplate } from "./key-declarations.ts";

const FIRST_STEP = forExample("steps: [{ id: fix, prompt_template: Fix the test }]");

/** Parses a template file, and reads each key by its schema. Keys with faulty values are reported and left out. */
export function readTemplate(faults: FaultCollector): WrittenTemplate | undefined {
  const root = readYaml(faults);
  if (!root) return undefined;
  if (isEmpty(root)) return faults.error(root, words("the template is empty", "模板是空的"), FIRST_STEP);
  const written = TEMPLATE.read(root, "template", faults);
  const steps = written?.node.entries.get("steps")?.value;
  if (steps?.kind === "list" && steps.items.length === 0) {
    faults.error(steps, words("the template has no steps", "模板没有任何步骤"), FIRST_STEP);
  }
  return written;
}

/** Indexes inputs or steps by name. An entry whose name is invalid or already taken is reported and left out. */
function byName<T>(
  entries: T[],
  nameOf: (entry: T) => YamlScalar | undefined,
  noun: Localized,
  faults: FaultCollector,
): Map<string, T> {
  const named = new Map<string, T>();
  for (const entry of entries) {
    const name = nameOf(entry);
    if (!name) continue;
    if (named.has(name.text)) {
      faults.error(
        name,
        words(`there is already ${noun.en} "${name.text}"`, `已经有名为「${name.text}」的${noun.zh}`),
        words("give each a name of its own", "请给它们起不同的名字"),
      );
    } else if (!name.text.trim() || name.text.length > 200 || /[^ -~\u00a0-\uffff]/.test(name.text)) {
      faults.error(
        name,
        words(`this cannot name ${noun.en}`, `这不能用作${noun.zh}的名字`),
        words("use 1 to 200 characters on one line", "请使用 1 到 200 个字符，且不要换行"),
      );
    } else named.set(name.text, entry);
  }
  return named;
}

/** Refuses an id such as `a/b` or `a[0]` where the engine would give that id to a child of step `a`. */
function checkChildNames(steps: ReadonlyMap<string, WrittenStep>, faults: FaultCollector): void {
  for (const [id, step] of steps) {
    for (const { 0: separator, index } of id.matchAll(/\/|\[\d+\]/g)) {
      const parent = id.slice(0, index);
      if (!steps.get(parent)?.[separator === "/" ? "workflow" : "for_each"]) continue;
      faults.error(
        keySpan(step, "id"),
        words(`the id "${id}" is kept for a part of step "${parent}"`, `id「${id}」是留给步骤「${parent}」的子步骤的`),
        words(`choose an id without ${separator}`, `请换一个不含 ${separator} 的 id`),
      );
    }
  }
}

function buildInput(
  name: string,
  written: WrittenInput,
  location: ExpressionUsageContext,
  { faults, variables }: TemplateBuildContext,
): TemplateInput {
  const { default: node, required = false, description } = written;
  const defaultValue =
    node && (node.kind === "text" ? variables.templateString(node, location) : [JSON.stringify(toJson(node))]);
  const literal = defaultValue?.every((part) => typeof part === "string") ? defaultValue.join("") : undefined;
  const choices = written.choices?.map(({ text }) => text);
  if (name.includes("=")) {
    faults.error(
      written.name ?? written.node,
      words(`the input "${name}" could never be given as name=value`, `输入「${name}」无法以 名称=值 的形式给出`),
      words('remove the "="; a preset value goes under "default"', "请去掉「=」；预设值写在「default」中"),
    );
  }
  if (choices?.length === 0) {
    const what = words(`the input "${name}" has nothing to choose from`, `输入「${name}」没有可选值`);
    faults.error(nodeAt(written.node, ["choices"]), what, forExample("choices: [quick, full]"));
  } else if (node && choices && literal !== undefined && !choices.includes(literal)) {
    const what = words(`the default of "${name}" is not among its choices`, `「${name}」的默认值不在可选值之中`);
    faults.error(node, what, faults.choose(literal, choices));
  }
  return compact({ name, required, default: defaultValue, description: description?.text, choices });
}

/** Checks a workflow step's `with` against the nested template's inputs, as `bindInputs` will at run time. */
function checkWith(step: WrittenStep, { name, inputs }: Workflow, faults: FaultCollector): void {
  const notGiven = new Map(inputs.map((input) => [input.name, input]));
  const unknown = (step.with ?? []).filter(({ key, value }) => {
    const choices = notGiven.get(key.text)?.choices;
    if (choices && !value.text.includes("{{") && !choices.includes(value.text)) {
      const what = words(`"${key.text}" cannot be "${value.text}"`, `「${key.text}」不能是「${value.text}」`);
      faults.error(value, what, faults.choose(value.text, choices));
    }
    return !notGiven.delete(key.text);
  });
  for (const { key } of unknown) {
    const what = words(`"${name}" has no input "${key.text}"`, `「${name}」没有输入「${key.text}」`);
    const guess = faults.guess(key.text, notGiven.keys());
    if (guess && notGiven.delete(guess)) faults.error(key, what, didYouMeanHint(guess));
    else faults.warn(key, what, words("remove it: it is ignored", "它会被忽略，请删除"));
  }
  for (const input of notGiven.values()) {
    if (!mustBeGiven(input) || step.misread?.includes("with")) continue;
    faults.error(
      step.workflow ?? step.node,
      words(`"${name}" requires the input "${input.name}"`, `「${name}」需要输入「${input.name}」`),
      words(`add with: { ${input.name}: … }`, `请加上 with: { ${input.name}: … }`),
    );
  }
}

function warnOfInnerBudget(step: WrittenStep, { name, maxCostUsd }: Workflow, faults: FaultCollector): void {
  if (maxCostUsd === undefined) return;
  faults.warn(
    step.workflow ?? step.node,
    words(
      `the max_cost_usd of "${name}" is not used when it is nested`,
      `「${name}」被嵌套时，它的 max_cost_usd 不生效`,
    ),
    words("set max_cost_usd in this template", "请在本模板中设置 max_cost_usd"),
  );
}

function warnOfInnerSetup(step: WrittenStep, { name, setup }: Workflow, faults: FaultCollector): void {
  if (setup === undefined) return;
  faults.warn(
    step.workflow ?? step.node,
    words(`the setup of "${name}" is not used when it is nested`, `「${name}」被嵌套时，它的 setup 不生效`),
    words("set setup in this template", "请在本模板中设置 setup"),
  );
}

/** An input called `item` or `index` hides the variable of step `id`'s `for_each`, so all instances read one value. */
function warnOfHiddenItems(inputs: Map<string, WrittenInput>, id: string, faults: FaultCollector): void {
  for (const name of ["item", "index"]) {
    const written = inputs.get(name)?.name;
    if (!written) continue;
    faults.warn(
      written,
      words(
        `this input hides the "${name}" of for_each in step "${id}"`,
        `该输入遮蔽了步骤「${id}」中 for_each 的「${name}」`,
      ),
      words("give the input another name", "请给该输入换一个名字"),
    );
  }
}

function outputsOf({ outputs }: WrittenTemplate, variables: VariableChecker): Workflow["outputs"] {
  const entries = outputs?.map(({ key, value }) => [key.text, variables.templateString(value, { isOutputs: true })]);
  return entries?.length ? Object.fromEntries(entries) : undefined;
}

/** The result is usable only if no error was added to `faults`. */
export function buildWorkflow(
  written: WrittenTemplate,
  nested: NestedWorkflowsByStep,
  faults: FaultCollector,
): Workflow {
  const inputs = byName(written.inputs ?? [], ({ name }) => name, words("an input", "输入"), faults);
  const steps = byName(written.steps ?? [], ({ id }) => id, words("a step", "步骤"), faults);
  const variables = new VariableChecker({ inputs: new Set(inputs.keys()), steps, faults });
  const context = { faults, variables, defaults: written.defaults, nested, stepIds: new Set(steps.keys()) };
  const pendingInputs = new Set([...inputs].flatMap(([name, input]) => (input.default ? name : [])));
  const workflow = compact({
    name: written.name?.text ?? stemOf(faults.path),
    description: written.description?.text ?? "",
    maxCostUsd: written.max_cost_usd,
    cwd: written.cwd && variables.templateString(written.cwd, { isCwd: true }),
    setup: written.setup && faults.leniently(() => commandLine("setup", written, { ...context, location: {} })),
    inputs: [...inputs].map(([name, each]) => {
      const input = buildInput(name, each, { pendingInputs }, context);
      pendingInputs.delete(name);
      return input;
    }),
    steps: [...steps].flatMap(([id, step]) => buildStep(id, step, context) ?? []),
    outputs: faults.leniently(() => outputsOf(written, variables)),
  });
  for (const [step, inner] of nested) {
    checkWith(step, inner, faults);
    if (written.max_cost_usd === undefined) warnOfInnerBudget(step, inner, faults);
    if (written.setup === undefined) warnOfInnerSetup(step, inner, faults);
  }
  const [firstForEach] = [...steps].find(([, step]) => step.for_each) ?? [];
  if (firstForEach) warnOfHiddenItems(inputs, firstForEach, faults);
  checkChildNames(steps, faults);
  checkConditions({ inputs, steps }, faults);
  checkStepGraph(steps, variables.stepReferences, faults);
  // If `inputs` could not be read, every variable would be reported as unknown.
  if (!written.misread?.includes("inputs")) variables.reportStrays();
  return workflow;
}
