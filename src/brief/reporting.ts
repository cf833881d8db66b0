// The last part of a brief: where the agent works, how it reports, and what each outcome leads to.
import { accessOf } from "../core/access.ts";
import { lineage } from "../core/nodes.ts";
import { predictAction } from "../core/policy.ts";
import type { FailureDecision, Run, StepNode } from "../core/run.ts";
import type { AccessLevel, AgentStep } from "../core/workflow.ts";
import { idList } from "../messages/reasons.ts";
import { type Localized, words } from "../messages/words.ts";
import { cwdOf } from "../store/context.ts";

const ACCESS: Record<AccessLevel, Localized> = {
  read: words(" Read only: change no file.", "本步骤只读：不得改动任何文件。"),
  edit: words(" You may edit files.", "你可以编辑文件。"),
  full: words("", ""),
};

function leadsTo(action: FailureDecision): Localized {
  switch (action.action) {
    case "retry":
      return words(
        "The step is tried again, with your summary as the error.",
        "本步骤会重试，你的 summary 将作为错误说明。",
      );
    case "goto":
      return words(
        `The work goes back to "${action.target}", with your summary as the findings.`,
        `工作会退回「${action.target}」，你的 summary 就是对方收到的问题清单。`,
      );
    case "skip":
      return words(
        "This step is skipped, and the run goes on without its result.",
        "本步骤会被跳过，工作流在没有其结果的情况下继续。",
      );
    default:
      return words("This stops the run.", "这会使整个工作流停止。");
  }
}

/**
 * Tells a reviewer without a `goto` to report its findings as `completed`, since a rejection would send no work back.
 */
function reviewHint(node: StepNode, onRejection: FailureDecision): Localized {
  if (onRejection.action === "goto" || typeof node.step.onFailure !== "string") return words("", "");
  const next = idList(lineage(node).find(({ dependents }) => dependents.length > 0)?.dependents ?? []);
  const readers = next ? words(`the next steps (${next})`, `后续步骤（${next}）`) : words("the user", "用户");
  return words(
    ` A review whose findings are meant for ${readers.en} is \`completed\`, with the findings in the summary.`,
    `如果审查发现的问题是交给${readers.zh}处理的，请报告 \`completed\`，并把问题写在 summary 里。`,
  );
}

export function reportingSection(run: Run, node: StepNode, step: AgentStep): string {
  const onRejection = predictAction(run, node, "rejected");
  const [rejected, failed] = [leadsTo(onRejection), leadsTo(predictAction(run, node, "failed"))];
  const [access, hint] = [ACCESS[accessOf(run, step)], reviewHint(node, onRejection)];
  const checked = step.verify ? words(" The engine then checks that claim.", "引擎随后会核验。") : words("", "");
  const schema = step.outputSchema === undefined ? "" : JSON.stringify(step.outputSchema);
  const shape = `{"outcome": "completed" | "rejected" | "failed", "summary": "…"${schema && ', "data": …'}}`;
  const text = words(
    `## How to report

You are step "${node.id}" of the workflow ${run.template}, and you work in ${cwdOf(run, node)}.${access.en} Nobody can answer questions.
Finish with this report: as structured output if you have a tool for that, else as the last thing in your answer or in the message that you hand back.

${shape}

- \`completed\`: you did the task.${checked.en} The summary is all that later steps learn from you, so put the substance in it.
- \`rejected\`: you were asked to judge work, and it does not pass. ${rejected.en}${hint.en}
- \`failed\`: you could not do it; say why. ${failed.en}${schema && `\n\nWith \`completed\`, \`data\` must match this JSON Schema:\n\n${schema}`}`,
    `## 如何汇报

你是工作流 ${run.template} 的步骤「${node.id}」，工作目录是 ${cwdOf(run, node)}。${access.zh}过程中无人能回答你的提问。
最后给出如下报告：有结构化输出工具就用它提交，否则把它放在回答（或交回的消息）的最末尾。

${shape}

- \`completed\`：任务已完成。${checked.zh}后续步骤只能从 summary 了解你的工作，请把实质内容写进去。
- \`rejected\`：你受命评判某项工作，而它未通过。${rejected.zh}${hint.zh}
- \`failed\`：你无法完成，请说明原因。${failed.zh}${schema && `\n\n报告 \`completed\` 时，\`data\` 必须符合以下 JSON Schema：\n\n${schema}`}`,
  );
  return text[run.language];
}
