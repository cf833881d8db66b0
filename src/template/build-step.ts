// Builds one step from its keys: an agent step, a command, an approval or a nested workflow.
import type { CommandLine, CommonStepFields, JsonValue, Step, TemplateString, Workflow } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { fallbackOf } from "../yaml/fallback-schema.ts";
import { type FaultCollector, forExample, keyIsIgnored } from "../yaml/fault-collector.ts";
import { checkEnvNames, keySpan, namesNoProgram } from "../yaml/schema.ts";
import { toJson, type YamlMapping, type YamlNode, type YamlScalar } from "../yaml/tree.ts";
import { controlKeysOf } from "./build-control-keys.ts";
import type { ExpressionUsageContext } from "./check-references.ts";
import type { CheckedExpression, VariableChecker } from "./check-variables.ts";
import { hiddenExitStatus, scriptPosition, unguardedScriptPosition } from "./hidden-exit-status.ts";
import {
  foreignKeys,
  isLenientKey,
  KEYS_BY_KIND,
  KINDS,
  type StepKindKey,
  type WrittenStep,
  type WrittenTemplate,
} from "./key-declarations.ts";

/** For each workflow step, the workflow that it names, unless that template has an error. */
export type NestedWorkflowsByStep = ReadonlyMap<WrittenStep, Workflow>;

/** What the inputs and steps of one template file share while they are built. */
export interface TemplateBuildContext {
  faults: FaultCollector;
  variables: VariableChecker;
  defaults: WrittenTemplate["defaults"];
  nested: NestedWorkflowsByStep;
  stepIds: ReadonlySet<string>;
}

type StepBuildContext = TemplateBuildContext & { location: ExpressionUsageContext };

const DEFAULT_LOOPS = 2;

/** Deletes the keys whose value is undefined, so that a workflow is equal to itself read back from a run file. */
export function compact<T extends object>(value: T): T {
  for (const key in value) if (value[key] === undefined) delete value[key];
  return value;
}

function kindOf(id: string, step: WrittenStep, faults: FaultCollector): StepKindKey | undefined {
  const [kind, other] = KINDS.filter((key) => step[key] !== undefined);
  if (!kind) {
    if (KINDS.some((key) => step.misread?.includes(key))) return undefined;
    return faults.error(
      step.id ?? step.node,
      words(`step "${id}" has nothing to do`, `步骤「${id}」没有要做的事`),
      words(`give it one of: ${KINDS.join(", ")}`, `请写上 ${KINDS.join("、")} 之一`),
    );
  }
  if (other) {
    return faults.error(
      keySpan(step, other),
      words(`step "${id}" has both "${kind}" and "${other}"`, `步骤「${id}」同时有「${kind}」和「${other}」`),
      words("keep one, and make the other a step of its own", "请只保留一个，把另一个写成单独的步骤"),
    );
  }
  for (const foreign of foreignKeys(kind)) {
    if (!(foreign in step) || foreign in KEYS_BY_KIND) continue;
    const owner = KINDS.find((key) => foreign in KEYS_BY_KIND[key]);
    const isLenient = isLenientKey(foreign);
    // A faulty value has had its warning, and one with an anchor may be there for its aliases.
    if (isLenient && (step.misread?.includes(foreign) || step.node.entries.get(foreign)?.anchored)) continue;
    faults.add(
      isLenient ? "warning" : "error",
      keySpan(step, foreign),
      words(`a step with "${kind}" takes no "${foreign}"`, `带「${kind}」的步骤不能有「${foreign}」`),
      words(`remove it: it is for steps with "${owner}"`, `请删除：它只用于带「${owner}」的步骤`),
    );
  }
  return kind;
}

/** Like `toJson`, but a number too long to be exact, such as an id, stays the text that was typed. */
function itemsOf(node: YamlNode): JsonValue {
  if (node.kind === "list") return node.items.map(itemsOf);
  if (node.kind === "mapping")
    return Object.fromEntries([...node.entries].map(([key, { value }]) => [key, itemsOf(value)]));
  return /^-?\d+$/.test(node.text) && !Number.isSafeInteger(Number(node.text)) ? node.text : toJson(node);
}

/** `env` goes through no shell, so `./bin:$PATH` stays just that. Other texts with a `$` may be meant as they are. */
function warnOfUnexpanded(name: string, value: YamlScalar, faults: FaultCollector): void {
  const { text } = value;
  for (const { 0: typed, 1: braced, 2: bare, index } of text.matchAll(
    /^~(?=\/)|\$\{([A-Z_][A-Z\d_]*)\}|\$([A-Z_][A-Z\d_]*)\b/g,
  )) {
    const isWholeOrFolder = index === 0 && /^(?:$|[/:])/.test(text.slice(typed.length));
    if (!isWholeOrFolder && (braced ?? bare) !== name && !name.endsWith("PATH")) continue;
    const example = `${name}="${oneLine(text.replace(/^~/, "$HOME"), 60)}"`;
    faults.warn(
      faults.within(value, { at: index, end: index + typed.length }),
      words(
        `${typed} is not expanded in "env", so ${name} gets it as typed`,
        `「env」中的 ${typed} 不会展开，${name} 得到的就是这几个字符`,
      ),
      words(
        `set it in the command's script, or where wfe is started: export ${example}`,
        `请在命令的脚本里设置，或在启动 wfe 之前设置：export ${example}`,
      ),
    );
    return;
  }
}

function warnOfHiddenStatus(script: YamlScalar | undefined, faults: FaultCollector): void {
  const problem =
    script && hiddenExitStatus(script.text.replace(/\{\{.*?\}\}/g, (braces) => braces.replaceAll("|", " ")));
  if (problem) faults.warn(faults.within(script, problem), problem.what, problem.cure);
}

function expressionIn(
  key: "when" | "for_each",
  step: WrittenStep,
  context: StepBuildContext,
): CheckedExpression | undefined {
  const { faults, variables, location } = context;
  const node = step[key];
  // The list of `for_each` is evaluated before there is an item.
  if (node?.kind === "text")
    return variables.expression(node, key === "when" ? location : { step: location.step, isList: true });
  if (!node) return undefined;
  if (key === "when" || node.kind === "mapping") {
    const example = key === "when" ? 'when: depth == "full"' : "for_each: steps.plan.data.files";
    return faults.error(node, words(`"${key}" must be an expression`, `「${key}」必须是表达式`), forExample(example));
  }
  const source = JSON.stringify(itemsOf(node));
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

function policyOf({ on_failure: policy, retry }: WrittenStep): Step["onFailure"] {
  if (typeof policy !== "object") return policy ?? retry?.on_failure ?? "abort";
  const { goto, max_loops: maxLoops = DEFAULT_LOOPS, then: afterLoops = "abort" } = policy;
  return { goto: goto?.text ?? "", maxLoops, afterLoops };
}

function commonPart(id: string, step: WrittenStep, context: StepBuildContext): CommonStepFields {
  const { faults, variables, defaults, location } = context;
  if (step.max_parallel && !location.hasItem) {
    faults.error(
      keySpan(step, "max_parallel"),
      words('"max_parallel" needs "for_each"', "「max_parallel」需要与「for_each」同用"),
      words("remove it; --jobs bounds how many steps run at once", "请删除；同时运行的步骤数由 --jobs 限制"),
    );
  }
  const when = expressionIn("when", step, context);
  checkEnvNames(step.env ?? [], faults);
  for (const { key, value } of step.env ?? []) warnOfUnexpanded(key.text, value, faults);
  const env = step.env?.map(({ key, value }) => [key.text, variables.templateString(value, location)]);
  return {
    id,
    dependsOn: [...new Set(step.depends_on?.map(({ text }) => text))],
    maxAttempts: step.retry?.max_attempts || 1,
    retryDelayMs: step.retry?.delay || undefined,
    onFailure: policyOf(step),
    when: when && { condition: when.expression, perItem: when.perItem },
    forEach: expressionIn("for_each", step, context)?.expression,
    maxParallel: step.max_parallel,
    timeoutMs: step.timeout ?? defaults?.timeout,
    env: env && Object.fromEntries(env),
    writes: step.writes?.map((pattern) => variables.templateString(pattern, location)),
    isolate: step.isolate || undefined,
    ...controlKeysOf(step, context),
  };
}

/** In unquoted text such as `Fix #12 now`, YAML drops all from the `#` on, which people rarely mean as a comment. */
function warnOfLostText(task: YamlScalar, faults: FaultCollector): void {
  const comment = task.plain ? /^ +#[^\s#]/.exec(faults.text.slice(task.end, task.end + 4)) : null;
  if (!comment) return;
  const end = task.end + comment[0].length;
  faults.warn(
    { at: end - 2, end },
    words("YAML takes the rest of this line for a comment", "YAML 会把这一行的其余部分当成注释"),
    words("to keep it, put the whole text in quotes", "若要保留，请给整段文本加上引号"),
  );
}

/** Builds a `run`, `verify` or `setup`. A variable in shell text is refused, so that no value can run as a command. */
export function commandLine<Key extends "run" | "verify" | "setup">(
  key: Key,
  holder: { node: YamlMapping } & { [K in Key]?: YamlScalar | YamlScalar[] },
  context: StepBuildContext,
): CommandLine {
  const { faults, variables, location } = context;
  const written: YamlScalar | YamlScalar[] = holder[key] ?? [];
  if (!(Array.isArray(written) ? written[0] : written)?.text.trim()) {
    faults.error(keySpan(holder, key), namesNoProgram(key), forExample(`${key}: [npm, test]`));
  }
  const reportVariableInShell = (script: YamlScalar, parts: TemplateString, severity: "error" | "warning"): void => {
    const source = parts.find((part) => typeof part !== "string")?.source;
    if (source === undefined) return;
    const at = script.text.indexOf(source, script.text.indexOf("{{"));
    const spellings = [`${key}: [program, "{{ ${source} }}"]`, `env: { VALUE: "{{ ${source} }}" }`];
    faults.add(
      severity,
      faults.within(script, { at, end: at + source.length }),
      words("a variable in shell text could run as a command", "写在 shell 文本里的变量可能被当成命令执行"),
      words(
        `write ${spellings[0]}, or set ${spellings[1]} and use "$VALUE"`,
        `请写成 ${spellings[0]}，或设置 ${spellings[1]} 后使用 "$VALUE"`,
      ),
    );
  };
  if (!Array.isArray(written)) {
    const parts = variables.templateString(written, location);
    reportVariableInShell(written, parts, "error");
    warnOfHiddenStatus(written, faults);
    return { shell: parts.join("") };
  }
  const argv = written.map((word) => variables.templateString(word, location));
  const texts = written.map(({ text }) => text);
  const at = scriptPosition(texts) ?? -1;
  const [script, parts = []] = [written[at], argv[at]];
  // `sh -c "{{ test }}"` gets no warning: a variable that is the whole script is meant to be a command.
  if (script && parts.length > 1) reportVariableInShell(script, parts, "warning");
  warnOfHiddenStatus(written[unguardedScriptPosition(texts) ?? -1], faults);
  return { argv };
}

function protectOf(step: WrittenStep, { faults, variables, location }: StepBuildContext): TemplateString[] | undefined {
  const patterns = step.protect?.map((pattern) => variables.templateString(pattern, location));
  if (!patterns || step.verify || step.misread?.includes("verify")) return patterns;
  return faults.warn(
    keySpan(step, "protect"),
    keyIsIgnored(words('"protect" needs "verify"', "「protect」需要与「verify」同用")),
    words(
      'add the command that runs these tests, as in "verify: npm test"; to forbid changes, use "writes"',
      "请加上运行这些测试的命令，如「verify: npm test」；若想禁止改动，请用「writes」",
    ),
  );
}

/** `true` and `false` are schemas too, but providers take only objects. */
const schemaObjectOf = (schema: JsonValue): JsonValue =>
  typeof schema !== "boolean" ? schema : schema ? {} : { not: {} };

/** Returns undefined if a fault has been reported. */
export function buildStep(id: string, step: WrittenStep, shared: TemplateBuildContext): Step | undefined {
  const { faults, variables, defaults, nested } = shared;
  const location = {
    step: id,
    hasItem: step.for_each !== undefined || step.misread?.includes("for_each"),
    hasRound: step.until !== undefined,
  };
  const context = { ...shared, location };
  const templateString = (text: YamlScalar): TemplateString => variables.templateString(text, location);
  const kind = kindOf(id, step, faults);
  const common = commonPart(id, step, context);
  if (!kind) return undefined;
  const outputSchema = step.output_schema && schemaObjectOf(toJson(step.output_schema));
  if (step.prompt_template) {
    warnOfLostText(step.prompt_template, faults);
    const fallback = step.fallback ?? defaults?.fallback;
    return compact({
      kind: "agent",
      ...common,
      prompt: variables.templateString(step.prompt_template, { ...location, file: step.promptFaults }),
      agent: step.agent?.text || undefined,
      type: step.type?.text || undefined,
      provider: (step.provider ?? defaults?.provider)?.text || undefined,
      model: (step.model ?? defaults?.model)?.text || undefined,
      effort: step.effort ?? defaults?.effort,
      fallback: fallback && fallbackOf(fallback),
      continues: step.continues && shared.stepIds.has(step.continues.text) ? step.continues.text : undefined,
      access: step.access ?? defaults?.access,
      allow: step.allow?.map(templateString),
      dirs: (step.dirs ?? defaults?.dirs)?.map(templateString),
      verify: step.verify && commandLine("verify", step, context),
      protect: protectOf(step, context),
      outputSchema,
    });
  }
  if (step.run) return compact({ kind: "command", ...common, run: commandLine("run", step, context), outputSchema });
  if (step.approval) {
    warnOfLostText(step.approval, faults);
    if ("timeout" in step) {
      faults.warn(
        keySpan(step, "timeout"),
        words('an approval waits without limit, so "timeout" is ignored', "审批会一直等待，「timeout」已忽略"),
        words("remove it", "请删除"),
      );
    }
    for (const key of ["writes", "isolate"] as const) {
      if (!step[key]) continue;
      faults.warn(
        keySpan(step, key),
        words(`an approval changes no file, so "${key}" is ignored`, `审批不会改动文件，「${key}」已忽略`),
        words("move it to the step that does the work", "请把它移到实际干活的步骤上"),
      );
    }
    const unused = { timeoutMs: undefined, writes: undefined, isolate: undefined };
    const [question, choices] = [templateString(step.approval), step.choices?.map(templateString)];
    return compact({ kind: "approval", ...common, ...unused, question, choices });
  }
  const given = Object.fromEntries(step.with?.map(({ key, value }) => [key.text, templateString(value)]) ?? []);
  const workflow = nested.get(step);
  return workflow && compact({ kind: "workflow", ...common, workflow, with: given });
}
