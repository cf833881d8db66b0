// Declares every key of a template. Both the reader and the published JSON Schema are built from these declarations.
import { LIMITS } from "../core/limits.ts";
import { ACCESS_LEVELS } from "../core/step-access-levels.ts";
import type { FailureAction, JsonValue } from "../core/workflow.ts";
import { words } from "../messages/localization.ts";
import { FALLBACK } from "../yaml/fallback-schema.ts";
import { FaultCollector, forExample } from "../yaml/fault-collector.ts";
import {
  anything,
  boolean,
  described,
  dictionary,
  dollars,
  duration,
  either,
  lenient,
  list,
  namesNoProgram,
  oneOf,
  record,
  type SchemaOutput,
  text,
  texts,
  unlessOnlyAnchor,
  wholeNumber,
  type YamlSchema,
} from "../yaml/schema.ts";
import { toJson } from "../yaml/tree.ts";
import { PATH_PATTERNS } from "./path-pattern-schema.ts";

const action = oneOf<FailureAction>("pause", "skip", "abort", "continue");
const expression: YamlSchema<SchemaOutput<typeof anything>> = { ...anything, schema: text.schema };

const condition = (key: string): typeof text => lenient(unlessOnlyAnchor([key], text));

/** Claude knows those from `low` to `max`, and Codex those up to `xhigh`. */
const EFFORT = oneOf("none", "minimal", "low", "medium", "high", "xhigh", "max");

/** The keys of an agent step that can also be set under `defaults`. */
const AGENT_DEFAULTS = {
  provider: described("What runs the agent: claude, codex, gemini, qwen, opencode, or a name from the settings.", text),
  model: described("The model, as the provider names it.", text),
  effort: lenient(
    described("How hard Claude or Codex thinks, such as low, medium or high.", unlessOnlyAnchor(["effort"], EFFORT)),
  ),
  fallback: lenient(
    described(
      "The providers to go on with, in order, while the step's own is unavailable.",
      unlessOnlyAnchor(["fallback"], FALLBACK),
    ),
  ),
  access: described("What the agent may do. Default: full.", oneOf(...ACCESS_LEVELS)),
  dirs: described("Further folders that the agent may use.", texts),
};

const DEFAULTS = {
  ...AGENT_DEFAULTS,
  timeout: described("The limit for one attempt: 90s, 10m, 2h. Default: 1h.", duration(1)),
};

const OUTPUT_SCHEMA = described("A JSON Schema for the step's data.", {
  ...anything,
  schema: { type: ["object", "boolean"] },
});
const COMMAND_LINE = either("list", list(text, "[npm, test]"), text);

const PATTERNS = lenient(unlessOnlyAnchor(["writes", "protect"], PATH_PATTERNS));

const ISOLATE: YamlSchema<boolean | "hold"> = {
  schema: { anyOf: [boolean.schema, { const: "hold" }] },
  read: (node, key, faults) =>
    boolean.read(node, key, new FaultCollector(faults.path, faults.text)) ??
    (oneOf("true", "false", "hold").read(node, key, faults) && "hold"),
};

const SETUP: typeof COMMAND_LINE = {
  ...COMMAND_LINE,
  read(node, key, faults) {
    if (node.kind !== "text" || typeof toJson(node) === "string") return COMMAND_LINE.read(node, key, faults);
    return faults.error(node, namesNoProgram(key), forExample(`${key}: npm ci`));
  },
};

const CHOICES_EXAMPLE = "[all, first part]";
const CHOICE: typeof text = { ...text, read: (node, key, faults) => text.read(node, `${key}[…]`, faults) };
const CHOICE_LIST = list(CHOICE, CHOICES_EXAMPLE);

const CHOICES: typeof CHOICE_LIST = {
  schema: { ...CHOICE_LIST.schema, minItems: 1, maxItems: LIMITS.choices },
  read(node, key, faults) {
    const { choices: maxCount, choiceCharacters: maxLength } = LIMITS;
    if (node.kind === "list" && (node.items.length === 0 || node.items.length > maxCount)) {
      const what = words(`"${key}" must list 1 to ${maxCount} texts`, `「${key}」必须列出 1 到 ${maxCount} 项`);
      return faults.error(node, what, forExample(`${key}: ${CHOICES_EXAMPLE}`));
    }
    const choices = CHOICE_LIST.read(node, key, faults);
    for (const choice of choices ?? []) {
      if (choice.text.trim() && choice.text.length <= maxLength) continue;
      faults.error(
        choice,
        words(`a choice must have 1 to ${maxLength} characters`, `每个选项必须有 1 到 ${maxLength} 个字符`),
        words('name it in a few words, and explain it under "approval"', "请用几个字命名，详情写在「approval」中"),
      );
    }
    return choices;
  },
};

/** The keys of each kind of step, under the key that makes a step of that kind. */
export const KEYS_BY_KIND = {
  prompt_template: {
    prompt_template: described("Makes an agent step: its task.", text),
    prompt_file: lenient(described("In place of prompt_template: the file that holds the task, from this one.", text)),
    continues: lenient(
      described("An earlier agent step, whose conversation goes on.", unlessOnlyAnchor(["continues"], text)),
    ),
    agent: described("The persona's name.", text),
    type: described("The persona's folder.", text),
    ...AGENT_DEFAULTS,
    allow: described("Command patterns and tools that the agent may also use.", texts),
    verify: described("A command that gets the report on stdin, and must exit 0.", COMMAND_LINE),
    protect: described("With verify: the tests and their configuration, as gitignore patterns.", PATTERNS),
    output_schema: OUTPUT_SCHEMA,
  },
  run: {
    run: described("Makes a command step: a program and its arguments, or text for sh -e.", COMMAND_LINE),
    output_schema: OUTPUT_SCHEMA,
  },
  approval: {
    approval: described("Makes an approval step: the question for a person.", text),
    choices: lenient(described("What the person picks from. The one chosen is the step's result.", CHOICES)),
  },
  workflow: {
    workflow: described("Makes a workflow step: a template's name, or its path from this file.", text),
    with: described("The inputs of the nested workflow.", dictionary(text, '{ task: "{{ task }}" }')),
  },
};

export type StepKindKey = keyof typeof KEYS_BY_KIND;

export const KINDS = Object.keys(KEYS_BY_KIND) as StepKindKey[];

const KIND_KEYS = {
  ...KEYS_BY_KIND.prompt_template,
  ...KEYS_BY_KIND.run,
  ...KEYS_BY_KIND.approval,
  ...KEYS_BY_KIND.workflow,
};

/** The keys that only other kinds of step accept. */
export const foreignKeys = (kind: StepKindKey): string[] =>
  Object.keys(KIND_KEYS).filter((key) => !(key in KEYS_BY_KIND[kind]));

export const isLenientKey = (key: string): boolean =>
  Object.entries(KIND_KEYS).some(([name, { isLenient }]) => name === key && isLenient);

const RETRY = record(
  "retry: { max_attempts: 2 }",
  {
    // 0 is allowed because engine.py accepts it, as one try.
    max_attempts: described("All tries, the first included. Default: 1.", wholeNumber(0)),
    on_failure: described("What follows the last try. Default: abort.", action),
    delay: described("The wait before the first retry. It doubles with each further one.", duration(0)),
  },
  { synonyms: { attempts: "max_attempts", max_retries: "max_attempts" } },
);

const GOTO = record(
  "on_failure: { goto: fix }",
  {
    goto: described("This step, or one that it depends on. It runs again, with the findings.", text),
    max_loops: described("How often the work may be sent back. Default: 2.", wholeNumber(0)),
    // biome-ignore lint/suspicious/noThenProperty: a template key; a schema is not callable, so nothing awaits it
    then: described("What follows once the loops are used up. Default: abort.", action),
  },
  { required: ["goto"] },
);

const UNDER_RETRY = words('it belongs under "retry"', "它应写在「retry」之下");
const UNDER_ON_FAILURE = words('it belongs under "on_failure"', "它应写在「on_failure」之下");
const UNDER_DEFAULTS = words('it belongs on a step, or under "defaults"', "它应写在步骤上，或「defaults」之下");

const STEP = record(
  "- { id: fix, prompt_template: Fix the test }",
  {
    id: described("The step's name, unique in this template.", { ...text, verbatim: true }),
    depends_on: described("The steps that must end before this one starts.", texts),
    ...KIND_KEYS,
    timeout: DEFAULTS.timeout,
    retry: described("How often a failed step is tried.", RETRY),
    on_failure: described("What follows a failure. Overrides retry.on_failure.", either("mapping", GOTO, action)),
    when: described("A condition. If it is false, this step is skipped.", expression),
    until: described(
      "A condition on the step's result and data. The step is done again until it holds.",
      condition("until"),
    ),
    max_rounds: lenient(described("With until: the run pauses after this many rounds. Default: 10.", wholeNumber(1))),
    finish_when: described(
      "A condition on the step's result and data. If it holds, the steps that have not started are skipped.",
      condition("finish_when"),
    ),
    always: lenient(
      described(
        "Makes the step a clean-up, which also runs when the run fails or is cancelled.",
        unlessOnlyAnchor(["always"], boolean),
      ),
    ),
    for_each: described("A list, or an expression that gives one. The step runs once for each item.", {
      ...anything,
      schema: { type: ["string", "array"] },
    }),
    max_parallel: described("How many instances of a for_each step run at once.", wholeNumber(1)),
    writes: described("The only paths that the step may change, as gitignore patterns. [] is none.", PATTERNS),
    isolate: described(
      "Gives the step a tree of its own. With hold, only wfe merge merges its work.",
      lenient(unlessOnlyAnchor(["isolate"], ISOLATE)),
    ),
    env: described("Variables for the step's processes.", dictionary(text, "{ CI: 1 }")),
  },
  {
    required: ["id"],
    synonyms: { prompt: "prompt_template", needs: "depends_on", depends: "depends_on", if: "when", options: "choices" },
    misplaced: {
      max_attempts: UNDER_RETRY,
      delay: UNDER_RETRY,
      goto: UNDER_ON_FAILURE,
      max_loops: UNDER_ON_FAILURE,
      cwd: words("it belongs at the top of the template", "它应写在模板的顶层"),
    },
  },
);

const INPUT = record(
  "- { name: task, required: true }",
  {
    name: described("Given as name=value, and read as {{ name }}.", text),
    required: described("Whether a run needs it. A default satisfies this.", boolean),
    default: described("Its value where none is given. May hold variables.", anything),
    description: described("What to give.", text),
    choices: described("The only values that it takes.", list(text, "[quick, full]")),
  },
  { required: ["name"], synonyms: { options: "choices", enum: "choices" } },
);

export const TEMPLATE = record(
  "steps: [{ id: fix, prompt_template: Fix the test }]",
  {
    name: described("A title. Default: the file's name, which is what runs are called by.", text),
    description: described("What the workflow does, in a line.", text),
    version: described("For the author's own use.", anything),
    max_cost_usd: described("The run pauses when it has cost this much.", dollars),
    cwd: described("Where the steps work. Default: where the run was started.", text),
    setup: described(
      "A command that runs once in each new tree, such as npm ci.",
      lenient(unlessOnlyAnchor(["setup"], SETUP)),
    ),
    defaults: described("For every step that does not say otherwise.", record("defaults: { model: sonnet }", DEFAULTS)),
    inputs: described("What a run is given.", list(INPUT, "[{ name: task, required: true }]")),
    outputs: described(
      "What a completed run gives: in status, and as the data of a workflow step.",
      lenient(unlessOnlyAnchor(["outputs"], dictionary(text, '{ plan: "{{ steps.plan.result }}" }'))),
    ),
    steps: described("The work.", list(STEP, "[{ id: fix, prompt_template: Fix the test }]")),
  },
  {
    required: ["steps"],
    misplaced: Object.fromEntries(Object.keys(DEFAULTS).map((key) => [key, UNDER_DEFAULTS])),
  },
);

/** A template's keys as the file has them, with positions. `buildWorkflow` turns this into a `Workflow`. */
export type WrittenTemplate = SchemaOutput<typeof TEMPLATE>;
export type WrittenStep = SchemaOutput<typeof STEP> & {
  /** Set if `prompt_template` holds the text of the step's `prompt_file`: the faults of that file. */
  promptFaults?: FaultCollector;
  /** Of a workflow step whose template has `outputs`: their names, which are the fields of its data. */
  outputNames?: string[];
};
export type WrittenInput = SchemaOutput<typeof INPUT>;

export function templateSchema(): JsonValue {
  const oneKind = KINDS.map((kind) => ({
    ...(kind === "prompt_template"
      ? { oneOf: [{ required: [kind] }, { required: ["prompt_file"] }] }
      : { required: [kind] }),
    properties: Object.fromEntries(foreignKeys(kind).map((key) => [key, false])),
  }));
  const step = { ...STEP.schema, oneOf: oneKind, dependencies: { max_parallel: ["for_each"], max_rounds: ["until"] } };
  const properties = TEMPLATE.schema.properties as Record<string, Record<string, JsonValue>>;
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "workflow-engine template",
    ...TEMPLATE.schema,
    properties: { ...properties, steps: { ...properties.steps, minItems: 1, items: step } },
  };
}
