// The lines that are printed once a run has ended or paused: its outcome, and the command to type next.
import { stepValuesOf } from "../brief/step-scope.ts";
import { runCostOf } from "../core/display-status.ts";
import { leftUncommittedCount } from "../core/left-uncommitted.ts";
import type { Run } from "../core/run.ts";
import { reasonOf, statusOf } from "../core/run-status.ts";
import { costWords, tokenWords } from "../messages/cost.ts";
import { oneLine, shellWord } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import { leftUncommittedWords } from "../messages/run-summary.ts";
import { reasonWords, resumeHint } from "../messages/stop-reasons.ts";
import { runReference } from "../store/paths.ts";
import { branchOf, hasDriver, unseenWarnings } from "../views/run-status-queries.ts";

/** Why the run has stopped, and how to go on. Empty for a run that is completed or still has a driver. */
export function whyStoppedWords(path: string, run: Run): Localized[] {
  const reference = runReference(path);
  if (statusOf(run) !== "running") return [reasonWords(run) ?? [], resumeHint(run, reference) ?? []].flat();
  const resume = `wfe resume ${shellWord(reference)}`;
  const idle = words(
    `Nothing drives this run just now.\nGo on with: ${resume}`,
    `当前无人驱动该运行。\n继续：${resume}`,
  );
  return hasDriver(run) ? [] : [idle];
}

/** The results of the steps on which no other step depends. If there are several, each gets its id as a heading. */
export function finalResult(path: string, run: Run): string {
  const results = run.top.nodes
    .filter((node) => node.dependents.length === 0)
    .map((node) => ({ id: node.id, text: stepValuesOf({ path, run }, node).result.trimEnd() }))
    .filter(({ text }) => text);
  return results.map(({ id, text }) => (results.length > 1 ? `── ${oneLine(id)} ──\n${text}` : text)).join("\n\n");
}

export function completedWords(run: Run): Localized {
  const spent = [costWords(runCostOf(run)), ...(run.tokens ? [tokenWords(run.tokens)] : [])];
  const [en, zh] = [spent.map(({ en }) => en).join(", "), spent.map(({ zh }) => zh).join("，")];
  const left = leftUncommittedWords(leftUncommittedCount(run));
  const but = left ? words(`, with ${left.en}`, `，但有 ${left.zh}`) : words("", "");
  return words(`${run.id} completed${but.en} (${en})`, `${run.id} 已完成${but.zh}（${zh}）`);
}

function whereToLook(path: string, run: Run): Localized[] {
  const [name, reason, work] = [shellWord(runReference(path)), reasonOf(run), branchOf(run)];
  const show = `wfe show ${name}${reason?.kind === "stopped" ? ` ${shellWord(reason.node.id)}` : ""}`;
  const details = words(`Details: ${show}`, `详情：${show}`);
  if (statusOf(run) !== "completed")
    return [...whyStoppedWords(path, run), ...(reason?.kind === "stopped" ? [details] : [])];
  if (!work) return [details];
  const { branch, remote } = work;
  const where = remote ? words(` of ${remote}`, ` ${remote} 的`) : words("", "");
  return [words(`The work is on the branch ${branch}${where.en}`, `成果在${where.zh}分支 ${branch} 上`), details];
}

/** Where the work is and where to read more, for a run that ended or paused without being interrupted. */
export const closingWords = (path: string, run: Run): Localized[] => [
  ...unseenWarnings(run),
  ...whereToLook(path, run),
];
