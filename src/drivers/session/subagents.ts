// What a subagent of the caller's conversation can be given. For a step that needs more, wfe starts an agent outside it.
import { needsOwnEnvironment } from "../../brief/environment.ts";
import { unfinishedSteps } from "../../core/nodes.ts";
import type { Run } from "../../core/run.ts";
import { withNested } from "../../core/step.ts";
import type { AgentStep } from "../../core/workflow.ts";
import { oneLine } from "../../messages/text.ts";
import { type Localized, words } from "../../messages/words.ts";
import type { Settings } from "../../settings/settings.ts";
import { claudeModelOf } from "../../steps/model.ts";

/** The only models that Claude Code's Agent tool takes. */
const SESSION_MODELS = ["sonnet", "opus", "haiku", "fable"];

/** What of the step a subagent cannot be given, as the template spells it. */
export function keptOutsideBy(step: AgentStep): string | undefined {
  if ((step.provider ?? "claude") !== "claude") return `provider: ${step.provider}`;
  if (step.model !== undefined && !SESSION_MODELS.includes(step.model)) return `model: ${step.model}`;
  return needsOwnEnvironment(step) ? "env" : undefined;
}

/** Names the unfinished steps that will run outside the conversation, if there are any. */
export function outsideNotice(run: Run): Localized | undefined {
  const steps = unfinishedSteps(run);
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

const ifSessionModel = (model: string | undefined): string | undefined => SESSION_MODELS.find((each) => each === model);

/** The model for a step's subagent. Undefined where it is to use the conversation's. */
export function subagentModel(run: Run, step: AgentStep, settings: Settings): string | undefined {
  const options = { model: ifSessionModel(run.options.model) };
  const project = process.env.CLAUDE_PROJECT_DIR ?? run.startedIn ?? process.cwd();
  return ifSessionModel(claudeModelOf({ ...run, options }, step, settings, process.env, project));
}

/** Says so where the settings' `model` is one that a subagent cannot be given. */
export function unusedModelNotice(run: Run, { provider, model }: Settings): Localized | undefined {
  const isUnused = provider === "claude" && model !== undefined && !ifSessionModel(model);
  const steps = withNested(run.workflow.steps);
  if (!isUnused || !steps.some((step) => step.kind === "agent" && !step.model && !keptOutsideBy(step)))
    return undefined;
  const [name, known] = [oneLine(model), SESSION_MODELS.join(", ")];
  return words(
    `Subagents use the conversation's model, and not the settings' ${name}: Claude Code gives them only ${known}.`,
    `子智能体将使用当前对话的模型，而非设置中的 ${name}：Claude Code 只能为它们指定 ${known}。`,
  );
}
