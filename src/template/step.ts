// Makes one step from what was written for it.
import type { CommandLine, Fillable, Step, Workflow } from "../core/workflow.ts";
import { words } from "../messages/words.ts";
import { type Faults, forExample } from "./faults.ts";
import { foreignKeys, KIND_NAMES, KINDS, type WrittenStep, type WrittenTemplate } from "./keys.ts";
import type { Site } from "./references.ts";
import { type Node, type Span, type Text, toJson } from "./tree.ts";
import type { Variables } from "./variables.ts";

export interface Context {
  faults: Faults;
  variables: Variables;
  defaults: WrittenTemplate["defaults"];
  /** The workflow that a step names, unless it is at fault. */
  nested: ReadonlyMap<WrittenStep, Workflow>;
}

const DEFAULT_LOOPS = 2;
const FOREIGN_KEYS = new Map(KIND_NAMES.map((kind) => [kind, foreignKeys(kind)]));

export const keyOf = (step: WrittenStep, key: string): Span => step.node.entries.get(key)?.key ?? step.node;

/** Without the keys that hold nothing, so that a workflow equals what a run file gives back. */
export function compact<T extends object>(value: T): T {
  for (const key in value) if (value[key] === undefined) delete value[key];
  return value;
}

function kindOf(id: string, step: WrittenStep, faults: Faults): Step["kind"] | undefined {
  const [kind, second] = KIND_NAMES.filter((each) => step[KINDS[each].key] !== undefined);
  if (!kind) {
    if (KIND_NAMES.some((each) => step.misread?.includes(KINDS[each].key))) return undefined;
    return faults.error(
      step.id ?? step.node,
      words(`step "${id}" has nothing to do`, `步骤「${id}」没有要做的事`),
      words(
        "give it one of: prompt_template, run, approval, workflow",
        "请写上 prompt_template、run、approval、workflow 之一",
      ),
    );
  }
  const { key } = KINDS[kind];
  if (second) {
    const other = KINDS[second].key;
    return faults.error(
      keyOf(step, other),
      words(`step "${id}" has both "${key}" and "${other}"`, `步骤「${id}」同时有「${key}」和「${other}」`),
      words("keep one, and make the other a step of its own", "请只保留一个，把另一个写成单独的步骤"),
    );
  }
  for (const foreign of FOREIGN_KEYS.get(kind) ?? []) {
    if (!(foreign in step)) continue;
    const owner = foreign === "with" ? "workflow" : "prompt_template";
    faults.error(
      keyOf(step, foreign),
      words(`a step with "${key}" takes no "${foreign}"`, `带「${key}」的步骤不能有「${foreign}」`),
      words(`remove it: it is for steps with "${owner}"`, `请删除：它只用于带「${owner}」的步骤`),
    );
  }
  return kind;
}

function commandLine(
  key: string,
  written: Text | Text[],
  step: WrittenStep,
  site: Site,
  context: Context,
): CommandLine {
  const { faults, variables } = context;
  if (!(Array.isArray(written) ? written[0] : written)?.text.trim()) {
    faults.error(
      keyOf(step, key),
      words(`"${key}" names no program`, `「${key}」没有写程序`),
      forExample(`${key}: [npm, test]`),
    );
  }
  const shellText = (script: Text, parts: Fillable, severity: "error" | "warning"): void => {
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
    const parts = variables.fillable(written, site);
    shellText(written, parts, "error");
    return { shell: parts.join("") };
  }
  const argv = written.map((word) => variables.fillable(word, site));
  const [program, flags, script] = written;
  const isShell = /(^|\/)(ba|da|z)?sh$/.test(program?.text ?? "") && /^-[a-z]*c$/.test(flags?.text ?? "");
  // A variable that is the whole script is a command by intent.
  if (isShell && script && argv[2] && argv[2].length > 1) shellText(script, argv[2], "warning");
  return { argv };
}

function expressionIn(key: "when" | "for_each", node: Node | undefined, site: Site, { faults, variables }: Context) {
  if (node?.kind === "text") return variables.expression(node, site);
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

function environmentOf({ env }: WrittenStep, site: Site, { faults, variables }: Context): Step["env"] {
  for (const { key } of env ?? []) {
    if (/^[A-Za-z_]\w*$/.test(key.text)) continue;
    faults.error(
      key,
      words(`"${key.text}" cannot name an environment variable`, `「${key.text}」不能用作环境变量名`),
      words("use letters, digits and _, and no digit first", "请只用英文字母、数字和 _，且不以数字开头"),
    );
  }
  return env && Object.fromEntries(env.map(({ key, value }) => [key.text, variables.fillable(value, site)]));
}

function policyOf({ on_failure: policy, retry }: WrittenStep): Step["onFailure"] {
  if (typeof policy !== "object") return policy ?? retry?.on_failure ?? "abort";
  return {
    goto: policy.goto?.text ?? "",
    maxLoops: policy.max_loops ?? DEFAULT_LOOPS,
    afterLoops: policy.then ?? "abort",
  };
}

function commonPart(id: string, step: WrittenStep, site: Site, context: Context) {
  if (step.max_parallel && !site.hasItem) {
    context.faults.error(
      keyOf(step, "max_parallel"),
      words('"max_parallel" needs "for_each"', "「max_parallel」需要与「for_each」同用"),
      words("remove it; --jobs bounds how many steps run at once", "请删除；同时运行的步骤数由 --jobs 限制"),
    );
  }
  const when = expressionIn("when", step.when, site, context);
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
    env: environmentOf(step, site, context),
  };
}

/** YAML drops `#12 and the rest` from unquoted text, and people rarely mean that as a comment. */
function warnOfLostText(task: Text, faults: Faults): void {
  const comment = task.plain ? /^ +#[^\s#]/.exec(faults.text.slice(task.end, task.end + 4)) : null;
  if (!comment) return;
  const end = task.end + comment[0].length;
  faults.warn(
    { at: end - 2, end },
    words("YAML takes the rest of this line for a comment", "YAML 会把这一行的其余部分当成注释"),
    words("to keep it, put the whole text in quotes", "若要保留，请给整段文本加上引号"),
  );
}

export function makeStep(id: string, step: WrittenStep, context: Context): Step | undefined {
  const { faults, variables, defaults } = context;
  const site = { step: id, hasItem: step.for_each !== undefined || step.misread?.includes("for_each") };
  const fillable = (text: Text): Fillable => variables.fillable(text, site);
  const kind = kindOf(id, step, faults);
  const common = commonPart(id, step, site, context);
  const outputSchema = step.output_schema && toJson(step.output_schema);
  if (kind === "agent" && step.prompt_template) {
    warnOfLostText(step.prompt_template, faults);
    return compact({
      kind,
      ...common,
      prompt: fillable(step.prompt_template),
      agent: step.agent?.text || undefined,
      type: step.type?.text || undefined,
      provider: (step.provider ?? defaults?.provider)?.text || undefined,
      model: (step.model ?? defaults?.model)?.text || undefined,
      access: step.access ?? defaults?.access,
      allow: step.allow?.map(fillable),
      dirs: (step.dirs ?? defaults?.dirs)?.map(fillable),
      verify: step.verify && commandLine("verify", step.verify, step, site, context),
      outputSchema,
    });
  }
  if (kind === "command" && step.run) {
    return compact({ kind, ...common, run: commandLine("run", step.run, step, site, context), outputSchema });
  }
  if (kind === "approval" && step.approval) {
    warnOfLostText(step.approval, faults);
    if (step.timeout) {
      faults.warn(
        keyOf(step, "timeout"),
        words('an approval waits without limit, so "timeout" is ignored', "审批会一直等待，「timeout」已忽略"),
        words("remove it", "请删除"),
      );
    }
    return compact({ kind, ...common, timeoutMs: undefined, question: fillable(step.approval) });
  }
  const given = Object.fromEntries(step.with?.map(({ key, value }) => [key.text, fillable(value)]) ?? []);
  const workflow = context.nested.get(step);
  return kind === "workflow" && workflow ? compact({ kind, ...common, workflow, with: given }) : undefined;
}
