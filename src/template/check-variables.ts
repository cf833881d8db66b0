// Splits a template's texts at their `{{ … }}` variables, and checks that each can have a value where it is used.
import type { Expression, TemplateString } from "../core/workflow.ts";
import { NEEDED_ARGUMENTS } from "../expressions/allowed-filters.ts";
import { type BracedText, findBraces } from "../expressions/find-variable-braces.ts";
import { NAME, parseExpression, partsOfExpression, type VariableReference } from "../expressions/parse.ts";
import { RUN_FIELDS } from "../expressions/scope.ts";
import { type Localized, words } from "../messages/localization.ts";
import { didYouMeanHint, type ProblemAndCure } from "../messages/source-problem.ts";
import { type FaultCollector, forExample, type Severity } from "../yaml/fault-collector.ts";
import { nodeAt, type SourceSpan, type YamlNode, type YamlScalar } from "../yaml/tree.ts";
import type { WrittenStep } from "./key-declarations.ts";

/** The inputs and steps that a template declares, and the collector for that template's faults. */
interface TemplateDeclarations {
  inputs: ReadonlySet<string>;
  steps: ReadonlyMap<string, WrittenStep>;
  faults: FaultCollector;
}

/** Step `reader` names step `read`, in an expression or as its `goto`. */
export type StepReference = { reader: string; read: string; span(): SourceSpan; file?: FaultCollector };

/** `perItem` says whether the expression reads `item` or `index`. */
export type CheckedExpression = { expression: Expression; perItem: boolean };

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

const ONLY_IN_FOR_EACH = words(
  '"item" and "index" exist only within a step that has "for_each"',
  "「item」和「index」只存在于带「for_each」的步骤内部",
);

const ONLY_WITH_UNTIL = words(
  '"round" exists only in a step that has "until"; a nested workflow can get it through "with"',
  "「round」只存在于带「until」的步骤中；嵌套的工作流可通过「with」获得它",
);

const isItemVariable = (name: string): boolean => name === "item" || name === "index";

const isKnownAt = (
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

function referenceFault({ path }: VariableReference, location: ExpressionUsageContext, declared: TemplateDeclarations) {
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
  if (steps.has(name)) return error(what, didYouMeanHint(`steps.${name}.${rest[0] ?? "result"}`));
  const guess = faults.guess(name === "inputs" ? (rest[0] ?? name) : name, [...inputs, ...BUILT_IN]);
  const cure = words(
    'declare it under "inputs", or put it in quotes if it is text',
    "请在「inputs」中声明；若是文本，请加引号",
  );
  return error(what, guess ? didYouMeanHint(guess) : cure);
}

/** The source of a value that is one expression. */
export function withoutBraces(text: string): string {
  const whole = text.trim();
  return whole.startsWith("{{") && whole.indexOf("}}") === whole.length - 2 ? whole.slice(2, -2).trim() : whole;
}

/** Without a separator, `split` gives the characters. No template can mean that for a `for_each`, which pays for each. */
function missingArgumentFault(filter: string, { isList }: ExpressionUsageContext): ReferenceFault {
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

/** A stray is a `{{ … }}` that is no variable and stays in the text as typed. At most this many are reported. */
const MAX_STRAYS = 200;
const MAX_VARIABLES = 200_000;

export class VariableChecker {
  /** Each use of `steps.<id>` by a step. `checkStepGraph` later checks that the step read is an ancestor. */
  readonly stepReferences: StepReference[] = [];
  readonly #declared: TemplateDeclarations;
  readonly #faults: FaultCollector;
  readonly #unusedInputs: Set<string>;
  readonly #strays: { scalar: YamlScalar; braces: BracedText; file?: FaultCollector }[] = [];
  #count = 0;

  constructor(declared: TemplateDeclarations) {
    this.#declared = declared;
    this.#faults = declared.faults;
    this.#unusedInputs = new Set(declared.inputs);
  }

  templateString(scalar: YamlScalar, location: ExpressionUsageContext): TemplateString {
    const { text } = scalar;
    const parts: TemplateString = [];
    let [done, literal] = [0, ""];
    for (const braces of findBraces(text, (name) => isKnownAt(name, location, this.#declared))) {
      if (this.#faults.isFull("error") || this.#isPastLimit(scalar, location.file)) break;
      if (braces.kind !== "ours" || this.#isForeignSyntax(braces, text, location)) {
        if (this.#strays.length < MAX_STRAYS) this.#strays.push({ scalar, braces, file: location.file });
        continue;
      }
      literal += text.slice(done, braces.at);
      done = braces.end;
      // `{{ "{{" }}` is how literal braces are written. It becomes plain text here, so shell text may hold it too.
      if (/^("[^"\\]*"|'[^'\\]*')$/.test(braces.source)) literal += braces.source.slice(1, -1);
      else {
        if (literal) parts.push(literal);
        literal = "";
        parts.push(this.#parseAndCheck(braces.source, scalar, braces.sourceAt, location).expression);
      }
    }
    literal += text.slice(done);
    return literal ? [...parts, literal] : parts;
  }

  /** Parses a value that is one expression, such as `when`. Braces around it are optional. */
  expression(scalar: YamlScalar, location: ExpressionUsageContext): CheckedExpression {
    const source = withoutBraces(scalar.text);
    return this.#parseAndCheck(source, scalar, scalar.text.indexOf(source), location);
  }

  /** Reports each `{{ … }}` that stays as typed. Call this last: a stray that resembles an unused input is an error. */
  reportStrays(): void {
    for (const { scalar, braces, file = this.#faults } of this.#strays) {
      const typed = scalar.text.slice(braces.at, braces.end);
      const name = /^inputs?\.(\S+)/.exec(braces.source)?.[1] ?? braces.name;
      const unused = this.#faults.guess(name, this.#unusedInputs);
      const meant = unused ?? this.#faults.guess(name, [...this.#declared.inputs, "today"]);
      let what = words(`${typed} is no variable, and would stay as typed`, `${typed} 不是变量，将原样保留`);
      let cure = words(
        'declare it under "inputs"; or, to mean the braces, write {{ "{{" }} for the first two',
        '请在「inputs」中声明；若本意就是花括号，请把开头两个写成 {{ "{{" }}',
      );
      if (braces.kind === "unclosed") {
        what = words(`${typed} is never closed, and would stay as typed`, `${typed} 没有闭合，将原样保留`);
        cure = words("end it with }}", "请以 }} 结尾");
      } else if (unused || (meant && meant !== braces.name)) cure = didYouMeanHint(`{{ ${meant} }}`);
      else if (isItemVariable(name)) cure = ONLY_IN_FOR_EACH;
      else if (name === "round") cure = ONLY_WITH_UNTIL;
      file.add(unused ? "error" : "warning", file.within(scalar, braces), what, cure);
    }
  }

  #isPastLimit(scalar: YamlScalar, file = this.#faults): boolean {
    if (++this.#count === MAX_VARIABLES + 1) {
      file.error(
        scalar,
        words(`a template is limited to ${MAX_VARIABLES} variables`, `一个模板最多只能有 ${MAX_VARIABLES} 处变量`),
        words("keep long material in a file of its own, and name its path", "请把长内容放进单独的文件，只写它的路径"),
      );
    }
    return this.#count > MAX_VARIABLES;
  }

  /** GitHub's `${{ steps.x.outputs.y }}` and Jinja's `{{ loop.index }}` start like our variables, but are not ours. */
  #isForeignSyntax({ at, source, name }: BracedText, text: string, location: ExpressionUsageContext): boolean {
    if (this.#declared.inputs.has(name)) return false;
    if (source.startsWith("loop.")) return true;
    if (text[at - 1] !== "$") return false;
    const parsed = parseExpression(source);
    return !Array.isArray(parsed) || parsed.some((each) => referenceFault(each, location, this.#declared));
  }

  #parseAndCheck(
    source: string,
    scalar: YamlScalar,
    offset: number,
    location: ExpressionUsageContext,
  ): CheckedExpression {
    const faults = location.file ?? this.#faults;
    const spanInFile = ({ at, end }: SourceSpan): SourceSpan =>
      faults.within(scalar, { at: offset + at, end: offset + end });
    const parts: ReturnType<typeof partsOfExpression> = this.#declared.inputs.has(source)
      ? { references: [{ path: [source], at: 0, end: source.length }], terms: [], bareFilters: [] }
      : partsOfExpression(source);
    if (!("references" in parts)) {
      for (const [name] of source.matchAll(new RegExp(NAME, "g"))) this.#unusedInputs.delete(name);
      faults.error(spanInFile(parts), parts.what, parts.cure);
      return { expression: { source }, perItem: false };
    }
    for (const filter of parts.bareFilters) {
      const fault = missingArgumentFault(filter.name, location);
      if (fault && !faults.isFull(fault.severity))
        faults.add(fault.severity, spanInFile(filter), fault.what, fault.cure);
    }
    let perItem = false;
    for (const reference of parts.references) {
      const [name, read] = reference.path;
      const fault = referenceFault(reference, location, this.#declared);
      if (fault && !faults.isFull(fault.severity))
        faults.add(fault.severity, spanInFile(reference), fault.what, fault.cure);
      if (this.#declared.inputs.has(name)) this.#unusedInputs.delete(name);
      else if (isItemVariable(name)) perItem = true;
      else if (name === "steps" && location.step && read !== undefined && this.#declared.steps.has(read)) {
        const readsOwnWork = read === location.step && location.isAfterWork && !location.hasItem;
        if (!readsOwnWork)
          this.stepReferences.push({
            reader: location.step,
            read,
            span: () => spanInFile(reference),
            file: location.file,
          });
      }
    }
    const [only] = parts.references;
    const path = only?.at === 0 && only.end === source.length ? only.path : undefined;
    return { expression: path?.every((key) => key !== undefined) ? { source, path } : { source }, perItem };
  }
}
