// Reads NAME.test.yaml, and checks it against its template.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { JsonValue, Step, Workflow } from "../core/workflow.ts";
import { packageFolder } from "../files/paths.ts";
import { words } from "../messages/localization.ts";
import { stemOf } from "../template/find.ts";
import { type FaultCollector, forExample } from "../yaml/fault-collector.ts";
import { readYaml } from "../yaml/parse.ts";
import {
  anything,
  dictionary,
  either,
  list,
  oneOf,
  record,
  type SchemaOutput,
  text,
  texts,
  type YamlSchema,
} from "../yaml/schema.ts";
import { type SourceSpan, toJson, type YamlScalar } from "../yaml/tree.ts";

const OUTCOME = oneOf("completed", "rejected", "failed", "crashed");

/** The outcome that a test case prescribes for one attempt of a step. */
export interface ScriptedAttempt {
  span: SourceSpan;
  outcome: SchemaOutput<typeof OUTCOME>;
  result?: string;
  data?: JsonValue;
  /** What the attempt adds to its step's `changed` and `diff`. */
  changed?: string[];
  diff?: string;
}

export interface TemplateTestCase {
  name: YamlScalar;
  inputs: Map<string, string>;
  /** What `run.conversation` and the fields from git hold. */
  run: Record<string, JsonValue | undefined>;
  /** By step id, how each of its attempts ends. */
  script: Map<string, ScriptedAttempt[]>;
  /** The expected step ids, one for each attempt. */
  path?: string[];
  end: "completed" | "paused" | "failed";
}

const ATTEMPT_MAPPING = record(
  "{ outcome: rejected, result: Too long }",
  { outcome: OUTCOME, result: text, data: anything, changed: texts, diff: text },
  { synonyms: { summary: "result", stdout: "result", comment: "result", status: "outcome" } },
);

const ATTEMPT: YamlSchema<ScriptedAttempt> = {
  schema: {},
  read(node, key, faults) {
    if (node.kind === "text") return { span: node, outcome: OUTCOME.read(node, key, faults) ?? "completed" };
    const { outcome = "completed", result, data, changed, diff } = ATTEMPT_MAPPING.read(node, key, faults) ?? {};
    const changes = { changed: changed?.map((path) => path.text), diff: diff?.text };
    return { span: node, outcome, result: result?.text, data: data && toJson(data), ...changes };
  },
};

const INPUTS = dictionary(text, "{ task: Fix the login }");

const CASE = record(
  "{ name: all goes well, path: [work, review] }",
  {
    name: text,
    inputs: INPUTS,
    run: record("run: { changed: [a.txt] }", {
      branch: text,
      base: text,
      dirty: texts,
      changed: texts,
      diff: text,
      conversation: text,
    }),
    steps: dictionary(either("list", list(ATTEMPT, ""), ATTEMPT), "{ review: [rejected, completed] }"),
    path: list(text, "[work, review]"),
    end: oneOf("completed", "paused", "failed"),
  },
  { required: ["name"], synonyms: { status: "end", expect: "path", script: "steps", outcomes: "steps" } },
);

const FILE = record(
  "cases: [{ name: all goes well }]",
  { inputs: INPUTS, cases: list(CASE, "[{ name: all goes well }]") },
  { required: ["cases"], synonyms: { tests: "cases" } },
);

const POSSIBLE_OUTCOMES: Record<Step["kind"], ScriptedAttempt["outcome"][]> = {
  agent: ["completed", "rejected", "failed", "crashed"],
  command: ["completed", "failed", "crashed"],
  approval: ["completed", "rejected"],
  workflow: [],
};

/** The path of a template's test file, which may not exist. Both languages of a bundled template share one file. */
export function testFileOf(template: string): string {
  const [folder, bundled] = [dirname(template), join(packageFolder(), "templates")];
  const stem = join(dirname(folder) === bundled ? bundled : folder, `${stemOf(template)}.test`);
  return [`${stem}.yaml`, `${stem}.yml`].find(existsSync) ?? `${stem}.yaml`;
}

function stepsById(steps: Step[], prefix = "", all = new Map<string, Step>()): Map<string, Step> {
  for (const step of steps) {
    all.set(prefix + step.id, step);
    if (step.kind === "workflow") stepsById(step.workflow.steps, `${prefix}${step.id}/`, all);
  }
  return all;
}

function findStep(id: YamlScalar, steps: Map<string, Step>, faults: FaultCollector): Step | undefined {
  const step = steps.get(id.text) ?? steps.get(id.text.replace(/\[\d+\]/g, ""));
  if (!step) {
    const what = words(`the template has no step "${id.text}"`, `模板中没有步骤「${id.text}」`);
    return faults.error(id, what, faults.choose(id.text, steps.keys()));
  }
  if (step.kind !== "workflow") return step;
  const what = words(
    `"${id.text}" is a workflow: name the steps within it`,
    `「${id.text}」是工作流，请写它内部的步骤`,
  );
  return faults.error(id, what, forExample(`${id.text}/${step.workflow.steps[0]?.id}`));
}

function checkAttempts(id: YamlScalar, attempts: ScriptedAttempt[], step: Step, faults: FaultCollector): void {
  if (attempts.length === 0)
    faults.error(id, words("this step has no outcome", "该步骤没有写结果"), forExample("[failed, completed]"));
  for (const { outcome, span } of attempts) {
    if (POSSIBLE_OUTCOMES[step.kind].includes(outcome)) continue;
    const what = words(`a step of this kind cannot end as "${outcome}"`, `这类步骤不会以「${outcome}」结束`);
    faults.error(span, what, faults.choose(outcome, POSSIBLE_OUTCOMES[step.kind]));
  }
}

/** Reads the cases. They are valid only if this adds no error to `faults`. */
export function readCases(faults: FaultCollector, workflow: Workflow): TemplateTestCase[] {
  const root = readYaml(faults);
  const file = root && FILE.read(root, "test", faults);
  const steps = stepsById(workflow.steps);
  const declared = workflow.inputs.map(({ name }) => name);
  if (file?.cases?.length === 0 && faults.errors === 0)
    faults.error(file.node, words("there is no case", "没有任何用例"), forExample("cases: [{ name: all goes well }]"));
  return (file?.cases ?? []).flatMap(({ name, inputs = [], run, steps: scripted = [], path, end = "completed" }) => {
    const given = [...(file?.inputs ?? []), ...inputs];
    for (const { key } of given.filter(({ key }) => !declared.includes(key.text))) {
      const what = words(`the template has no input "${key.text}"`, `模板没有输入「${key.text}」`);
      faults.error(key, what, faults.choose(key.text, declared));
    }
    for (const id of path ?? []) findStep(id, steps, faults);
    const script = new Map<string, ScriptedAttempt[]>();
    for (const { key, value } of scripted) {
      const [step, attempts] = [findStep(key, steps, faults), [value].flat()];
      if (step) checkAttempts(key, attempts, step, faults);
      script.set(key.text, attempts);
    }
    const [dirty, changed, ids] = [run?.dirty, run?.changed, path].map((all) => all?.map((each) => each.text));
    const [branch, base, diff, conversation] = [run?.branch, run?.base, run?.diff, run?.conversation].map(
      (each) => each?.text,
    );
    const values = new Map(given.map(({ key, value }) => [key.text, value.text]));
    if (!name) return [];
    return { name, inputs: values, run: { branch, base, diff, dirty, changed, conversation }, script, path: ids, end };
  });
}
