// Builds the brief: all the text that an agent is given for a step. It is the same under every driver.

import type { StepResult } from "../core/attempt-result.ts";
import { commitsWithSummary, isCommitStep } from "../core/commit-step.ts";
import { predictAction } from "../core/failure-policy.ts";
import type { FailureDecision, NoteForNextBrief, Run, StepNode } from "../core/run.ts";
import { accessOf } from "../core/step-access-levels.ts";
import { lastChildren, lineage } from "../core/step-tree-queries.ts";
import { type AccessLevel, type AgentStep, gotoOf } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import { shortHash } from "../files/hash.ts";
import { writeAtomically } from "../files/write.ts";
import { oneLine, shellWord } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import { idList } from "../messages/stop-reasons.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import { ensureRunFolder } from "../store/create-run-folders.ts";
import { resultFile, wholeResult } from "../store/large-result-files.ts";
import { cwdOf, type RunContext } from "../store/run-context.ts";
import { findPersona } from "../template/persona.ts";
import { needsOwnEnvironment, variablesForAgent } from "./agent-env-needs.ts";
import { itemOf, scopeOf } from "./step-scope.ts";
import { userWordSections } from "./user-words.ts";

const MAX_RESULT_CHARACTERS = 16_384;

/** A long result is cut to its start and end, with the path of a file that holds all of it. */
function excerpt({ path, run, isSimulated }: RunContext, result: StepResult): string {
  const { text } = wholeResult(path, result);
  if (text.length <= MAX_RESULT_CHARACTERS) return text;
  const file = resultFile(path, result.file ?? `whole-${shortHash(text)}.txt`);
  if (!result.file && !isSimulated) {
    ensureRunFolder(path);
    writeAtomically(file, text);
  }
  const gap = words(`[… shortened. The whole text is in ${file}]`, `[……已节略，全文见 ${file}]`)[run.language];
  const start = text.slice(0, MAX_RESULT_CHARACTERS / 2).replace(/\p{Cs}$/u, "");
  return `${start}\n${gap}\n${text.slice(-MAX_RESULT_CHARACTERS / 4).replace(/^\p{Cs}/u, "")}`;
}

function heading({ kind, from, addressed }: NoteForNextBrief): Localized {
  if (kind === "error") return words("An earlier try failed with this error", "此前一次尝试失败，错误如下");
  if (addressed) {
    return words(
      `Findings of ${from} from an earlier round (they must stay fixed)`,
      `${from} 在更早一轮提出的问题（不得复发）`,
    );
  }
  return words(`${from} sent this work back. Deal with every finding`, `${from} 退回了这项工作，请逐条处理`);
}

const INTERRUPTED = words(
  "### An earlier attempt was interrupted\n\nIt may have done part of the work. Look at the present state first, and do not repeat what is done.",
  "### 此前一次尝试被中断\n\n它可能已完成一部分工作。请先检查现状，不要重复已完成的部分。",
);

/** A hook judges all of the run's work, so its findings may lie beyond the task of the step that gets them. */
const ON_HOOK_FINDINGS = words(
  "Mend what the hook names in any file that this run changed, even one that your task leaves to others. Do not commit, and do not change or skip the hook. If it objects to the user's own lines, or to nothing that you can mend, leave that alone and answer failed. Your new summary replaces the last one, so keep in it what that said of the work.",
  "钩子指出的问题，只要在本次运行改动过的文件里就请修正，即使该文件本不归你的任务管。不要提交，也不要修改或跳过钩子。若它针对的是用户自己写的内容，或是你修不了的问题，请保持原样并报 failed。新的 summary 会取代上一轮的，请保留其中对这项工作的说明。",
);

function isFromHook(run: Run, { kind, from = "", addressed }: NoteForNextBrief): boolean {
  const sender = run.nodes.get(from);
  return kind === "finding" && !addressed && sender !== undefined && isCommitStep(sender.step);
}

/** A section for each finding or error that sent the step or its parent back, the latest last. */
function noteSections(context: RunContext, node: StepNode): string[] {
  const { language } = context.run;
  const notes = lineage(node)
    .reverse()
    .flatMap((each) => each.progress.notes ?? []);
  return notes.map((note) => {
    if (note.kind === "interrupted") return INTERRUPTED[language];
    const advice = isFromHook(context.run, note) ? `\n\n${ON_HOOK_FINDINGS[language]}` : "";
    return `### ${heading(note)[language]}\n\n${excerpt(context, note.result)}${advice}`;
  });
}

function previousSection(context: RunContext, { step, progress }: StepNode): string[] {
  // A commit step's last result is what a hook or the engine said, which must not find its way into the next message.
  if (!progress.previous?.text || isCommitStep(step)) return [];
  const title = words("Your own result last time", "你上一轮的结果")[context.run.language];
  return [`### ${title}\n\n${excerpt(context, progress.previous)}`];
}

const ACCESS: Record<AccessLevel, Localized> = {
  read: words(" Read only: change no file.", "本步骤只读：不得改动任何文件。"),
  edit: words(" You may edit files.", "你可以编辑文件。"),
  full: words("", ""),
};

/** Tells the agent what the engine will do after a rejection or a failure. */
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

/** A reviewer without a `goto` is told to report findings as `completed`, since a rejection sends no work back. */
function reviewHint(node: StepNode, onRejection: FailureDecision): Localized {
  if (onRejection.action === "goto" || gotoOf(node.step)) return words("", "");
  const next = idList(lineage(node).find(({ dependents }) => dependents.length > 0)?.dependents ?? []);
  const readers = next ? words(`the next steps (${next})`, `后续步骤（${next}）`) : words("the user", "用户");
  return words(
    ` A review whose findings are meant for ${readers.en} is \`completed\`, with the findings in the summary.`,
    `如果审查发现的问题是交给${readers.zh}处理的，请报告 \`completed\`，并把问题写在 summary 里。`,
  );
}

/** Tells the agent what the engine does with a `completed` report. */
function afterCompletion(step: AgentStep): Localized {
  if (commitsWithSummary(step)) {
    return words(
      'The engine then commits the run\'s work, with your summary, word for word, as the commit message. To keep files out of the commit, add "data": {"left": ["path"]} to the report.',
      '引擎随后会提交本次运行的改动，你的 summary 将原样用作提交信息。有文件不该提交的话，请在报告里加上 "data": {"left": ["路径"]}。',
    );
  }
  const checked = step.verify ? words("The engine then checks that claim. ", "引擎随后会核验。") : words("", "");
  return words(
    `${checked.en}The summary is all that later steps learn from you, so put the substance in it.`,
    `${checked.zh}后续步骤只能从 summary 了解你的工作，请把实质内容写进去。`,
  );
}

/** The last part of a brief: how the agent reports, and what each outcome leads to. */
function reportingSection(run: Run, node: StepNode, step: AgentStep): string {
  const onRejection = predictAction(run, node, "rejected");
  const [rejected, failed] = [leadsTo(onRejection), leadsTo(predictAction(run, node, "failed"))];
  const hint = reviewHint(node, onRejection);
  // A commit step has `edit` only so that the engine may commit for it. That is no invitation to change files.
  const access = isCommitStep(step) && accessOf(run, step) === "edit" ? words("", "") : ACCESS[accessOf(run, step)];
  const completed = afterCompletion(step);
  const schema = step.outputSchema === undefined ? "" : JSON.stringify(step.outputSchema);
  const shape = `{"outcome": "completed" | "rejected" | "failed", "summary": "…"${schema && ', "data": …'}}`;
  const text = words(
    `## How to report

You are step "${node.id}" of the workflow ${run.template}, and you work in ${cwdOf(run, node)}.${access.en} Nobody can answer questions.
Finish with this report: as structured output if you have a tool for that, else as the last thing in your answer or in the message that you hand back.

${shape}

- \`completed\`: you did the task. ${completed.en}
- \`rejected\`: you were asked to judge work, and it does not pass. ${rejected.en}${hint.en}
- \`failed\`: you could not do it; say why. ${failed.en}${schema && `\n\nWith \`completed\`, \`data\` must match this JSON Schema:\n\n${schema}`}`,
    `## 如何汇报

你是工作流 ${run.template} 的步骤「${node.id}」，工作目录是 ${cwdOf(run, node)}。${access.zh}过程中无人能回答你的提问。
最后给出如下报告：有结构化输出工具就用它提交，否则把它放在回答（或交回的消息）的最末尾。

${shape}

- \`completed\`：任务已完成。${completed.zh}
- \`rejected\`：你受命评判某项工作，而它未通过。${rejected.zh}${hint.zh}
- \`failed\`：你无法完成，请说明原因。${failed.zh}${schema && `\n\n报告 \`completed\` 时，\`data\` 必须符合以下 JSON Schema：\n\n${schema}`}`,
  );
  return text[run.language];
}

async function variablesLine(context: RunContext, node: StepNode, step: AgentStep): Promise<string> {
  if (needsOwnEnvironment(step)) return "";
  const values: Record<string, string> = {};
  for (const name of variablesForAgent(step))
    values[name] = await render(step.env?.[name] ?? [], scopeOf(context, node));
  const settings = Object.entries(values).map(([name, value]) => `${name}=${shellWord(value)}`);
  if (settings.length === 0) return "";
  const list = mask(settings.join(" "), secretsIn(values));
  return words(
    `\nThis step's commands run with these variables. If your shell lacks them, set them in each command: ${list}`,
    `\n本步骤的命令使用以下环境变量。若你的 shell 中没有，请在每条命令里设置：${list}`,
  )[context.run.language];
}

/** A brief starts with the step's folder, because a subagent's shell starts in the conversation's folder instead. */
async function workingDirectorySection(context: RunContext, node: StepNode, step: AgentStep): Promise<string> {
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
  const advice = folder === (run.startedIn ?? folder) ? "" : elsewhere[run.language];
  return here[run.language] + advice + (await variablesLine(context, node, step));
}

export interface Brief {
  text: string;
  /** What `wfe next` prints as `prompt`: the rendered task and, on a repeat, the findings or the error. */
  prompt: string;
  /** The file of the persona that `text` includes. */
  personaPath?: string;
  /** How many of the run's `userMessages` it holds. */
  heard: number;
}

function personaOf(context: RunContext, { agent, type }: AgentStep): { sections: string[]; path?: string } {
  if (!agent) return { sections: [] };
  const { run, warn, personaHome: home = run.home } = context;
  const persona = findPersona({ agent, type }, { home, cwd: run.startedIn ?? cwdOf(run), language: run.language });
  const greeting = words(`You are ${agent}.`, `你是 ${agent}。`)[run.language];
  if ("text" in persona) return { sections: [greeting, persona.text], path: persona.path };
  const tried = persona.tried.map((path) => `\n  ${path}`).join("");
  warn(
    words(
      `No persona for "${agent}"; the step runs without one. Tried:${tried}`,
      `未找到「${agent}」的角色文件，该步骤将不带角色运行。已查找：${tried}`,
    ),
  );
  return { sections: [greeting] };
}

/** The steps whose results make up a node's result: the node itself or, if it has children, the last of them. */
const resultSources = (node: StepNode): StepNode[] =>
  node.children && node.progress.phase !== "skipped" ? lastChildren(node).flatMap(resultSources) : [node];

function resultSection(context: RunContext, node: StepNode): string {
  const { phase, result = { text: "" } } = node.progress;
  const item = itemOf(node);
  const title = `### ${node.id}${item === undefined ? "" : ` (${oneLine(JSON.stringify(item), 120)})`}`;
  if (phase === "skipped") return `${title}\n\n${words("(skipped)", "（已跳过）")[context.run.language]}`;
  // Only an agent's data is shown, since a command's data would repeat its output.
  const data = node.step.kind === "agent" ? wholeResult(context.path, result).data : undefined;
  const shownData =
    data === undefined || data === null ? "" : `\n\ndata: ${excerpt(context, { text: JSON.stringify(data) })}`;
  return `${title}\n\n${excerpt(context, result)}${shownData}`;
}

/** The first steps of a nested workflow are shown the results of their parent's dependencies. */
function dependencySections(context: RunContext, node: StepNode): string[] {
  const dependencies = lineage(node).find((each) => each.dependencies.length > 0)?.dependencies ?? [];
  return dependencies.flatMap((dependency) => {
    const sections = resultSources(dependency).map((source) => resultSection(context, source));
    // The results of a step's instances are shortened together, since there may be a thousand of them.
    return sections.length > 1 ? excerpt(context, { text: sections.join("\n\n") }) : sections;
  });
}

const withHeading = (title: string, sections: string[]): string[] =>
  sections.length > 0 ? [`## ${title}`, ...sections] : [];

const paragraphs = (parts: string[]): string =>
  parts.map((part, at) => (at === parts.length - 1 ? part : `${part}${part.endsWith("\n") ? "\n" : "\n\n"}`)).join("");

export async function briefOf(context: RunContext, node: StepNode, step: AgentStep): Promise<Brief> {
  const { run } = context;
  const say = (en: string, zh: string): string => words(en, zh)[run.language];
  const task = await render(step.prompt, scopeOf(context, node));
  const notes = noteSections(context, node);
  const persona = personaOf(context, step);
  const userWords = userWordSections(context);
  const text = paragraphs([
    await workingDirectorySection(context, node, step),
    ...persona.sections,
    ...withHeading(say("Task", "任务"), [task]),
    ...withHeading(say("The user's words", "用户的话"), userWords),
    ...withHeading(say("Results of earlier steps", "前序步骤的结果"), dependencySections(context, node)),
    ...withHeading(say("This is a repeat", "这是一次重做"), [...previousSection(context, node), ...notes]),
    `${reportingSection(run, node, step)}\n`,
  ]);
  const secrets = secretsIn(process.env);
  return {
    text: mask(text, secrets),
    prompt: mask(paragraphs([task, ...notes]), secrets),
    personaPath: persona.path,
    heard: userWords.length,
  };
}
