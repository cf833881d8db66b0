// What a step is told about earlier steps that did not complete. Only a clean-up, and the steps behind one that has
// `on_failure: continue`, can have such steps before them.
import type { Run, StepNode } from "../core/run.ts";
import { hasFailed, isCleanUpWork, unfinishedBefore } from "../core/step-tree-queries.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";

const MAX_LISTED = 10;

/** What became of a step that neither completed nor was skipped. */
export function fateOf({ step, progress }: StepNode): Localized {
  const { phase, stop, last, startedAt, rounds } = progress;
  if (stop?.cause === "cancelled") return words("was cancelled while it was at work", "在执行中被取消");
  if (stop?.cause === "rounds") return words("was not done when its rounds were used up", "轮次用完时仍未完成");
  if (phase === "failed" && last?.end === "rejected")
    return step.kind === "approval"
      ? words("was rejected by the user", "被用户驳回")
      : words("rejected the work", "驳回了这项工作");
  if (phase === "failed") return words("failed", "失败");
  if (step.kind === "approval") return words("was never approved", "未获批准");
  return startedAt === undefined && !rounds && !last
    ? words("never ran", "从未执行")
    : words("began, but did not complete", "开始过，但没有完成");
}

function cleanUpWords(run: Run): Localized {
  const why =
    run.cancelled !== undefined
      ? words("The user has cancelled the run. ", "用户已取消本次运行。")
      : hasFailed(run)
        ? words("The run has failed. ", "本次运行已失败。")
        : words("", "");
  return words(
    `${why.en}This step is a clean-up, which runs however the work before it went. Do only your own task, and do not finish or repair that work. What you are to clean up may be only partly there.`,
    `${why.zh}本步骤是清理步骤，无论此前的工作结果如何都会执行。请只做你自己的任务，不要替它们收尾或修复。需要清理的东西可能只存在一部分。`,
  );
}

/** Empty if every step before this one has completed or was skipped, and the run has not failed. */
export function unfinishedWorkText(run: Run, node: StepNode): string {
  const unfinished = unfinishedBefore(run, node);
  if (unfinished.length === 0) return isCleanUpWork(node) && hasFailed(run) ? cleanUpWords(run)[run.language] : "";
  const more = unfinished.length - MAX_LISTED;
  const list = [
    ...unfinished.slice(0, MAX_LISTED).map((each) => {
      const [id, { en, zh }] = [oneLine(each.id, 120), fateOf(each)];
      return words(`- ${id} ${en}`, `- ${id}：${zh}`);
    }),
    ...(more > 0 ? [words(`- and ${more} more`, `- 另有 ${more} 个`)] : []),
  ];
  const lead = isCleanUpWork(node)
    ? cleanUpWords(run)
    : words("The workflow goes on although these did not complete.", "以下步骤虽未完成，工作流仍会继续。");
  const caution = words(
    "Count none of their work as done, and none of their checks as passed.",
    "它们的工作不能算完成，各项检查也不能算通过。",
  );
  const { language } = run;
  return [
    words("## Earlier steps that did not complete", "## 未完成的前序步骤")[language],
    lead[language],
    list.map((line) => line[language]).join("\n"),
    caution[language],
  ].join("\n\n");
}
