// The first part of a brief, which names the folder to work in. A subagent needs this because its shell starts in the
// conversation's folder, not the step's.
import type { StepNode } from "../core/run.ts";
import type { AgentStep } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import { shellWord } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import { cwdOf, type RunContext } from "../store/context.ts";
import { needsOwnEnvironment, variablesForAgent } from "./environment.ts";
import { scopeOf } from "./values.ts";

async function variablesLine(context: RunContext, node: StepNode, step: AgentStep): Promise<string> {
  const values: Record<string, string> = {};
  for (const name of needsOwnEnvironment(step) ? [] : variablesForAgent(step))
    values[name] = await render(step.env?.[name] ?? [], scopeOf(context, node));
  const settings = Object.entries(values).map(([name, value]) => `${name}=${shellWord(value)}`);
  if (settings.length === 0) return "";
  const list = mask(settings.join(" "), secretsIn(values));
  return words(
    `\nThis step's commands run with these variables. If your shell lacks them, set them in each command: ${list}`,
    `\n本步骤的命令使用以下环境变量。若你的 shell 中没有，请在每条命令里设置：${list}`,
  )[context.run.language];
}

export async function workingDirectorySection(context: RunContext, node: StepNode, step: AgentStep): Promise<string> {
  const { run } = context;
  const folder = cwdOf(run, node);
  const here = words(
    `Your working folder is ${folder}\nRelative paths in this brief start there.`,
    `你的工作目录：${folder}\n本任务书中的相对路径均以它为起点。`,
  );
  const elsewhere = words(
    ` Your tools may start in another folder, so give them absolute paths, and begin each shell command with: cd ${shellWord(folder)} &&`,
    `你的工具可能从别的目录启动，因此请使用绝对路径，且每条 shell 命令都这样开头：cd ${shellWord(folder)} &&`,
  );
  const isAway = folder !== (run.startedIn ?? folder);
  return here[run.language] + (isAway ? elsewhere[run.language] : "") + (await variablesLine(context, node, step));
}
