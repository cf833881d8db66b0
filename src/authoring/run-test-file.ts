// Runs a template's test file, and returns the results as data.
import { existsSync } from "node:fs";
import { LIMITS } from "../core/limits.ts";
import { type RunStatus, statusOf } from "../core/status.ts";
import { readText } from "../files/decode.ts";
import { explain, WfeError } from "../messages/error.ts";
import { reasonWords } from "../messages/reasons.ts";
import { words } from "../messages/words.ts";
import type { TemplateSearch } from "../template/find.ts";
import { mustBeGiven } from "../template/inputs.ts";
import type { LoadedTemplate } from "../template/load.ts";
import { Faults } from "../yaml/faults.ts";
import { type Fault, locate } from "../yaml/show-faults.ts";
import { branchesOf, branchKey, type TemplateBranch } from "./branch-coverage.ts";
import { simulationOf } from "./simulation.ts";
import { TestCaseRunner } from "./test-case-runner.ts";
import { readCases, type TemplateTestCase, testFileOf } from "./test-file.ts";

export interface TestCaseResult {
  name: string;
  line: number;
  ok: boolean;
  path: TestCaseRunner["path"];
  end: RunStatus;
  /** Why the run paused or failed. */
  reason?: string;
  expected: Pick<TemplateTestCase, "path" | "end">;
  /** Why the case could not be run, or which of its scripted steps never ran. */
  error?: string;
}

export interface TestFileResult {
  file: string;
  /** The test file's own faults. If there is any, no case runs: even an ignored key could let a wrong case pass. */
  faults: Fault[];
  verdicts: TestCaseResult[];
  branches: number;
  untaken: TemplateBranch[];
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

async function runCase(
  testCase: TemplateTestCase,
  template: LoadedTemplate,
  where: TemplateSearch,
  taken: Set<string>,
): Promise<Omit<TestCaseResult, "name" | "line">> {
  const context = simulationOf(template, where, () => {});
  const { language } = template;
  const runner = new TestCaseRunner(context, testCase);
  let error: string | undefined;
  try {
    await runner.runToEnd();
    const ids = [...runner.unused].join(", ");
    if (ids) error = words(`Scripted, but never ran: ${ids}`, `写了结果却从未执行：${ids}`)[language];
  } catch (fault) {
    if (!(fault instanceof WfeError)) throw fault;
    error = explain(fault, language);
  }
  for (const branch of runner.branches) taken.add(branch);
  const [{ path }, end] = [runner, statusOf(context.run)];
  const ok = error === undefined && end === testCase.end && isSamePath(path, testCase.path);
  const expected = { path: testCase.path, end: testCase.end };
  return { ok, path, end, reason: reasonWords(context.run)?.[language], expected, error };
}

export async function runTestFile(template: LoadedTemplate, where: TemplateSearch): Promise<TestFileResult> {
  const file = testFileOf(template.path);
  if (!existsSync(file)) throw noTestFile(template, file);
  const text = readText(file, LIMITS.templateBytes);
  const found = new Faults(file, text);
  const cases = readCases(found, template.workflow);
  const faults = (await locate([found])).map((fault): Fault => ({ ...fault, severity: "error" }));
  if (faults.length > 0) return { file, faults, verdicts: [], branches: 0, untaken: [] };
  const [verdicts, taken]: [TestCaseResult[], Set<string>] = [[], new Set()];
  for (const testCase of cases) {
    const line = text.slice(0, testCase.name.at).split("\n").length;
    verdicts.push({ name: testCase.name.text, line, ...(await runCase(testCase, template, where, taken)) });
  }
  const branches = branchesOf(template.workflow);
  const untaken = branches.filter((branch) => !taken.has(branchKey(branch)));
  return { file, faults, verdicts, branches: branches.length, untaken };
}
