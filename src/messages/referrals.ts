// What a person is asked when a check cannot decide, and what the agent is told if they reject.
import { oneLine, shellWord } from "./escape-and-quote.ts";
import { joinWords, type Localized, words } from "./localization.ts";
import { fileList, lineWithFiles } from "./run-summary.ts";

const MAX_DIFF_CHARS = 8000;
const MAX_OUTPUT_CHARS = 4000;
const MAX_FILES = 20;

export interface ReferralWords {
  question: Localized;
  ifRejected: Localized;
}

function section(heading: Localized, text: string, gap = "\n"): Localized {
  const body = text.trimEnd();
  return words(`${gap}${heading.en}\n${body}`, `${gap}${heading.zh}\n${body}`);
}

/** Test runners name the failure at the start or at the end. */
function shortOutput(output: string): string {
  if (output.length <= MAX_OUTPUT_CHARS) return output;
  const half = MAX_OUTPUT_CHARS / 2;
  return `${output.slice(0, half)}\n[…]\n${output.slice(-half)}`.replace(/\p{Cs}/gu, "");
}

const diffSection = (diff: string, run: string): Localized =>
  diff.length <= MAX_DIFF_CHARS
    ? section(words("The change:", "改动："), diff)
    : section(
        words(`The start of the change (all of it: wfe diff ${run}):`, `改动的开头（完整内容：wfe diff ${run}）：`),
        diff.slice(0, diff.lastIndexOf("\n", MAX_DIFF_CHARS)),
      );

interface TestsReferralFacts {
  command: string;
  files: string[];
  diff: string;
  /** Of the command with the original tests. */
  output: string;
  /** The command fails in an unaltered copy too. */
  isInconclusive: boolean;
  /** The run's name, as a word for a shell. */
  run: string;
}

export function testsReferralWords(facts: TestsReferralFacts): ReferralWords {
  const [command, files] = [oneLine(facts.command, 80), fileList(facts.files)];
  const heading = facts.isInconclusive
    ? words(
        `Lines of protected files were changed or removed, and ${command} does not run in a copy, so nothing shows that the original tests pass. Accept the change to ${files.en}?`,
        `受保护文件中有行被修改或删除，而 ${command} 在副本中无法运行，因此无法证明最初的测试能通过。是否接受对 ${files.zh} 的改动？`,
      )
    : words(
        `${command} passes only with the changed tests, and fails with the original ones. Accept the change to ${files.en}?`,
        `${command} 只有在测试被改动后才通过，换回最初的测试则失败。是否接受对 ${files.zh} 的改动？`,
      );
  const hint = words(
    "If it needs files that git ignores, name them in .worktreeinclude, and the next copy has them.",
    "如果它需要被 git 忽略的文件，请把它们写进 .worktreeinclude，之后的副本就会带上。",
  );
  const output = section(words("With the original tests:", "换回最初的测试后的输出："), shortOutput(facts.output));
  const all = fileList(facts.files, MAX_FILES);
  const refusal = words(
    `The user did not accept the change to ${all.en}. Put back what was changed there, and make the original tests pass.`,
    `用户没有接受对 ${all.zh} 的改动。请恢复这些改动，并让最初的测试通过。`,
  );
  return {
    question: joinWords(
      [heading, ...(facts.isInconclusive ? [hint] : []), diffSection(facts.diff, facts.run), output],
      "\n",
    ),
    ifRejected: joinWords([refusal, output], "\n"),
  };
}

/** What the working tree has and the commit lacks. */
export interface CommitGaps {
  left: string[];
  usersWork: string[];
  byHooks: string[];
  ignored: string[];
  dependencies: string[];
}

const gapLines = ({ left, usersWork, byHooks, ignored, dependencies }: CommitGaps): Localized[] => [
  ...lineWithFiles(
    words("Installed packages that the run changed", "此运行改动过的已安装依赖"),
    dependencies,
    MAX_FILES,
  ),
  ...lineWithFiles(words("Left out of the commit", "未纳入提交"), left, MAX_FILES),
  ...lineWithFiles(words("Changed by a commit hook", "被提交钩子改动"), byHooks, MAX_FILES),
  ...lineWithFiles(words("Uncommitted, and not the run's work", "未提交，且不是此运行的改动"), usersWork, MAX_FILES),
  ...lineWithFiles(words("Ignored by git", "被 git 忽略"), ignored, MAX_FILES),
];

/** Without `output`, the commit was not tested, because its copy would have had the changed packages. */
export function commitReferralWords(
  command: string,
  gaps: CommitGaps,
  { run, step }: { run: string; step: string },
  output?: string,
): ReferralWords {
  const skip = `wfe resume ${run} --skip ${shellWord(step)}`;
  const otherWay = words(`To leave the work uncommitted: ${skip}`, `如果不想提交这些改动：${skip}`);
  const name = oneLine(command, 80);
  const fact =
    output === undefined
      ? words(
          `${name} passes in the working tree, but with changes to installed packages that a fresh install would lack.`,
          `${name} 在工作区中通过，但依靠的是对已安装依赖的改动，重新安装后这些改动不会存在。`,
        )
      : words(
          `${name} passes in the working tree, but fails in a clean copy of the commit.`,
          `${name} 在工作区中通过，但在该提交的干净副本中失败。`,
        );
  const details = [
    ...gapLines(gaps),
    ...(output === undefined ? [] : [section(words("In the copy:", "副本中的输出："), shortOutput(output))]),
  ];
  const refusal = words(
    `The user did not accept the commit. ${fact.en} The fix must lie in files that git commits.`,
    `用户没有接受这次提交。${fact.zh}修复必须位于 git 会提交的文件中。`,
  );
  return {
    question: joinWords([words(`${fact.en} Commit anyway?`, `${fact.zh}仍要提交吗？`), otherWay, ...details], "\n"),
    ifRejected: joinWords([refusal, ...details], "\n"),
  };
}

export function stillFailsWords(command: string, output: string): { what: Localized; remedy: Localized } {
  const name = oneLine(command, 80);
  return {
    what: section(
      words(
        `${name} fails on the files as they are now, so they must not be committed:`,
        `${name} 在当前的文件上不通过，因此不能提交：`,
      ),
      shortOutput(output),
      "",
    ),
    remedy: words(
      "Make it pass, or give the run another command, then resume.",
      "请让它通过，或给此运行换一条命令，然后继续。",
    ),
  };
}

export function leftOutWords(command: string, left: string[], output: string): Localized {
  const [name, files] = [oneLine(command, 80), fileList(left, MAX_FILES)];
  const heading = words(
    `Nothing was committed, because ${name} fails without what the report leaves out: ${files.en}. Leave out only files that the test does not need.`,
    `未提交，因为缺少报告中排除的文件时 ${name} 不通过：${files.zh}。只可排除测试不需要的文件。`,
  );
  return section(heading, shortOutput(output), "");
}
