import { runningNodes } from "../core/resume.ts";
import { reasonOf, statusOf } from "../core/status.ts";
import { idList, reasonWords, wayOn } from "../messages/reasons.ts";
import { shellWord } from "../messages/text.ts";
import { type Words, words } from "../messages/words.ts";
import { runReference } from "../store/paths.ts";
import type { Place } from "../store/place.ts";
import { isDriven } from "./background.ts";

/** What the driving agent is to do now. */
export function sessionMessage({ path, run }: Place, dispatched: number): Words {
  const reference = runReference(path);
  const next = `wfe session next ${shellWord(reference)}`;
  const report = "wfe session report <ticket> <outcome> -";
  if (dispatched > 0) {
    return words(
      `Launch an agent for each entry of "dispatch", all at once; as each one finishes, pass on its report with: ${report}`,
      `请为 "dispatch" 中的每一项同时启动一个智能体；每个结束后转交它的报告：${report}`,
    );
  }
  const reason = reasonWords(run);
  const agents = idList(
    runningNodes(run).filter(({ progress }) => !progress.claim && progress.attempt?.owner?.kind !== "wfe"),
  );
  if (reason) {
    const way = wayOn(run, reference, "wfe session resume") ?? words("", "");
    const ask =
      reasonOf(run)?.kind === "approval"
        ? words(` Only the user decides; afterwards: ${next}`, `只能由用户决定；之后执行：${next}`)
        : undefined;
    return words(
      `${reason.en} Tell the user, and do not go on unasked.${agents && ` Still report ${agents}.`} ${way.en}${ask?.en ?? ""}`.trimEnd(),
      `${reason.zh} 请告知用户，未经同意不要继续。${agents && `${agents} 结束后仍需汇报。`}${way.zh} ${ask?.zh ?? ""}`.trimEnd(),
    );
  }
  if (statusOf(run) === "completed")
    return words("The run is completed: tell the user the result.", "运行已完成：请把结果告诉用户。");
  if (isDriven(run))
    return words(
      "An unattended wfe is driving this run: there is nothing for you to do.",
      "该运行正由无人值守的 wfe 驱动，你无需操作。",
    );
  if (agents) {
    return words(
      `Agents are still at work on ${agents}: end your turn, and report each one when it finishes.`,
      `${agents} 的智能体仍在工作：请结束本轮并等待，每个结束后再汇报。`,
    );
  }
  const own = idList(runningNodes(run));
  return words(
    `wfe is still at work${own && ` on ${own}`}: wait for it with ${next}`,
    `wfe 仍在执行${own && ` ${own}`}：请用 ${next} 等待`,
  );
}
