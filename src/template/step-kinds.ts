// The four kinds of step (agent, command, approval, workflow): the keys of each, and how its step is built from them.
import { ACCESS_LEVELS } from "../core/access.ts";
import type { CommandLine, CommonStep, Step, TemplateString, Workflow } from "../core/workflow.ts";
import { words } from "../messages/words.ts";
import { type Faults, forExample } from "../yaml/faults.ts";
import { type FieldSchemas, keySpan, type RecordValues } from "../yaml/record.ts";
import { anything, described, dictionary, duration, either, list, oneOf, text, texts } from "../yaml/schema.ts";
import { toJson, type YamlMapping, type YamlScalar } from "../yaml/tree.ts";
import type { ExpressionLocation } from "./references.ts";
import type { VariableChecker } from "./variables.ts";

/** The keys of an agent step that can also be set under `defaults`. */
const AGENT_DEFAULTS = {
  provider: described("What runs the agent: claude, codex, gemini, qwen, opencode, or a name from the settings.", text),
  model: described("The model, as the provider names it.", text),
  access: described("What the agent may do. Default: full.", oneOf(...ACCESS_LEVELS)),
  dirs: described("Further folders that the agent may use.", texts),
};

/** All the keys of a template's `defaults`. */
export const DEFAULTS = {
  ...AGENT_DEFAULTS,
  timeout: described("The limit for one attempt: 90s, 10m, 2h. Default: 1h.", duration(1)),
};

/** What a kind of step needs to build its step, besides the step's own keys. */
interface StepBuildContext {
  /** The fields that steps of every kind have, already built. */
  common: CommonStep;
  location: ExpressionLocation;
  faults: Faults;
  variables: VariableChecker;
  templateString(text: YamlScalar): TemplateString;
  defaults: RecordValues<typeof DEFAULTS> | undefined;
  /** The nested workflow that the step names. Undefined if that template has an error. */
  nested: Workflow | undefined;
}

/** A kind of step, as templates write it. */
export interface StepKind<F extends FieldSchemas = FieldSchemas> {
  /** A step is of this kind if it has this key. */
  key: string;
  /** The keys that belong to this kind, `key` among them. */
  keys: F;
  /** Returns undefined if a fault has been reported. */
  build(written: RecordValues<F>, context: StepBuildContext): Step | undefined;
}

const kind = <F extends FieldSchemas>(description: StepKind<F>): StepKind<F> => description;

const OUTPUT_SCHEMA = described("A JSON Schema for the step's data.", {
  ...anything,
  schema: { type: "object" },
});

/**
 * Warns of unquoted text such as `Fix #12 now`. YAML drops the part from `#` on, which people rarely mean as a comment.
 */
function warnOfLostText(task: YamlScalar, faults: Faults): void {
  const comment = task.plain ? /^ +#[^\s#]/.exec(faults.text.slice(task.end, task.end + 4)) : null;
  if (!comment) return;
  const end = task.end + comment[0].length;
  faults.warn(
    { at: end - 2, end },
    words("YAML takes the rest of this line for a comment", "YAML 会把这一行的其余部分当成注释"),
    words("to keep it, put the whole text in quotes", "若要保留，请给整段文本加上引号"),
  );
}

const COMMAND_LINE = either("list", list(text, "[npm, test]"), text);

/** Builds a `run` or a `verify`. A variable in shell text is refused, so that no value can run as a command. */
function commandLine(
  key: string,
  written: YamlScalar | YamlScalar[],
  step: { node: YamlMapping },
  { location, faults, variables }: StepBuildContext,
): CommandLine {
  if (!(Array.isArray(written) ? written[0] : written)?.text.trim()) {
    faults.error(
      keySpan(step, key),
      words(`"${key}" names no program`, `「${key}」没有写程序`),
      forExample(`${key}: [npm, test]`),
    );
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
    return { shell: parts.join("") };
  }
  const argv = written.map((word) => variables.templateString(word, location));
  const [program, flags, script] = written;
  const isShell = /(^|\/)(ba|da|z)?sh$/.test(program?.text ?? "") && /^-[a-z]*c$/.test(flags?.text ?? "");
  // `sh -c "{{ test }}"` gets no warning: a variable that is the whole script is meant to be a command.
  if (isShell && script && argv[2] && argv[2].length > 1) reportVariableInShell(script, argv[2], "warning");
  return { argv };
}

const agent = kind({
  key: "prompt_template",
  keys: {
    prompt_template: described("Makes an agent step: its task.", text),
    agent: described("The persona's name.", text),
    type: described("The persona's folder.", text),
    ...AGENT_DEFAULTS,
    allow: described("Command patterns and tools that the agent may also use.", texts),
    verify: described("A command that gets the report on stdin, and must exit 0.", COMMAND_LINE),
    output_schema: OUTPUT_SCHEMA,
  },
  build(step, context) {
    const { common, defaults, faults, templateString } = context;
    if (!step.prompt_template) return undefined;
    warnOfLostText(step.prompt_template, faults);
    return {
      kind: "agent",
      ...common,
      prompt: templateString(step.prompt_template),
      agent: step.agent?.text || undefined,
      type: step.type?.text || undefined,
      provider: (step.provider ?? defaults?.provider)?.text || undefined,
      model: (step.model ?? defaults?.model)?.text || undefined,
      access: step.access ?? defaults?.access,
      allow: step.allow?.map(templateString),
      dirs: (step.dirs ?? defaults?.dirs)?.map(templateString),
      verify: step.verify && commandLine("verify", step.verify, step, context),
      outputSchema: step.output_schema && toJson(step.output_schema),
    };
  },
});

const command = kind({
  key: "run",
  keys: {
    run: described("Makes a command step: a program and its arguments, or text for sh -e.", COMMAND_LINE),
    output_schema: OUTPUT_SCHEMA,
  },
  build: (step, context) =>
    step.run && {
      kind: "command",
      ...context.common,
      run: commandLine("run", step.run, step, context),
      outputSchema: step.output_schema && toJson(step.output_schema),
    },
});

const approval = kind({
  key: "approval",
  keys: { approval: described("Makes an approval step: the question for a person.", text) },
  build(step, { common, faults, templateString }) {
    if (!step.approval) return undefined;
    warnOfLostText(step.approval, faults);
    if ("timeout" in step) {
      faults.warn(
        keySpan(step, "timeout"),
        words('an approval waits without limit, so "timeout" is ignored', "审批会一直等待，「timeout」已忽略"),
        words("remove it", "请删除"),
      );
    }
    return { kind: "approval", ...common, timeoutMs: undefined, question: templateString(step.approval) };
  },
});

const workflow = kind({
  key: "workflow",
  keys: {
    workflow: described("Makes a workflow step: a template's name, or its path from this file.", text),
    with: described("The inputs of the nested workflow.", dictionary(text, '{ task: "{{ task }}" }')),
  },
  build(step, { common, templateString, nested }) {
    const given = Object.fromEntries(step.with?.map(({ key, value }) => [key.text, templateString(value)]) ?? []);
    return nested && { kind: "workflow", ...common, workflow: nested, with: given };
  },
});

const LISTED = [agent, command, approval, workflow];

/** Turns `A | B` into `A & B`. */
type UnionToIntersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;

export const KINDS: readonly StepKind[] = LISTED;

/** The keys of all kinds together. */
export const KIND_KEYS: UnionToIntersection<(typeof LISTED)[number]["keys"]> = Object.assign(
  {},
  ...LISTED.map((kind) => kind.keys),
);

/** For each kind, the keys that only other kinds accept. */
export const FOREIGN_KEYS = new Map(
  KINDS.map((kind) => [kind, Object.keys(KIND_KEYS).filter((key) => !(key in kind.keys))]),
);
