// Builds the brief: all the text that an agent is given for a step. It is the same under every driver.
import type { StepNode } from "../core/run.ts";
import { userMessagesOf } from "../core/user-messages.ts";
import type { AgentStep } from "../core/workflow.ts";
import { renderForReader } from "../expressions/render.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { cwdOf, type RunContext } from "../store/run-context.ts";
import { findPersona } from "../template/persona.ts";
import { type BriefSection, fitSections, paragraphs } from "./budget.ts";
import { earlierResultsLead, earlierResultsSection } from "./earlier-results.ts";
import { engineFindings } from "./engine-findings.ts";
import { masked, withoutImitation } from "./excerpt.ts";
import { repeatSections } from "./repeat.ts";
import { reportingText, schemaSection } from "./reporting.ts";
import { roundSections } from "./rounds.ts";
import { hasCheck, limitsText } from "./step-limits.ts";
import { scopeWithDiffs } from "./step-scope.ts";
import { unfinishedWorkText } from "./unfinished-work.ts";
import { userWordsLead, userWordsSection } from "./user-words.ts";
import { variablesSection, workingFolderText } from "./working-folder.ts";

/** In UTF-8, without the persona and the rendered prompt, whose sizes the template's author decides. */
const MAX_BRIEF_BYTES = 32_000;

export interface Brief {
  text: string;
  /** What `wfe next` prints as `prompt`: `text` without the folder, the persona, the results and how to report. */
  prompt: string;
  /** The file of the persona that `text` includes. */
  personaPath?: string;
  /** How many of the run's `userMessages` it holds. */
  heard: number;
}

function personaOf(context: RunContext, { agent, type }: AgentStep): { text: string; path?: string } {
  if (!agent) return { text: "" };
  const { run, warn, personaHome: home = run.home } = context;
  const persona = findPersona({ agent, type }, { home, cwd: run.startedIn ?? cwdOf(run), language: run.language });
  if ("text" in persona) return persona;
  const tried = persona.tried.map((path) => `\n  ${path}`).join("");
  warn(
    words(
      `No persona for "${agent}"; the step runs without one. Tried:${tried}`,
      `未找到「${agent}」的角色文件，该步骤将不带角色运行。已查找：${tried}`,
    ),
  );
  return { text: "" };
}

/** The prompt's variables may hold what an agent wrote. The run's inputs come from the user. */
function taskOf(context: RunContext, node: StepNode, { prompt }: AgentStep): Promise<string> {
  const { language, inputs } = context.run;
  const insert = (value: string): string =>
    Object.values(inputs).includes(value) ? value : withoutImitation(masked(context, value), language);
  return renderForReader(prompt, scopeWithDiffs("prompt", context, node), language, insert);
}

export async function briefOf(context: RunContext, node: StepNode, step: AgentStep): Promise<Brief> {
  const { run } = context;
  const task = await taskOf(context, node, step);
  const variables = await variablesSection(context, node, step);
  const isChecked = await hasCheck(context, node, step);
  const limits = await limitsText(context, node, step, isChecked);
  const found = await engineFindings(context, node, step);
  // Nothing is awaited from here on, so no note can arrive between the user's words and their count.
  const persona = personaOf(context, step);
  const [userWords, results] = [userWordsSection(context), earlierResultsSection(context, node)];
  const [{ title, advice, previous, older, latest }, schema] = [
    repeatSections(context, node),
    schemaSection(context, step),
  ];
  const [rounds, unfinished] = [roundSections(context, node), unfinishedWorkText(run, node)];
  const name = oneLine(step.agent ?? "");
  const before = [
    workingFolderText(run, node),
    variables,
    name && words(`You are ${name}.`, `你是 ${name}。`)[run.language],
  ];
  const taskTitle = words("## Task", "## 任务")[run.language];
  const after = [
    limits,
    ...[userWordsLead(run), userWords],
    unfinished,
    ...[earlierResultsLead(run, results), results],
    ...[found.lead, found.section],
    ...[rounds.lead, rounds.last],
    ...[title, advice, previous, older, latest],
    ...[reportingText(run, node, step, isChecked), schema],
  ];
  const fixed = [...before, taskTitle, ...after].filter((part) => typeof part === "string");
  // Each is followed by a blank line, and so are the persona and the task.
  const room = MAX_BRIEF_BYTES - Buffer.byteLength([...fixed, "", "", ""].join("\n\n"));
  const fitted = fitSections(
    context,
    [[userWords, latest, found.section, rounds.last], [variables, schema, results, previous], [older]],
    room,
  );
  const textOf = (parts: (string | BriefSection)[]): string =>
    masked(context, paragraphs(parts.map((part) => (typeof part === "string" ? part : (fitted.get(part) ?? "")))));
  const hasNotes = older.entries.length + latest.entries.length > 0;
  return {
    text: `${textOf([...before, persona.text, taskTitle, task, ...after])}\n`,
    prompt: textOf([
      task,
      limits,
      userWordsLead(run),
      userWords,
      unfinished,
      found.lead,
      found.section,
      rounds.lead,
      rounds.last,
      ...(hasNotes ? [title, advice, older, latest] : []),
    ]),
    personaPath: persona.path,
    heard: userMessagesOf(run).length,
  };
}
