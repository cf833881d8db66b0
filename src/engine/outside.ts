// Agent steps that cannot be subagents of the caller's conversation. wfe starts their agents itself, and says so first.
import { needsOwnEnvironment } from "../brief/environment.ts";
import { isDone } from "../core/nodes.ts";
import type { Run } from "../core/run.ts";
import { withNested } from "../core/step.ts";
import type { AgentStep } from "../core/workflow.ts";
import { oneLine } from "../messages/text.ts";
import { type Words, words } from "../messages/words.ts";

/** The only models that Claude Code's Agent tool takes. */
export const SESSION_MODELS = ["sonnet", "opus", "haiku", "fable"];

/** What of the step a subagent cannot be given, as the template spells it. */
export function keptOutsideBy(step: AgentStep): string | undefined {
  if ((step.provider ?? "claude") !== "claude") return `provider: ${step.provider}`;
  if (step.model !== undefined && !SESSION_MODELS.includes(step.model)) return `model: ${step.model}`;
  return needsOwnEnvironment(step) ? "env" : undefined;
}

/** Names the unfinished steps that will run outside the conversation, if there are any. */
export function outsideNotice(run: Run): Words | undefined {
  const steps = withNested(run.top.nodes.filter((node) => !isDone(node)).map((node) => node.step));
  const named = steps.flatMap((step) => {
    const cause = step.kind === "agent" && keptOutsideBy(step);
    return cause ? `${step.id} (${cause})` : [];
  });
  if (named.length === 0) return undefined;
  const list = oneLine([...new Set(named)].join(", "), 600);
  return words(
    `These steps run outside the conversation, in an agent that wfe starts and that asks for no permission: ${list}.`,
    `以下步骤在对话之外运行，由 wfe 另起智能体执行，不会请求授权：${list}。`,
  );
}
