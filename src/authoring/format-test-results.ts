// Formats the results of a test file for the terminal and as JSON.
import type { Language } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { END_WORDS } from "../messages/events.ts";
import { counted, type Localized, words } from "../messages/localization.ts";
import { faultJson } from "../template/validate.ts";
import { shownPath } from "../yaml/show-faults.ts";
import { branchWords } from "./branch-coverage.ts";
import { isSamePath, type TestCaseResult, type TestFileResult } from "./run-test-file.ts";
import type { StyledText } from "./step-labels.ts";

/** How many attempts of a long path are shown on each side of the first difference. */
const CONTEXT = 6;
/** Listing more untaken branches would push the failed cases off the screen. */
const MAX_BRANCHES = 20;

export const testResultJson = (fileResult: TestFileResult, language: Language): object => ({
  file: fileResult.file,
  faults: fileResult.faults.map((fault) => faultJson(fault, language)),
  cases: fileResult.caseResults.map((result) => ({ ...result, path: result.path.map(({ id }) => id) })),
  untaken: fileResult.untaken.map(({ step, branch }) => ({ step: step.id, branch })),
});

function pathDifference({ path, expected: { path: wanted = [] } }: TestCaseResult, language: Language): StyledText[][] {
  const first = path.findIndex(({ id }, at) => id !== wanted[at]);
  const differsAt = first < 0 ? path.length : first;
  const from = Math.max(0, differsAt - CONTEXT);
  const taken = path.map(({ id, end }) => (end === "completed" ? id : `${id} (${END_WORDS[end][language]})`));
  const line = (label: Localized, ids: string[], style: StyledText["style"]): StyledText[] => {
    const rest =
      ids.slice(differsAt, differsAt + CONTEXT).join(" → ") || words("(ends here)", "（到此结束）")[language];
    const shared = [...(from > 0 ? ["…"] : []), ...taken.slice(from, differsAt), ""].join(" → ");
    return [
      { text: label[language] },
      { text: oneLine(shared, 600) + (shared && " "), style: "dim" },
      { text: oneLine(rest, 600) + (ids.length > differsAt + CONTEXT ? " → …" : ""), style },
    ];
  };
  const heading = words(`The path differs at attempt ${differsAt + 1}:`, `路径从第 ${differsAt + 1} 次尝试起不同：`);
  const expected = line(words("  expected  ", "  预期  "), wanted, "green");
  return [[{ text: heading[language] }], expected, line(words("  actual    ", "  实际  "), taken, "red")];
}

function differences(result: TestCaseResult, language: Language): StyledText[][] {
  const { path, end, reason, expected, error } = result;
  const linesOf = (text = ""): StyledText[][] => (text ? text.split("\n").map((line) => [{ text: line }]) : []);
  // An error stopped the case early, so it has no path or end to compare.
  if (end === "running") return linesOf(error);
  const wrong = words(`The run ends as ${end}, not ${expected.end}.`, `运行的结局是 ${end}，而不是 ${expected.end}。`);
  return [
    ...(isSamePath(path, expected.path) ? [] : pathDifference(result, language)),
    ...(end === expected.end ? [] : linesOf(wrong[language])),
    ...(end === expected.end && !expected.reason ? [] : linesOf(reason)),
    ...linesOf(error),
  ];
}

export function testResultLines(fileResult: TestFileResult, language: Language): StyledText[][] {
  const { file, caseResults: results, branches, untaken } = fileResult;
  const cases = results.flatMap((result): StyledText[][] => {
    const name = { text: oneLine(result.name) };
    if (result.ok) return [[{ text: "  ✓ ", style: "green" }, name]];
    return [
      [{ text: "  ✗ ", style: "red" }, name, { text: `  ${shownPath(file)}:${result.line}`, style: "dim" }],
      ...differences(result, language).map((line) => [{ text: "      " }, ...line]),
    ];
  });
  const [passed, all, taken] = [results.filter(({ ok }) => ok).length, results.length, branches - untaken.length];
  const total = words(
    `  ${passed} of ${counted(all, "case")} passed.${branches ? ` Branches taken: ${taken} of ${branches}.` : ""}`,
    `  ${all} 个用例，${passed} 个通过。${branches ? `${branches} 个分支，走到 ${taken} 个。` : ""}`,
  );
  const lead = untaken.length > 0 ? words(" No case took these:", "以下分支没有用例走到：")[language] : "";
  const more = untaken.length - MAX_BRANCHES;
  const rest = words(`    … and ${more} more, which --json lists`, `    ……另有 ${more} 个，可用 --json 查看`);
  return [
    ...cases,
    [{ text: total[language] + lead }],
    ...untaken
      .slice(0, MAX_BRANCHES)
      .map((branch): StyledText[] => [
        { text: `    ${oneLine(branch.step.id)}  `, style: "yellow" },
        { text: branchWords(branch)[language] },
      ]),
    ...(more > 0 ? [[{ text: rest[language] }]] : []),
  ];
}
