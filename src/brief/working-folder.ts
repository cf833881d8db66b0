// The first part of a brief: where the agent works, and the variables that its commands need.
import type { Run, StepNode } from "../core/run.ts";
import type { AgentStep } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import { shellWord } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import { cwdOf, type RunContext } from "../store/run-context.ts";
import { needsOwnEnvironment, variablesForAgent } from "./agent-env-needs.ts";
import type { BriefSection } from "./budget.ts";
import { excerptOf } from "./excerpt.ts";
import { scopeOf } from "./step-scope.ts";

/** A brief starts with the step's folder, because a subagent's shell starts in the conversation's folder instead. */
export function workingFolderText(run: Run, node: StepNode): string {
  const folder = cwdOf(run, node);
  const here = words(
    `Your working folder is ${folder}\nRelative paths in this brief start there.`,
    `你的工作目录：${folder}\n本任务书中的相对路径均以它为起点。`,
  );
  const elsewhere = words(
    ` Your tools may start in another folder, so give them absolute paths, and begin each shell command with: cd ${shellWord(folder)} &&`,
    `你的工具可能从别的目录启动，因此请使用绝对路径，且每条 shell 命令都这样开头：cd ${shellWord(folder)} &&`,
  );
  const advice = folder === (run.startedIn ?? folder) ? "" : elsewhere[run.language];
  return here[run.language] + advice;
}

export async function variablesSection(context: RunContext, node: StepNode, step: AgentStep): Promise<BriefSection> {
  const values: Record<string, string> = {};
  for (const name of needsOwnEnvironment(step) ? [] : variablesForAgent(step))
    values[name] = await render(step.env?.[name] ?? [], scopeOf(context, node));
  const settings = Object.entries(values).map(([name, value]) => `${name}=${shellWord(value)}`);
  const list = mask(settings.join(" "), secretsIn(values));
  const line = words(
    `This step's commands run with these variables. If your shell lacks them, set them in each command: ${list}`,
    `本步骤的命令使用以下环境变量。若你的 shell 中没有，请在每条命令里设置：${list}`,
  )[context.run.language];
  return { entries: list ? [{ parts: [excerptOf(context, line)] }] : [], shortestExcerpt: 2000 };
}
