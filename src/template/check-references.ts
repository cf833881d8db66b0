// Which variables exist where in a template, and what is wrong with a reference to one that does not.
import { NEEDED_ARGUMENTS } from "../expressions/allowed-filters.ts";
import type { VariableReference } from "../expressions/parse.ts";
import { RUN_FIELDS } from "../expressions/scope.ts";
import { type Localized, words } from "../messages/localization.ts";
import { didYouMeanHint, type ProblemAndCure } from "../messages/source-problem.ts";
import { type FaultCollector, forExample, type Severity } from "../yaml/fault-collector.ts";
import { nodeAt, type YamlNode } from "../yaml/tree.ts";
import type { WrittenStep } from "./key-declarations.ts";

/** The inputs and steps that a template declares, and the collector for that template's faults. */
export interface TemplateDeclarations {
  inputs: ReadonlySet<string>;
  steps: ReadonlyMap<string, WrittenStep>;
  faults: FaultCollector;
}

/** Where in a template an expression is used, which decides the variables that it may read. */
export interface ExpressionUsageContext {
  /** The id of the step. Absent in `cwd`, in `setup` and in an input's default. */
  step?: string;
  /** Whether `item` and `index` exist here, as they do in a `for_each` step. */
  hasItem?: boolean;
  /** Whether `round` exists here, as it does in a step with `until`. */
  hasRound?: boolean;
  /** Set in `until` and `finish_when`, which read the step's own `result` and `data`. */
  isAfterWork?: boolean;
  /** Set in `for_each`. */
  isList?: boolean;
  /** Set in the template's `outputs`, which can read every step. */
  isOutputs?: boolean;
  /** Set if the text is that of a `prompt_file`: where its faults belong. */
  file?: FaultCollector;
  /** Set in the template's `cwd`, where the fields of `run` that depend on the folder are not yet known. */
  isCwd?: boolean;
  /** Set in an input's default. The inputs whose defaults have not been rendered yet. */
  pendingInputs?: ReadonlySet<string>;
}

type ReferenceFault = (ProblemAndCure & { severity: Severity }) | undefined;
export type MemberPath = readonly (string | undefined)[];

const error = (what: Localized, cure: Localized): ReferenceFault => ({ severity: "error", what, cure });

const BUILT_IN = ["today", "loop", "run", "steps"];
const KNOWN_BEFORE_CWD = ["id", "started_in", "home"];
const FROM_GIT = ["root", "branch", "base", "dirty", "changed", "diff"];
const STEP_FIELDS = ["result", "data", "status", "exit_code", "changed", "diff"];
const FOR_EACH_FIELDS = ["results", "diffs"];

export const ONLY_IN_FOR_EACH = words(
  '"item" and "index" exist only within a step that has "for_each"',
  "「item」和「index」只存在于带「for_each」的步骤内部",
);

export const ONLY_WITH_UNTIL = words(
  '"round" exists only in a step that has "until"; a nested workflow can get it through "with"',
  "「round」只存在于带「until」的步骤中；嵌套的工作流可通过「with」获得它",
);

/** The cure for an `until` or `finish_when` that waits for its own step to fail or to succeed. */
export const onlyAfterSuccess = (id: string, field: string): Localized =>
  words(
    `to repeat the step until it succeeds, use "retry"; to act on its failure, give it on_failure: continue, and test steps.${id}.${field} in a later step's "when"`,
    `要重复到成功为止，请用「retry」；要处理它的失败，请给它加上 on_failure: continue，再在后续步骤的「when」中判断 steps.${id}.${field}`,
  );

export const isItemVariable = (name: string): boolean => name === "item" || name === "index";

export const isKnownAt = (
  name: string,
  { hasItem = false, hasRound = false }: ExpressionUsageContext,
  { inputs }: TemplateDeclarations,
): boolean =>
  inputs.has(name) || BUILT_IN.includes(name) || (hasItem && isItemVariable(name)) || (hasRound && name === "round");

const isListMember = (key: string | undefined): boolean => key === undefined || /^(-?\d+|first|last|size)$/.test(key);

function textFault(name: string, [member]: MemberPath): ReferenceFault {
  if (member === undefined || member === "size") return undefined;
  return error(
    words(`${name} is text, which has no "${member}"`, `${name} 是文本，没有「${member}」`),
    words(`write ${name} alone, or with a filter after |`, `请只写 ${name}，或在 | 之后加过滤器`),
  );
}

function listFault(name: string, [member]: MemberPath): ReferenceFault {
  if (isListMember(member)) return undefined;
  return error(
    words(`${name} is a list, which has no "${member}"`, `${name} 是列表，没有「${member}」`),
    forExample(`${name}[0].${member}, ${name} | map: "${member}"`),
  );
}

/** Checks a path into a step's data against its `output_schema`, as far as the schema says which fields exist. */
function dataPathFault(schema: YamlNode, name: string, path: MemberPath, faults: FaultCollector): ReferenceFault {
  const [key, ...rest] = path;
  if (path.length === 0 || schema.kind !== "mapping") return undefined;
  const keyword = (word: string): YamlNode | undefined => schema.entries.get(word)?.value;
  const [type, items, properties] = [keyword("type"), keyword("items"), keyword("properties")];
  if (type?.kind === "text" && type.text === "string") return textFault(name, path);
  if (type?.kind === "text" && type.text === "array") {
    return listFault(name, path) ?? (items && dataPathFault(items, `${name}[0]`, rest, faults));
  }
  if (key === undefined || properties?.kind !== "mapping") return undefined;
  if (properties.entries.has(key)) return dataPathFault(nodeAt(properties, [key]), `${name}.${key}`, rest, faults);
  const additional = keyword("additionalProperties");
  const allowsOtherKeys = additional && !(additional.kind === "text" && additional.text === "false");
  if (allowsOtherKeys || key === "size" || ["patternProperties", "allOf", "anyOf", "oneOf", "if", "$ref"].some(keyword))
    return;
  return error(
    words(`the output_schema has no field "${key}" in ${name}`, `按 output_schema，${name} 中没有字段「${key}」`),
    faults.choose(key, properties.entries.keys()),
  );
}

/** `name` is how the expression calls the data. `isList` is set if it is that of all a `for_each`'s instances. */
function dataFault(
  id: string,
  step: WrittenStep,
  path: MemberPath,
  faults: FaultCollector,
  { name = `steps.${id}.data`, isList = step.for_each !== undefined } = {},
): ReferenceFault {
  const [output, outputs] = [path[isList ? 1 : 0], step.outputNames];
  if (outputs && output !== undefined && output !== "size" && !outputs.includes(output)) {
    const what = words(
      `the workflow of step "${id}" has no output "${output}"`,
      `步骤「${id}」的工作流没有名为「${output}」的输出`,
    );
    return { severity: "warning", what, cure: faults.choose(output, outputs) };
  }
  if (step.workflow || step.misread?.includes("output_schema")) return undefined;
  if (!step.output_schema) {
    const result = name.replace(/data$/, "result");
    return {
      // An agent may give data unasked; a command or an approval cannot.
      severity: step.prompt_template ? "warning" : "error",
      what: words(`step "${id}" has no output_schema to give it data`, `步骤「${id}」没有 output_schema，不会有 data`),
      cure: words(`add one, or read ${result}`, `请加上 output_schema，或改读 ${result}`),
    };
  }
  if (!isList) return dataPathFault(step.output_schema, name, path, faults);
  return listFault(name, path) ?? dataPathFault(step.output_schema, `${name}[0]`, path.slice(1), faults);
}

const BEFORE_ANY_STEP = error(
  words("no step has run when this is filled", "填写此处时还没有任何步骤运行过"),
  words('use an input, "today" or "run" here', "此处请使用输入、today 或 run"),
);

function stepFault([id, field, ...rest]: MemberPath, { steps, faults }: TemplateDeclarations): ReferenceFault {
  if (id === undefined) {
    return error(words('"steps" needs the id of a step', "「steps」后面需要步骤的 id"), forExample("steps.fix.result"));
  }
  const step = steps.get(id);
  if (!step) return error(words(`there is no step "${id}"`, `没有步骤「${id}」`), faults.choose(id, steps.keys()));
  const fields = step.for_each ? [...STEP_FIELDS, ...FOR_EACH_FIELDS] : STEP_FIELDS;
  if (field === undefined)
    return error(words(`steps.${id} needs a field`, `steps.${id} 后面需要字段`), faults.choose("", fields));
  if (!fields.includes(field)) {
    const what = words(`step "${id}" has no "${field}"`, `步骤「${id}」没有「${field}」`);
    return error(what, faults.choose(field, fields));
  }
  if (field === "data") return dataFault(id, step, rest, faults);
  if (field === "exit_code" && !step.run) {
    const what = words(
      `step "${id}" runs no command, so it has no exit_code`,
      `步骤「${id}」不执行命令，没有 exit_code`,
    );
    return error(what, words(`read steps.${id}.status`, `请改读 steps.${id}.status`));
  }
  const isList = field === "changed" || (field === "exit_code" && step.for_each) || FOR_EACH_FIELDS.includes(field);
  return (isList ? listFault : textFault)(`steps.${id}.${field}`, rest);
}

function runFault([field = ""]: MemberPath, location: ExpressionUsageContext, faults: FaultCollector): ReferenceFault {
  const fields: readonly string[] = location.isCwd ? KNOWN_BEFORE_CWD : RUN_FIELDS;
  if (location.pendingInputs && FROM_GIT.includes(field)) {
    return {
      severity: "warning",
      what: words(
        `run.${field} is still empty when a new run's defaults are filled`,
        `填写新运行的默认值时，run.${field} 还是空的`,
      ),
      cure: words(
        `in the step, write {{ name | default: run.${field} }}`,
        `请在步骤中写 {{ 输入名 | default: run.${field} }}`,
      ),
    };
  }
  if (fields.includes(field)) return undefined;
  const what = RUN_FIELDS.some((known) => known === field)
    ? words(`run.${field} is not known before "cwd" is`, `确定「cwd」之前还无法得知 run.${field}`)
    : field === ""
      ? words('"run" needs a field', "「run」后面需要字段")
      : words(`"run" has no field "${field}"`, `「run」没有字段「${field}」`);
  return error(what, faults.choose(field, fields));
}

export function referenceFault(
  { path }: VariableReference,
  location: ExpressionUsageContext,
  declared: TemplateDeclarations,
) {
  const [name, ...rest] = path;
  const { inputs, steps, faults } = declared;
  const own = location.isAfterWork ? steps.get(location.step ?? "") : undefined;
  if (own && name === "result") return textFault(name, rest);
  if (own && name === "data")
    return dataFault(location.step ?? "", own, rest, faults, {
      name,
      isList: own.for_each !== undefined && !location.hasItem,
    });
  if (inputs.has(name) && !location.pendingInputs?.has(name)) return textFault(name, rest);
  if (name === "steps")
    return location.step === undefined && !location.isOutputs ? BEFORE_ANY_STEP : stepFault(rest, declared);
  if (name === "run") return runFault(rest, location, faults);
  if (name === "today") return textFault(name, rest);
  if (inputs.has(name)) {
    return error(
      words(`the default of "${name}" is not filled yet`, `此时「${name}」的默认值还没有填好`),
      words("a default can read the defaults above it only", "默认值只能读取写在它上面的默认值"),
    );
  }
  if (isKnownAt(name, location, declared)) return undefined;
  const what = words(`there is no variable "${name}"`, `没有变量「${name}」`);
  if (isItemVariable(name)) return error(what, ONLY_IN_FOR_EACH);
  if (name === "round") return error(what, ONLY_WITH_UNTIL);
  if (own && (name === "exit_code" || name === "status") && !steps.has(name)) {
    const why = words(
      `${what.en}: this condition is evaluated only after the step has succeeded`,
      `${what.zh}：此条件只在该步骤成功之后才会求值`,
    );
    return error(why, onlyAfterSuccess(location.step ?? "", own.run ? "exit_code" : "status"));
  }
  if (steps.has(name)) return error(what, didYouMeanHint(`steps.${name}.${rest[0] ?? "result"}`));
  const guess = faults.guess(name === "inputs" ? (rest[0] ?? name) : name, [...inputs, ...BUILT_IN]);
  const cure = words(
    'declare it under "inputs", or put it in quotes if it is text',
    "请在「inputs」中声明；若是文本，请加引号",
  );
  return error(what, guess ? didYouMeanHint(guess) : cure);
}

/** Without a separator, `split` gives the characters. No template can mean that for a `for_each`, which pays for each. */
export function missingArgumentFault(filter: string, { isList }: ExpressionUsageContext): ReferenceFault {
  const example = NEEDED_ARGUMENTS.get(filter);
  if (example === undefined) return undefined;
  if (filter !== "split") {
    const what = words(`the filter "${filter}" needs an argument`, `过滤器「${filter}」需要参数`);
    return { severity: "warning", what, cure: forExample(`${filter}: ${example}`) };
  }
  return {
    severity: isList ? "error" : "warning",
    what: words(
      'without a separator, "split" gives each character by itself',
      "「split」没有分隔符时，会把文本拆成单个字符",
    ),
    cure: words('write split: "\\n" for lines, or split: ","', '按行拆分请写 split: "\\n"，按逗号请写 split: ","'),
  };
}
