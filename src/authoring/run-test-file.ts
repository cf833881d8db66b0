// Runs a template's test file, and returns the results as data.
import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { LIMITS } from "../core/limits.ts";
import type { Run } from "../core/run.ts";
import { type RunStatus, statusOf } from "../core/run-status.ts";
import { readNamedFile } from "../files/decode.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { joinWords, type Localized, words } from "../messages/localization.ts";
import { reasonWords } from "../messages/stop-reasons.ts";
import { explain, WfeError } from "../messages/wfe-error.ts";
import type { RunContext } from "../store/run-context.ts";
import { mustBeGiven } from "../template/bind-run-inputs.ts";
import type { TemplateSearchOptions } from "../template/find.ts";
import type { LoadedTemplate } from "../template/load.ts";
import { FaultCollector } from "../yaml/fault-collector.ts";
import { type LocatedFault, locateFaults } from "../yaml/show-faults.ts";
import { toJson } from "../yaml/tree.ts";
import { branchesOf, branchKey, type ControlFlowBranch } from "./branch-coverage.ts";
import { readCases, type TemplateTestCase, testFileOf } from "./read-test-file.ts";
import { simulationOf } from "./simulation.ts";
import { TestCaseRunner } from "./test-case-runner.ts";

export interface TestCaseResult {
  name: string;
  line: number;
  ok: boolean;
  path: TestCaseRunner["path"];
  end: RunStatus;
  /** Why the run paused or failed. */
  reason?: string;
  expected: Pick<TemplateTestCase, "path" | "end" | "reason">;
  /** Why the case could not be run, which of its scripted steps never ran, or which other expectation it has missed. */
  error?: string;
}

export interface TestFileResult {
  file: string;
  /** The test file's own faults. If there is any, no case runs: even an ignored key could let a wrong case pass. */
  faults: LocatedFault[];
  caseResults: TestCaseResult[];
  branches: number;
  untaken: ControlFlowBranch[];
}

export const isSamePath = (path: TestCaseRunner["path"], expected: string[] | undefined): boolean =>
  !expected || (expected.length === path.length && path.every(({ id }, at) => id === expected[at]));

function noTestFile({ name, workflow }: LoadedTemplate, file: string): WfeError {
  const required = workflow.inputs.filter(mustBeGiven);
  const values = Object.fromEntries(required.map(({ name, choices }) => [name, choices?.[0] ?? "example"]));
  const inputs = required.length > 0 ? `  inputs: ${JSON.stringify(values)}\n` : "";
  const starter = (title: string): string => `\n\n${inputs}  cases:\n    - name: ${title}\n      end: completed\n`;
  return new WfeError(
    "no-test-file",
    words(`"${name}" has no test file.`, `「${name}」还没有测试文件。`),
    words(`Start ${file} with:${starter("all goes well")}`, `可以这样开始写 ${file}：${starter("一切顺利")}`),
  );
}

const reasonFaults = (expected: string[] = [], reason = ""): Localized[] =>
  expected
    .filter((part) => !reason.includes(part))
    .map((part) => words(`The run's reason lacks: ${oneLine(part)}`, `运行停下的原因中没有：${oneLine(part)}`));

/** An output that is text is compared with the text that was typed, even if that looks like a number. */
function outputFaults(expected: TemplateTestCase["outputs"], { outputs }: Run): Localized[] {
  if (expected.size > 0 && !outputs)
    return [words("The run has no outputs, as it has not completed.", "运行没有完成，因此没有输出。")];
  const values = new Map(Object.entries(outputs?.data ?? {}));
  return [...expected].flatMap(([name, node]) => {
    const value = values.get(name) ?? null;
    const wanted = typeof value === "string" && node.kind === "text" ? node.text : toJson(node);
    if (isDeepStrictEqual(value, wanted)) return [];
    const [is, isNot] = [value, wanted].map((each) => oneLine(JSON.stringify(each)));
    return words(`The output "${name}" is ${is}, not ${isNot}.`, `输出「${name}」是 ${is}，而不是 ${isNot}。`);
  });
}

async function runCase(testCase: TemplateTestCase, context: RunContext, taken: Set<string>) {
  const { language } = context.run;
  const runner = new TestCaseRunner(context, testCase);
  let error: string | undefined;
  // A case that is stopped by its own error has not ended, even if the run waits for an approval just then.
  let end: RunStatus = "running";
  try {
    await runner.runToEnd();
    end = statusOf(context.run);
    const ids = [...runner.unused].join(", ");
    const faults = [
      ...(ids ? [words(`Scripted, but never ran: ${ids}`, `写了结果却从未执行：${ids}`)] : []),
      ...runner.briefFaults(),
      ...runner.providerFaults(),
      ...outputFaults(testCase.outputs, context.run),
      ...reasonFaults(testCase.reason, reasonWords(context.run)?.[language]),
    ];
    if (faults.length > 0) error = joinWords(faults, "\n")[language];
  } catch (fault) {
    if (!(fault instanceof WfeError)) throw fault;
    error = explain(fault, language);
  }
  for (const branch of runner.branches) taken.add(branch);
  const { path } = runner;
  const ok = error === undefined && end === testCase.end && isSamePath(path, testCase.path);
  const expected = { path: testCase.path, end: testCase.end, reason: testCase.reason };
  return { ok, path, end, reason: reasonWords(context.run)?.[language], expected, error };
}

export async function runTestFile(template: LoadedTemplate, search: TemplateSearchOptions): Promise<TestFileResult> {
  const file = testFileOf(template.path);
  if (!existsSync(file)) throw noTestFile(template, file);
  const text = readNamedFile(file, LIMITS.templateBytes);
  const found = new FaultCollector(file, text);
  const cases = readCases(found, template.workflow);
  const faults = (await locateFaults([found])).map((fault): LocatedFault => ({ ...fault, severity: "error" }));
  if (faults.length > 0) return { file, faults, caseResults: [], branches: 0, untaken: [] };
  const caseResults: TestCaseResult[] = [];
  const taken = new Set<string>();
  for (const testCase of cases) {
    const line = text.slice(0, testCase.name.at).split("\n").length;
    const context = simulationOf(template, search, () => {});
    caseResults.push({ name: testCase.name.text, line, ...(await runCase(testCase, context, taken)) });
  }
  const branches = branchesOf(template.workflow);
  const untaken = branches.filter((branch) => !taken.has(branchKey(branch)));
  return { file, faults, caseResults, branches: branches.length, untaken };
}
